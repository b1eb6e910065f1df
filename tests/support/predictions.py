"""Helpers that run a classifier on the syllables of one 10 s window."""

import numpy as np

FILE_NAME = "song.wav"


def predict_labels(classifier, syllables, *species_lists):
    """Return each syllable's species or `unknown`. The lists' spans refer to `FILE_NAME`."""
    scores = classifier.predict_scores(syllables)
    decision_model = classifier.decision_model
    predictions = decision_model.assign_labels(syllables, scores, species_lists, FILE_NAME)
    return np.array([*classifier.species, "unknown"])[predictions.species]


def predict_presence(classifier, syllables, *, duration_s=10, band_hz=12_000, is_silent=False):
    """Return each species' presence score and state."""
    decision_model = classifier.decision_model
    scores = classifier.predict_scores(syllables)
    evidence = decision_model.pool_evidence(syllables, scores, range(1))
    return decision_model.decide_presence(evidence, duration_s, band_hz, is_silent=is_silent)
