"""Triangular filter banks that pool high-resolution spectra into a few bands."""

import math
from functools import cache

import numpy as np

from birdmiml.audio.settings import FrontEndConfig

_LINEAR_BELOW_HZ = 1500.0


@cache
def build_frequency_bands(front_end: FrontEndConfig, n_bands: int) -> np.ndarray:
    """Return (bins, n_bands) weights whose bandwidth increases with frequency."""
    scale = np.log(np.arange(front_end.n_bins) * front_end.bin_hz + _LINEAR_BELOW_HZ)
    first_bin, last_bin = (
        front_end.count_bins(front_end.min_frequency_hz),
        front_end.count_bins(0.96 * front_end.nyquist_hz),
    )
    return _build_triangular_filters(scale, np.linspace(scale[first_bin], scale[last_bin], n_bands))


@cache
def build_rate_bands(n_rates: int, n_bands: int) -> np.ndarray:
    """Return (n_rates, n_bands) weights whose bandwidth increases with modulation rate."""
    scale = np.log(np.arange(n_rates) + 3)
    return _build_triangular_filters(scale, np.linspace(scale[0], scale[-1], n_bands))


@cache
def build_uniform_bands(length: int, n_bands: int) -> np.ndarray:
    """Return (length, n_bands) weights of equal bandwidth."""
    return _build_triangular_filters(
        np.arange(length), np.linspace(0, length - 1, n_bands + 2)[1:-1]
    )


def normalise_rows(values: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
    """Flatten each row of `values` and scale it to unit L2 norm, which removes the gain."""
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(epsilon))


def _build_triangular_filters(scale: np.ndarray, centres: np.ndarray) -> np.ndarray:
    weights = np.maximum(1 - abs(scale[:, None] - centres) / (centres[1] - centres[0]), 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)
