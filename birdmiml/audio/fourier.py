"""Short-time power spectra.

A library FFT transforms one frame at a time, which would dominate the front end's run time. Here
each butterfly operates on a batch of frames, one per SIMD lane. A batch is stored flat, as one
vector of real parts and then one of imaginary parts for each complex point.
"""

from functools import cache
from typing import Any

import numpy as np

from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import LANES, load_vector, store_vector, transpose_tile
from birdmiml.simd.matrices import allocate_aligned

_POINT = 2 * LANES


def compute_power_frames(
    samples: np.ndarray, n_frames: int, frame_size: int, hop_size: int
) -> np.ndarray:
    """Return Hann-windowed power, (n_frames, frame_size / 2), which is a power of four."""
    n_required_samples = (n_frames - 1) * hop_size + frame_size
    if len(samples) < n_required_samples:
        raise ValueError(
            f"n_frames={n_frames} requires {n_required_samples} samples, got {len(samples)}"
        )
    n_extra_frames = -n_frames % LANES
    if len(samples) < n_required_samples + n_extra_frames * hop_size:
        samples = np.append(samples, np.zeros(n_extra_frames * hop_size, np.float32))
    power = allocate_aligned(n_frames + n_extra_frames, frame_size // 2)
    work_buffer = allocate_aligned((frame_size + LANES) * LANES)
    samples = np.ascontiguousarray(samples, np.float32)
    _transform_frames(samples, hop_size, *_build_fft_tables(frame_size), work_buffer, power)
    return power[:n_frames]


@cache
def _build_fft_tables(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the Hann taper, the digit-reversal permutation and the roots of unity."""
    n_digits = (size.bit_length() - 1) // 2
    if size != 2 * 4**n_digits or n_digits < 2:
        raise ValueError(f"frame_size must be twice a power of four, from 32, got {size}")
    order = np.arange(size // 2).reshape((4,) * n_digits).T.ravel()
    roots = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)
    return np.hanning(size + 1)[:-1].astype(np.float32), order, roots


@kernel
def _transform_frames(
    samples: np.ndarray,
    hop_size: int,
    taper: np.ndarray,
    order: np.ndarray,
    roots: np.ndarray,
    points: np.ndarray,
    power: np.ndarray,
) -> None:
    """Compute real FFTs by packing even and odd samples into a half-length complex signal.

    `points` has room for a batch, followed by one tile of its power.
    """
    n_bins, tile = len(order), len(taper) * LANES
    for frame in range(0, len(power), LANES):
        for i in range(0, len(taper), LANES):
            transpose_tile(samples, frame * hop_size + i, hop_size, points, i * LANES, LANES)
        for i in range(len(taper)):
            store_vector(points, i * LANES, taper[i] * load_vector(points, i * LANES))
        _apply_butterflies(points, roots)
        for first_bin in range(0, n_bins, LANES):
            for k in range(first_bin, first_bin + LANES):
                cos, sin = roots[k].real, roots[k].imag
                point, mirror = order[k] * _POINT, order[-k & (n_bins - 1)] * _POINT
                a, b = load_vector(points, point), load_vector(points, point + LANES)
                c, d = load_vector(points, mirror), load_vector(points, mirror + LANES)
                x = a + c + cos * (b + d) - sin * (c - a)
                y = b - d + cos * (c - a) + sin * (b + d)
                bin_power = np.float32(0.25) * (x * x + y * y)
                store_vector(points, tile + (k - first_bin) * LANES, bin_power)
            transpose_tile(points, tile, LANES, power, frame * n_bins + first_bin, n_bins)


@kernel
def _apply_butterflies(points: np.ndarray, roots: np.ndarray) -> None:
    """Transform a batch in place by radix-4 decimation in frequency, to digit-reversed order."""
    n_points = len(roots) // 2
    span = n_points // 4
    while span:
        root_step, step = n_points // (2 * span), span * _POINT
        for j in range(span):
            u, v, w = roots[j * root_step], roots[2 * j * root_step], roots[3 * j * root_step]
            a = j * _POINT
            while a < n_points * _POINT:
                b, c, d = a + step, a + 2 * step, a + 3 * step
                a_re, a_im = load_vector(points, a), load_vector(points, a + LANES)
                b_re, b_im = load_vector(points, b), load_vector(points, b + LANES)
                c_re, c_im = load_vector(points, c), load_vector(points, c + LANES)
                d_re, d_im = load_vector(points, d), load_vector(points, d + LANES)
                ac_re, ac_im, bd_re, bd_im = a_re + c_re, a_im + c_im, b_re + d_re, b_im + d_im
                p_re, p_im, q_re, q_im = a_re - c_re, a_im - c_im, b_im - d_im, d_re - b_re
                store_vector(points, a, ac_re + bd_re)
                store_vector(points, a + LANES, ac_im + bd_im)
                _store_rotated(points, b, u, p_re + q_re, p_im + q_im)
                _store_rotated(points, c, v, ac_re - bd_re, ac_im - bd_im)
                _store_rotated(points, d, w, p_re - q_re, p_im - q_im)
                a = d + step
        span //= 4


@kernel
def _store_rotated(points: np.ndarray, offset: int, root: complex, real: Any, imag: Any) -> None:
    store_vector(points, offset, root.real * real - root.imag * imag)
    store_vector(points, offset + LANES, root.real * imag + root.imag * real)
