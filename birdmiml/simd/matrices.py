"""Aligned float32 arrays, and products of small or narrow matrices."""

import math

import numpy as np

from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import LANES, multiply_into

_CACHE_LINE_BYTES = 64


def allocate_aligned(*shape: int) -> np.ndarray:
    """Return an uninitialised float32 array in which no aligned vector spans two cache lines."""
    buffer = np.empty(4 * math.prod(shape) + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, np.float32, buffer, -buffer.ctypes.data % _CACHE_LINE_BYTES)


def copy_aligned(values: np.ndarray) -> np.ndarray:
    """Return `values` as an array from `allocate_aligned`."""
    aligned = allocate_aligned(*values.shape)
    aligned[...] = values
    return aligned


def pad_to_vectors(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return `values` with zeros appended along `axis`, to a multiple of `LANES`."""
    pad_widths = [(0, 0)] * values.ndim
    pad_widths[axis] = 0, -values.shape[axis] % LANES
    return np.pad(values, pad_widths)


def multiply_matrices(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return `left @ right` for C-contiguous float32 matrices; see `multiply_into`."""
    if not (left.flags.c_contiguous and right.flags.c_contiguous):
        raise ValueError(f"both must be C-contiguous, got strides {left.strides, right.strides}")
    product = np.empty((len(left), right.shape[1]), np.float32)
    _multiply_matrices(left, right, product)
    return product


@kernel
def _multiply_matrices(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    multiply_into(left, right, product)
