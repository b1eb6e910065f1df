import numpy as np
import pytest

from synthetic import SPECIES
from tests.support.predictions import predict_labels, predict_presence


@pytest.mark.parametrize("species", SPECIES[:3])
def test_classifier_labels_trained_species_and_detects_no_other(
    trained_model, extract_song_syllables, species
):
    classifier, syllables = trained_model.classifier, extract_song_syllables(species)
    assert np.mean(predict_labels(classifier, syllables) == species) > 0.9
    _, states = predict_presence(classifier, syllables)
    assert states.tolist() == [name == species for name in trained_model.species]


def test_classifier_labels_untrained_species_mostly_unknown(trained_model, extract_song_syllables):
    songs = map(extract_song_syllables, SPECIES[3:])
    labels = np.concatenate([predict_labels(trained_model.classifier, song) for song in songs])
    assert np.mean(labels == "unknown") > 0.6


def test_classifier_returns_no_labels_or_presence_without_syllables(
    trained_model, extract_song_syllables
):
    no_syllables = extract_song_syllables(SPECIES[0])[:0]
    assert not len(predict_labels(trained_model.classifier, no_syllables))
    assert not predict_presence(trained_model.classifier, no_syllables)[1].any()
