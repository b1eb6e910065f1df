"""Estimation of a species' precision from a sample of verdicts."""

from dataclasses import dataclass

import numpy as np

MIN_VERDICTS = 10
N_SCORE_BINS = 5
Z_95 = 1.96


@dataclass(frozen=True)
class PrecisionEstimate:
    """The fraction of correct labels among those with a score of at least `threshold`.

    `low` and `high` are the bounds of the 95% confidence interval of `estimate`.
    """

    threshold: float
    n_verdicts: int
    estimate: float
    low: float
    high: float


def get_score_bins(scores: np.ndarray) -> np.ndarray:
    """Return the index of each score's bin, among `N_SCORE_BINS` equal bins of [0, 1]."""
    return (scores * N_SCORE_BINS).astype(int).clip(0, N_SCORE_BINS - 1)


def estimate_precision(
    scores: np.ndarray, reviewed_scores: np.ndarray, is_correct: np.ndarray, threshold: float = 0.0
) -> PrecisionEstimate | None:
    """Estimate precision by post-stratification on score bins.

    The queues oversample some scores, so each bin is weighted by its fraction of all labels, not
    of the verdicts. The interval is Wilson's, on the effective sample size. A bin with no verdict
    widens the interval by its whole fraction, because its precision is unconstrained.

    Args:
        scores: The scores of the species' labels or a random sample of them, shape (n_labels,).
        reviewed_scores: The scores of the labels with a verdict, shape (n_verdicts,).
        is_correct: Whether each verdict confirmed its label, shape (n_verdicts,).
        threshold: Labels and verdicts with a lower score are ignored.

    Returns:
        The estimate, or None if fewer than `MIN_VERDICTS` verdicts reach `threshold` or none is
        in a bin that has labels.
    """
    keep_mask = reviewed_scores >= threshold
    label_counts = np.bincount(get_score_bins(scores[scores >= threshold]), minlength=N_SCORE_BINS)
    bins = get_score_bins(reviewed_scores[keep_mask])
    weights = label_counts[bins] / np.bincount(bins, minlength=N_SCORE_BINS)[bins]
    if len(bins) < MIN_VERDICTS or not weights.any():
        return None
    covered_fraction = weights.sum() / label_counts.sum()
    estimate = np.average(is_correct[keep_mask], weights=weights)
    effective_size = weights.sum() ** 2 / (weights**2).sum()
    denominator = effective_size + Z_95**2
    centre = (effective_size * estimate + Z_95**2 / 2) / denominator
    margin = Z_95 * np.sqrt(effective_size * estimate * (1 - estimate) + Z_95**2 / 4) / denominator
    low = covered_fraction * (centre - margin)
    high = covered_fraction * (centre + margin) + 1 - covered_fraction
    return PrecisionEstimate(threshold, len(bins), *np.clip([estimate, low, high], 0, 1).tolist())


def find_threshold(
    scores: np.ndarray, reviewed_scores: np.ndarray, is_correct: np.ndarray, target_precision: float
) -> PrecisionEstimate | None:
    """Return the estimate at the lowest threshold that reaches `target_precision`, or None.

    The arrays are those of `estimate_precision`. The candidate thresholds are the scores of the
    confirmed labels, rounded down to 0.01: the verdicts support no threshold below them.
    """
    for threshold in np.unique(np.floor(reviewed_scores[is_correct] * 100)) / 100:
        precision = estimate_precision(scores, reviewed_scores, is_correct, float(threshold))
        if precision and precision.estimate >= target_precision:
            return precision
    return None
