"""Gain-independent scaling of feature vectors."""

import numpy as np

from birdmiml.compiled import kernel


def normalise_roots(values: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
    """Replace each row of `values` with its square roots at unit L2 norm, which removes the gain.

    Negative values count as 0.
    """
    _normalise_roots(values, epsilon)
    return values


@kernel
def _normalise_roots(values: np.ndarray, epsilon: float) -> None:
    for row in range(len(values)):
        total = zero = np.float32(0)
        for i in range(values.shape[1]):
            total += max(values[row, i], zero)
        scale = np.float32(1 / (np.sqrt(total) + epsilon))
        for i in range(values.shape[1]):
            values[row, i] = scale * np.sqrt(max(values[row, i], zero))
