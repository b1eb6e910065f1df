import numpy as np
import pytest

from birdmiml.review.precision import estimate_precision, find_threshold


def test_estimate_precision_with_one_score_bin_returns_wilson_interval():
    precision = estimate_precision(np.full(500, 0.9), np.full(20, 0.9), np.arange(20) < 16)
    assert (precision.estimate, precision.low, precision.high) == pytest.approx(
        (0.8, 0.584, 0.919), abs=1e-3
    )


def test_estimate_precision_with_too_few_verdicts_returns_none():
    assert estimate_precision(np.full(500, 0.9), np.full(9, 0.9), np.ones(9, bool)) is None


def test_estimate_precision_with_unreviewed_bin_widens_interval():
    scores = np.repeat([0.3, 0.9], 100)
    assert estimate_precision(scores, np.full(50, 0.9), np.ones(50, bool)).low < 0.5


def test_estimate_precision_with_sample_biased_to_high_scores_covers_true_precision():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.2, 1, 5000)
    is_correct = rng.random(5000) < scores
    samples = [rng.choice(5000, 80, p=scores**2 / (scores**2).sum()) for _ in range(100)]
    intervals = [estimate_precision(scores, scores[rows], is_correct[rows]) for rows in samples]
    is_covered = [interval.low <= is_correct.mean() <= interval.high for interval in intervals]
    assert np.mean(is_covered) >= 0.9


def test_find_threshold_with_reachable_target_returns_lowest_threshold():
    scores = np.linspace(0.005, 0.995, 100)
    assert find_threshold(scores, scores, scores > 0.6, 0.95).threshold == 0.6


def test_find_threshold_with_unreachable_target_returns_none():
    scores = np.linspace(0.005, 0.995, 100)
    assert find_threshold(scores, scores, np.arange(100) % 2 == 0, 0.95) is None
