import numpy as np
import pytest

from birdmiml.decision.decision_model import SCORE_THRESHOLD
from birdmiml.decision.list_prior import apply_list_prior

LISTED_MASK = np.array([True, False, False])


def condition_on_list(*rows):
    return apply_list_prior(np.float32(rows), LISTED_MASK, ~LISTED_MASK)


def test_list_chooses_between_plausible_species():
    (posteriors,) = condition_on_list([0.35, 0.45, 0])
    assert posteriors[0] > 0.8
    assert posteriors[1] < 0.1


def test_list_does_not_name_a_sound_without_support():
    assert condition_on_list([0.02, 0.02, 0.02]).max() < SCORE_THRESHOLD


def test_list_without_an_audible_entry_leaves_a_clear_species():
    assert condition_on_list([0.001, 0.9, 0])[0, 1] == pytest.approx(0.9, abs=0.02)


def test_entry_confirmed_by_one_syllable_raises_another_but_not_to_certainty():
    unconfirmed_score = condition_on_list([0.05, 0, 0])[0, 0]
    confirmed_score = condition_on_list([0.05, 0, 0], [0.95, 0, 0])[0, 0]
    assert unconfirmed_score < SCORE_THRESHOLD < confirmed_score < 0.8


def test_species_that_is_neither_listed_nor_unlisted_keeps_its_odds():
    scores = np.float32([[0.9, 0, 0], [0, 0.6, 0]])
    posteriors = apply_list_prior(scores, LISTED_MASK, np.array([False, False, True]))
    assert posteriors[1, 1] == pytest.approx(0.6)
