"""Applying a bank of symmetric filters to the overlapping frames of a signal."""

from typing import NamedTuple, Self

import numpy as np

from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import TILE_ROWS, multiply_into
from birdmiml.simd.matrices import allocate_aligned, copy_aligned

_BLOCK_FRAMES = 8 * TILE_ROWS


class SymmetricFilterBank(NamedTuple):
    """Filters whose first tap is 0 and whose other taps are symmetric, as under a Hann taper.

    Adding each pair of samples that share a weight halves the arithmetic.

    Attributes:
        weights: (taps / 2, filters), from the central tap outwards.
    """

    weights: np.ndarray
    hop_size: int

    @classmethod
    def from_filters(cls, filters: np.ndarray, hop_size: int) -> Self:
        """Build the bank of (taps, filters) `filters`, of which only the second half is read."""
        weights = copy_aligned(filters[len(filters) // 2 :])
        weights[0] /= 2  # The central sample is added to itself.
        return cls(weights, hop_size)

    def filter_frames(self, samples: np.ndarray) -> np.ndarray:
        """Return (frames, filters) for every whole frame of the float32 `samples`."""
        half_size, n_filters = self.weights.shape
        n_frames = (len(samples) - 2 * half_size) // self.hop_size + 1
        outputs = np.empty((n_frames, n_filters), np.float32)
        _filter_frames(samples, *self, allocate_aligned(_BLOCK_FRAMES, half_size), outputs)
        return outputs


@kernel
def _filter_frames(
    samples: np.ndarray, weights: np.ndarray, hop_size: int, folded: np.ndarray, outputs: np.ndarray
) -> None:
    for first_frame in range(0, len(outputs), len(folded)):
        block = outputs[first_frame : first_frame + len(folded)]
        for frame in range(len(block)):
            centre = (first_frame + frame) * hop_size + len(weights)
            for i in range(len(weights)):
                folded[frame, i] = samples[np.uint64(centre + i)] + samples[np.uint64(centre - i)]
        multiply_into(folded, weights, block)
