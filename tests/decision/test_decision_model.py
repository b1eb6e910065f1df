from dataclasses import replace

import numpy as np
import pytest

from birdmiml.decision.decision_model import DecisionModel
from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.species_lists import Span, SpeciesList
from synthetic import SPECIES
from tests.support.predictions import FILE_NAME, predict_labels, predict_presence


@pytest.fixture(scope="module")
def classifier(trained_model):
    return trained_model.classifier


@pytest.fixture(scope="module")
def syllables(extract_song_syllables):
    return extract_song_syllables(SPECIES[0])


def test_assign_labels_applies_only_a_complete_list_and_only_in_its_span(classifier, syllables):
    scores = np.tile(np.float32([0.6, 0.1, 0]), (len(syllables), 1))
    empty_list = SpeciesList((Span(FILE_NAME, 0, 5),), frozenset())

    def assign_labels(species_list):
        rules = classifier.decision_model
        return rules.assign_labels(syllables, scores, [species_list], FILE_NAME).species.tolist()

    assert assign_labels(empty_list) == np.where(syllables.start_s < 5, NO_LABEL, 0).tolist()
    assert set(assign_labels(replace(empty_list, complete=False))) == {0}
    seen_only = ((classifier.species[0], 0.1),)
    assert set(assign_labels(replace(empty_list, uncertain=seen_only))) == {0}


def test_wrong_list_does_not_rename_a_confident_species(classifier, syllables):
    wrong_list = SpeciesList((Span(FILE_NAME),), frozenset(SPECIES[1:2]))
    assert set(predict_labels(classifier, syllables, wrong_list)) == {SPECIES[0]}


def test_species_that_a_list_removes_from_the_labels_is_not_present(classifier, syllables):
    scores = np.tile(np.float32([0.6, 0.35, 0]), (len(syllables), 1))
    rules = DecisionModel(classifier.species, np.zeros(3))
    species_list = SpeciesList((Span(FILE_NAME),), frozenset(classifier.species[1:]))
    evidence = rules.pool_evidence(syllables, scores, range(1), [species_list], FILE_NAME)
    assert rules.decide_presence(evidence, 10, 12_000)[1].tolist() == [0, 1, 0]


def test_decide_presence_scores_same_evidence_lower_in_longer_recording(classifier, syllables):
    short_scores, _ = predict_presence(classifier, syllables, duration_s=10)
    long_scores, _ = predict_presence(classifier, syllables, duration_s=3600)
    assert long_scores.max() < short_scores.max()


def test_decide_presence_gives_not_known_for_species_above_the_band(classifier, syllables):
    min_band_hz = classifier.decision_model.min_band_hz
    lowest_hz, second_lowest_hz = np.sort(min_band_hz)[:2]
    _, states = predict_presence(classifier, syllables, band_hz=(lowest_hz + second_lowest_hz) / 2)
    assert (states == PresenceState.NOT_KNOWN).tolist() == (min_band_hz > lowest_hz).tolist()


def test_decide_presence_gives_not_known_for_silent_recording(classifier, syllables):
    _, states = predict_presence(classifier, syllables[:0], is_silent=True)
    assert states.tolist() == [PresenceState.NOT_KNOWN] * len(classifier.species)
