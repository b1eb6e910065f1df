import numpy as np
import pytest

from birdmiml.decision.decision_model import SCORE_THRESHOLD
from birdmiml.decision.presence import (
    PRESENCE_THRESHOLD,
    PresenceDetector,
    fit_presence_detector,
    pool_window_evidence,
)


def test_species_without_a_named_syllable_is_never_present():
    scores = np.full((200, 1), SCORE_THRESHOLD - 1e-4, np.float32)
    evidence = pool_window_evidence(scores, np.zeros(200, int), 1)
    assert PresenceDetector(1.0, 10.0).score_species(evidence, 10) < PRESENCE_THRESHOLD


def test_presence_in_a_long_recording_does_not_exceed_the_best_score():
    evidence = np.full((60, 1), 0.45, np.float32)
    assert PresenceDetector(1.0, 10.0).score_species(evidence, 600) == pytest.approx([0.45])


def test_fit_lowers_scores_of_species_that_lists_seldom_confirm():
    best_scores, listed_mask = np.full((400, 1), 0.8), (np.arange(400) % 4 == 0)[:, None]
    detector = fit_presence_detector(best_scores, np.full(400, 10), listed_mask, np.ones((400, 1)))
    assert detector.score_species(best_scores, 10) == pytest.approx([0.25], abs=0.01)
