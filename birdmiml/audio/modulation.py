"""Fourier magnitudes of spectrogram patches.

The taper is symmetric, so about a patch's centre the cosine terms depend only on its even part and
the sine terms only on its odd part. Folding each patch in time therefore halves the arithmetic.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from birdmiml.audio.bands import build_rate_bands
from birdmiml.audio.normalisation import normalise_roots
from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import (
    LANES,
    compute_square_roots,
    load_vector,
    multiply_into,
    store_vector,
)
from birdmiml.simd.matrices import copy_aligned, pad_to_vectors


class _PatchTransform(NamedTuple):
    """The matrices of a pooled two-dimensional Fourier transform.

    Attributes:
        time_basis: (2, rates, frames / 2) cosines and sines, for the second half of a patch.
        scale_basis: (bins, 2 × scales) cosines and then sines, each padded to whole vectors.
        rate_bands: (pooled rates, rates).
    """

    time_basis: np.ndarray
    scale_basis: np.ndarray
    rate_bands: np.ndarray


def compute_modulation_features(
    image: np.ndarray, centres: np.ndarray, shape: tuple[int, int], n_rates: int, n_scales: int
) -> np.ndarray:
    """Return the pooled 2-D spectrum, for rising and for falling sweeps, around each centre."""
    transform, scale_bands, columns = _build_modulation_transform(*shape, n_rates, n_scales)
    spectra = _transform_patches(image, centres, transform)
    pooled = spectra.reshape(-1, len(scale_bands)) @ scale_bands
    return normalise_roots(pooled.reshape(len(centres), 2 * n_rates * n_scales).take(columns, 1))


def compute_rhythm_spectra(
    band_levels: np.ndarray, frames: np.ndarray, n_frames: int, n_rates: int
) -> np.ndarray:
    """Return (frames, n_rates, bands): each band's pooled temporal spectrum around each frame."""
    n_bands = band_levels.shape[1]
    transform = _build_rhythm_transform(n_frames, n_bands, n_rates)
    centres = np.empty((len(frames), 2), np.int64)
    centres[:, 0], centres[:, 1] = frames, len(transform.scale_basis) // 2
    return _transform_patches(band_levels, centres, transform)[:, :, :n_bands]


def build_fourier_basis(length: int) -> np.ndarray:
    """Return (2, length, frequencies): the tapered cosines and sines about the centre."""
    positions = np.arange(length) - (length - 1) / 2
    phases = 2 * np.pi * np.outer(positions, np.arange(length // 2 + 1)) / length
    taper = np.hanning(length + 2)[1:-1, None] ** 0.7
    return np.array([np.cos(phases), np.sin(phases)]) * taper


def _build_transform(n_frames: int, scale_basis: np.ndarray, n_rates: int) -> _PatchTransform:
    return _PatchTransform(
        copy_aligned(build_fourier_basis(n_frames)[:, n_frames // 2 :].swapaxes(1, 2)),
        copy_aligned(np.hstack(list(pad_to_vectors(scale_basis)))),
        copy_aligned(build_rate_bands(n_frames // 2 + 1, n_rates).T),
    )


@cache
def _build_modulation_transform(
    n_frames: int, n_bins: int, n_rates: int, n_scales: int
) -> tuple[_PatchTransform, np.ndarray, np.ndarray]:
    """Return the transform, the matrix that pools its scales, and the distinct pooled columns."""
    scale_bands = pad_to_vectors(build_rate_bands(n_bins // 2 + 1, n_scales), axis=0)
    rising, falling = np.arange(2 * n_rates * n_scales).reshape(n_rates, 2, n_scales).swapaxes(0, 1)
    # At zero rate or zero scale, the rising and falling components are identical.
    columns = np.append(rising, falling[1:, 1:])
    return _build_transform(n_frames, build_fourier_basis(n_bins), n_rates), scale_bands, columns


@cache
def _build_rhythm_transform(n_frames: int, n_bands: int, n_rates: int) -> _PatchTransform:
    """Return a transform along time only: its cosines across bands are the identity."""
    identity = pad_to_vectors(np.eye(n_bands), axis=0)
    return _build_transform(n_frames, np.array([identity, 0 * identity]), n_rates)


def _transform_patches(
    image: np.ndarray, centres: np.ndarray, transform: _PatchTransform
) -> np.ndarray:
    """Return (patches, pooled rates, 2 × scales) magnitudes, of rising and then falling sweeps."""
    (_, n_rates, n_folded_frames), (n_bins, n_columns) = (matrix.shape for matrix in transform[:2])
    spectra = np.empty((len(centres), len(transform.rate_bands), n_columns), np.float32)
    folded = np.empty((2, n_folded_frames, n_bins), np.float32)
    time_terms = np.empty((n_rates, n_bins), np.float32)
    products = np.empty((2, n_rates, n_columns), np.float32)
    _pool_patch_spectra(image, centres, transform, folded, time_terms, products, spectra)
    return spectra


@kernel
def _pool_patch_spectra(
    image: np.ndarray,
    centres: np.ndarray,
    transform: _PatchTransform,
    folded: np.ndarray,
    time_terms: np.ndarray,
    products: np.ndarray,
    spectra: np.ndarray,
) -> None:
    cosines, sines, n_scales = products[0], products[1], products.shape[2] // 2
    for patch in range(len(centres)):
        _fold_patch(image, centres[patch, 0], centres[patch, 1] - folded.shape[2] // 2, folded)
        for part in range(len(folded)):
            multiply_into(transform.time_basis[part], folded[part], time_terms)
            multiply_into(time_terms, transform.scale_basis, products[part])
        # The magnitudes of the rising and the falling sweeps replace the cosine terms.
        for row in range(0, cosines.size, 2 * n_scales):
            for i in range(row, row + n_scales, LANES):
                cc, cs = load_vector(cosines, i), load_vector(cosines, i + n_scales)
                sc, ss = load_vector(sines, i), load_vector(sines, i + n_scales)
                rising = (cc - ss) * (cc - ss) + (cs + sc) * (cs + sc)
                falling = (cc + ss) * (cc + ss) + (cs - sc) * (cs - sc)
                store_vector(cosines, i, compute_square_roots(rising))
                store_vector(cosines, i + n_scales, compute_square_roots(falling))
        multiply_into(transform.rate_bands, cosines, spectra[patch])


@kernel
def _fold_patch(image: np.ndarray, frame: int, low: int, folded: np.ndarray) -> None:
    """Fill the even and odd parts about `frame` of the bins from `low`; outside `image` is 0."""
    (n_frames, n_image_bins), (_, n_offsets, n_bins) = image.shape, folded.shape
    for t in range(n_offsets):
        after, before = frame + t, frame - 1 - t
        if before >= 0 and after < n_frames and 0 <= low <= n_image_bins - n_bins:
            for first_bin in range(0, n_bins, LANES):
                i = min(first_bin, n_bins - LANES)
                a = load_vector(image, after * n_image_bins + low + i)
                b = load_vector(image, before * n_image_bins + low + i)
                store_vector(folded, t * n_bins + i, a + b)
                store_vector(folded, (n_offsets + t) * n_bins + i, a - b)
            continue
        for i in range(n_bins):
            bin_, is_inside = np.uint64(low + i), 0 <= low + i < n_image_bins
            x = image[np.uint64(after), bin_] if is_inside and after < n_frames else np.float32(0)
            y = (
                image[np.uint64(before), bin_]
                if is_inside and 0 <= before < n_frames
                else np.float32(0)
            )
            folded[0, t, i], folded[1, t, i] = x + y, x - y
