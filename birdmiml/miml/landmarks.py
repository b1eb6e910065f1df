"""Selecting the points on which a kernel model's basis functions are centred."""

import numpy as np

_BATCH_SIZE = 128
# A uniform sample would spend most landmarks on near-duplicates, and miss the rare points.
_DISTANCE_POWER = 3


def select_landmarks(
    points: np.ndarray, sample_weights: np.ndarray, n_landmarks: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw landmarks in batches, each far from the earlier ones, as k-means++ draws its centres.

    Args:
        points: float32 (instances, dimensions).
        sample_weights: (instances,) weights, or a mask. A point of weight 0 is never drawn.
        n_landmarks: The maximum number to draw.
        rng: The source of the draws.

    Returns:
        Sorted row indices of `points`.
    """
    if np.count_nonzero(sample_weights) <= n_landmarks:
        return np.flatnonzero(sample_weights)
    squared_norms = np.einsum("ij,ij->i", points, points)
    squared_distances = np.full(len(points), 4 * squared_norms.max(), float)
    is_landmark = np.zeros(len(points), bool)
    for start in range(0, n_landmarks, _BATCH_SIZE):
        weights = sample_weights * ~is_landmark * squared_distances.clip(1e-6) ** _DISTANCE_POWER
        size = min(_BATCH_SIZE, n_landmarks - start)
        rows = rng.choice(len(points), size, replace=False, p=weights / weights.sum())
        is_landmark[rows] = True
        offsets = (squared_norms[rows] - 2 * (points @ points[rows].T)).min(axis=1)
        squared_distances = np.minimum(squared_distances, squared_norms + offsets)
    return np.flatnonzero(is_landmark)
