import numpy as np
import pytest

from birdmiml.decision.calibration import (
    LabelOutcomes,
    Scheme,
    SiteStatus,
    compute_signals,
    fit_calibration,
)
from birdmiml.miml.bags import Bags, InstanceScores

SITE_COUNTS = np.full(2, 3.0)


def make_signals(log_similarities, site_counts=SITE_COUNTS):
    """Return the signals of one-syllable windows that all favour species 0 equally."""
    row_count = len(log_similarities)
    probabilities = np.tile(np.float32([0.99, 0.005]), (row_count, 1))
    background_scores = np.zeros(row_count, np.float32)
    scores = InstanceScores(
        probabilities, probabilities, background_scores, np.float32(log_similarities)
    )
    bags = Bags(np.ones((row_count, 38), np.float32), np.arange(row_count + 1))
    return compute_signals(scores, bags, site_counts)


def make_outcomes(signals, is_correct):
    rows = np.arange(len(is_correct))
    return LabelOutcomes(signals.select_cells(rows, 0 * rows), is_correct, np.ones(len(rows)))


def fit_to_outcomes(signals, is_correct, is_correct_at_new_site=None, max_score=1):
    outcomes = {Scheme.RECORDING: make_outcomes(signals, is_correct)}
    if is_correct_at_new_site is not None:
        outcomes[Scheme.SITE] = make_outcomes(signals, is_correct_at_new_site)
    similarities = signals.window_similarity[:, 0]
    return fit_calibration(
        outcomes, similarities, frozenset(["wood"]), SITE_COUNTS, np.full(2, max_score)
    )


def test_site_name_selects_between_known_site_and_new_site_precision():
    signals, remainders = make_signals(np.linspace(0, -0.1, 2000)), np.arange(2000) % 10
    calibration = fit_to_outcomes(signals, remainders < 9, remainders < 2)
    known_score, unnamed_score, new_score = (
        calibration.calibrate_scores(signals, calibration.get_site_status(site))[0, 0]
        for site in ("wood", "", "coast")
    )
    assert 0.9 > known_score > 0.8 > unnamed_score > 0.4 > new_score > 0.2


def test_unfamiliar_sound_under_a_known_site_name_gets_new_site_precision():
    signals, remainders = make_signals(np.linspace(-0.1, 0, 2000)), np.arange(2000) % 10
    calibration = fit_to_outcomes(signals, remainders < 9, remainders < 2)
    familiar_score, unfamiliar_score = calibration.calibrate_scores(
        make_signals([0, -0.3]), SiteStatus.KNOWN
    )[:, 0]
    assert familiar_score > 0.8
    assert unfamiliar_score < 0.3


def test_score_stays_near_the_maximum_of_its_species():
    signals = make_signals(np.zeros(2000))
    calibration = fit_to_outcomes(signals, np.ones(2000), max_score=0.6)
    assert 0.6 < calibration.calibrate_scores(signals, SiteStatus.KNOWN)[0, 0] < 0.63


def test_confident_scores_that_are_half_correct_become_one_half():
    signals = make_signals(np.zeros(2000))
    calibration = fit_to_outcomes(signals, np.arange(2000) % 2)
    assert calibration.calibrate_scores(signals, SiteStatus.KNOWN)[0, 0] == pytest.approx(
        0.5, abs=0.02
    )


def test_equal_raw_scores_are_calibrated_by_window_similarity():
    is_similar = np.arange(2000) < 1000
    is_correct = np.arange(2000) % 10 < np.where(is_similar, 9, 2)
    calibration = fit_to_outcomes(make_signals(is_similar - 1.5), is_correct)
    actual = calibration.calibrate_scores(make_signals([-0.5, -1.5]), SiteStatus.KNOWN)[:, 0]
    assert actual == pytest.approx([0.9, 0.2], abs=0.03)


def test_lower_similarity_never_raises_a_score():
    is_similar = np.arange(2000) < 1000
    calibration = fit_to_outcomes(make_signals(is_similar - 1.5), ~is_similar)
    similar_score, distant_score = calibration.calibrate_scores(
        make_signals([-0.5, -9]), SiteStatus.KNOWN
    )[:, 0]
    assert distant_score <= similar_score


def test_species_of_one_site_scores_lower_than_species_of_many():
    calibration = fit_to_outcomes(make_signals(np.zeros(100)), np.arange(100) % 2)
    site_counts = np.array([[1, 1], [10, 10]])
    one_site, many_sites = calibration.calibrate_scores(
        make_signals([0, 0], site_counts), SiteStatus.KNOWN
    )[:, 0]
    assert one_site < many_sites - 0.1


def test_same_precision_from_fewer_labels_gives_lower_score():
    def calibrate(row_count):
        signals = make_signals(np.zeros(row_count))
        return fit_to_outcomes(signals, np.arange(row_count) % 2).calibrate_scores(
            signals, SiteStatus.KNOWN
        )[0, 0]

    assert calibrate(10) < calibrate(1000) - 0.1


def test_familiarity_is_low_only_below_the_held_out_similarities():
    calibration = fit_to_outcomes(make_signals(np.linspace(-1, -0.5, 100)), np.ones(100))
    typical, distant = calibration.compute_familiarity(make_signals([-0.7, -1.3]))
    assert typical > 0.9
    assert distant < 0.1
