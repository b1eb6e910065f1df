"""Bag context: kernel-weighted means over the similar instances of the same bag."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from birdmiml.miml.bags import Bags

_BLOCK_ROWS = 1024


class ContextKernel(NamedTuple):
    """The weight of one instance in the context of another.

    Attributes:
        distance_scale: The squared distance over which a weight decays by a factor of e.
        time_scale_s: The time difference over which a weight decays by a factor of e.
        self_weight: The weight of the instance itself, which dominates if no other is similar.
    """

    distance_scale: float
    time_scale_s: float
    self_weight: float


def compute_context_means(
    values: np.ndarray, points: np.ndarray, bags: Bags, context_kernel: ContextKernel
) -> np.ndarray:
    """Return each instance's mean of `values` over its bag, weighted by similarity in `points`."""
    distance_scale, time_scale_s, self_weight = context_kernel
    means = np.empty(values.shape, np.float32)
    squared_norms = np.einsum("ij,ij->i", points, points)
    for start, stop in pairwise(bags.offsets.tolist()):
        bag = slice(start, stop)
        for block_start in range(start, stop, _BLOCK_ROWS):
            rows = slice(block_start, min(block_start + _BLOCK_ROWS, stop))
            distances = (
                squared_norms[rows, None] + squared_norms[bag] - 2 * points[rows] @ points[bag].T
            )
            distances /= distance_scale
            if bags.times is not None:
                distances += abs(bags.times[rows, None] - bags.times[bag]) / time_scale_s
            weights = np.exp(-np.minimum(distances, 50))
            np.fill_diagonal(weights[:, block_start - start :], self_weight)
            means[rows] = weights @ values[bag] / weights.sum(axis=1, keepdims=True)
    return means
