"""A feature embedding in which Euclidean distance is independent of the features' units."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from birdmiml.compiled import kernel

_QUANTILE_LEVELS = np.array([0.002, *(np.arange(16) + 0.5) / 16, 0.998])
_SAMPLE_SIZE = 20_000
_MIN_SAMPLES_PER_AXIS = 8
# The transform mixes normal scores, which remove skew, with standardised values, which keep gaps.
_RANK_WEIGHT = 0.7


@dataclass(frozen=True)
class Embedding:
    """A piecewise linear quantile transform of each feature, followed by PCA.

    Attributes:
        knots: (knots, features) breakpoints of the transform.
        slopes: (knots - 1, features) slope of each segment.
        centre: (features,) mean of the transformed features.
        axes: (features, axes) principal axes.
        scales: (axes,) whitening factors.
    """

    knots: np.ndarray
    slopes: np.ndarray
    centre: np.ndarray
    axes: np.ndarray
    scales: np.ndarray

    def embed_features(self, features: np.ndarray) -> np.ndarray:
        """Return the (instances, axes) points."""
        n_features = len(self.centre)
        if features.shape[1] != n_features:
            raise ValueError(f"features must have {n_features} columns, got {features.shape[1]}")
        centred = _apply_quantile_transform(np.ascontiguousarray(features), self.knots, self.slopes)
        centred -= self.centre
        return centred @ self.axes * self.scales


def fit_embedding(
    features: np.ndarray,
    n_axes: int = 200,
    whitening: float = 0.5,
    feature_weights: np.ndarray | None = None,
) -> Embedding:
    """Fit an embedding whose points have a total variance of 1.

    Args:
        features: float32 (instances, features).
        n_axes: The number of principal axes to keep, given enough instances to estimate them.
        whitening: From 0 (none) to 1 (full). 0.5 reduces the weight of correlated features
            without amplifying noise.
        feature_weights: (features,) scale of each feature after the quantile transform.
    """
    sample = np.ascontiguousarray(features[:: 1 + len(features) // _SAMPLE_SIZE])
    knots = np.quantile(sample, _QUANTILE_LEVELS, axis=0).astype(np.float32)
    normal_scores = np.array([NormalDist().inv_cdf(level) for level in _QUANTILE_LEVELS])
    tie_mask = knots[:, None] == knots
    ranks = np.einsum("abf,b->af", tie_mask, normal_scores) / tie_mask.sum(axis=1)
    deviations = np.clip(sample, knots[0], knots[-1]).std(axis=0, dtype=np.float64)
    widths = np.diff(knots, axis=0).astype(np.float64)
    with np.errstate(all="ignore"):
        slopes = _RANK_WEIGHT * np.diff(ranks, axis=0) / widths + (1 - _RANK_WEIGHT) / deviations
        slopes = np.where((widths > 0) & (slopes < 1e30), slopes, 0).astype(np.float32)
    if feature_weights is not None:
        slopes *= feature_weights

    centred = _apply_quantile_transform(sample, knots, slopes)
    centre = centred.mean(axis=0)
    centred -= centre
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    n_reliable_axes = max(len(sample) // _MIN_SAMPLES_PER_AXIS, 1)
    # The minor axes of a small sample are arbitrary. Whitening or dropping them would give new
    # instances other distances than held-out ones, so all are kept, with the same scale.
    n_axes = n_axes if n_reliable_axes >= n_axes else len(variances)
    variances, axes = variances[::-1][:n_axes] + 1e-12, axes[:, ::-1][:, :n_axes]
    floored_variances = np.maximum(variances, variances[:n_reliable_axes][-1])
    scales = (floored_variances + 1e-3 * variances[0] / len(variances)) ** (-whitening / 2)
    scales /= np.sqrt(variances @ scales**2)
    return Embedding(knots, slopes, centre, axes.astype(np.float32), scales.astype(np.float32))


@kernel
def _apply_quantile_transform(
    features: np.ndarray, knots: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    transformed = np.zeros(features.shape, np.float32)
    for row in range(len(features)):
        for segment in range(len(slopes)):
            for column in range(features.shape[1]):
                low, high = knots[segment, column], knots[segment + 1, column]
                transformed[row, column] += slopes[segment, column] * (
                    min(max(features[row, column], low), high) - low
                )
    return transformed
