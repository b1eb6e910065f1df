"""Reductions over blocks of consecutive frames."""

import numpy as np

from birdmiml.compiled import kernel


def average_blocks(power: np.ndarray, block_frames: int) -> np.ndarray:
    """Return the mean of each `block_frames` rows of `power`. The last block may be shorter."""
    starts = np.arange(0, len(power), block_frames)
    return average_intervals(power, starts, np.minimum(starts + block_frames, len(power)))


def average_intervals(image: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the mean of the rows in each interval. Rows outside `image` count as zero."""
    means = np.zeros((len(starts), image.shape[1]), np.float32)
    _accumulate_intervals(image, starts, stops, means)
    return means


def reduce_sliding(extremum: np.ufunc, values: np.ndarray, length: int) -> np.ndarray:
    """Apply `np.minimum` or `np.maximum` to every `length` consecutive rows of `values`."""
    span = 1
    while span < length:
        shift = min(span, length - span)
        values, span = extremum(values[:-shift], values[shift:]), span + shift
    return values


@kernel
def _accumulate_intervals(
    image: np.ndarray, starts: np.ndarray, stops: np.ndarray, means: np.ndarray
) -> None:
    for row in range(len(means)):
        weight = np.float32(1 / (stops[row] - starts[row]))
        for frame in range(max(starts[row], 0), min(stops[row], len(image))):
            for i in range(image.shape[1]):
                means[row, i] += weight * image[frame, i]
