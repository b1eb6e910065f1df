"""Context features: the temporal and spectral modulation of the phrase around a syllable.

Most are Fourier magnitudes, which are invariant to time shifts and to differences in segmentation.
Sizes are in frames and bins of the default front end.
"""

import math
from functools import cache

import numpy as np

from birdmiml.audio.bands import (
    build_frequency_bands,
    build_rate_bands,
    build_uniform_bands,
)
from birdmiml.audio.blocks import average_intervals
from birdmiml.audio.levels import N_BANDS, LevelImages
from birdmiml.audio.modulation import (
    build_fourier_basis,
    compute_modulation_features,
    compute_rhythm_spectra,
)
from birdmiml.audio.normalisation import normalise_roots
from birdmiml.audio.regions import Regions
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.shape import ShapeFeatures
from birdmiml.compiled import kernel
from birdmiml.simd.matrices import copy_aligned, multiply_matrices

N_TEXTURE_FEATURES = 372

_SYLLABLE_PATCH = 32, 48  # 0.2 s by 2.3 kHz
_PHRASE_PATCH = 96, 40  # 1.3 s by 3.8 kHz, at half resolution
_RHYTHM_FRAMES = 256
_CONTEXT_RADIUS_FRAMES = 75
_BAND_FALLOFF_BINS = 25
_NOISE_LEVEL = 0.02


def compute_texture_features(
    levels: LevelImages, regions: Regions, shapes: ShapeFeatures, front_end: FrontEndConfig
) -> np.ndarray:
    """Return (regions, N_TEXTURE_FEATURES)."""
    frames, coarse_centres = shapes.centres[:, 0].copy(), shapes.centres // 2
    start, stop, low, high = regions.boxes.T.copy()
    syllable_bands = average_intervals(levels.bands, start, stop)
    context_frames = frames - _CONTEXT_RADIUS_FRAMES, frames + _CONTEXT_RADIUS_FRAMES
    context_bands = average_intervals(levels.bands, *context_frames)

    envelopes = np.zeros((len(frames), _RHYTHM_FRAMES), np.float32)
    _sum_envelopes(levels.full, np.sqrt(shapes.spectra), low, high, frames, envelopes)
    envelope_spectra = abs(multiply_matrices(envelopes, _build_envelope_basis()).view(np.complex64))
    rate_bands = build_rate_bands(envelope_spectra.shape[1], 24)
    pooled_envelopes = envelopes @ build_uniform_bands(_RHYTHM_FRAMES, 15)

    band_rhythms = compute_rhythm_spectra(
        levels.coarse_bands, coarse_centres[:, 0], _PHRASE_PATCH[0], 8
    )
    # Attenuate bands far from the syllable, which probably contain other birds.
    band_bins = _find_wide_band_bins(front_end)
    distance_bins = np.maximum(np.maximum(low[:, None] - band_bins, band_bins - high[:, None]), 0)
    band_weights = np.exp(-0.5 * (distance_bins / _BAND_FALLOFF_BINS) ** 2, dtype=np.float32)
    weighted_rhythms = band_rhythms * band_weights[:, None, :]
    features = [
        normalise_roots(syllable_bands - _NOISE_LEVEL, 0.1),
        normalise_roots(context_bands - _NOISE_LEVEL, 0.03),
        compute_modulation_features(levels.full, shapes.centres, _SYLLABLE_PATCH, 7, 7),
        compute_modulation_features(levels.coarse, coarse_centres, _PHRASE_PATCH, 12, 5),
        normalise_roots(multiply_matrices(envelope_spectra, rate_bands)),
        pooled_envelopes / (envelopes.max(axis=1, keepdims=True) + 1e-6),
        normalise_roots(weighted_rhythms.reshape(-1, math.prod(weighted_rhythms.shape[1:]))),
    ]
    return np.concatenate(features, axis=1)


@cache
def _build_envelope_basis() -> np.ndarray:
    """Return the interleaved cosines and sines whose product also removes an envelope's mean."""
    basis = build_fourier_basis(_RHYTHM_FRAMES).transpose(1, 2, 0).reshape(_RHYTHM_FRAMES, -1)
    return copy_aligned(basis - basis.mean(axis=0))


@cache
def _find_wide_band_bins(front_end: FrontEndConfig) -> np.ndarray:
    """Return the centre of each pair of adjacent bands."""
    bands = build_frequency_bands(front_end, N_BANDS)
    return (np.arange(len(bands)) @ bands).reshape(-1, 2).mean(axis=1)


def find_context_frames(boxes: np.ndarray) -> slice:
    """Return the frames on which the features of `boxes` depend, starting at an even frame."""
    radius = _RHYTHM_FRAMES // 2
    return slice(max(int(boxes[0, 0]) - radius, 0) // 2 * 2, int(boxes[:, 1].max()) + radius)


@kernel
def _sum_envelopes(
    level: np.ndarray,
    weights: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    frames: np.ndarray,
    envelopes: np.ndarray,
) -> None:
    """Fill the temporal envelope around each syllable, weighted by its spectrum."""
    for region in range(len(envelopes)):
        start = frames[region] - _RHYTHM_FRAMES // 2
        for t in range(max(-start, 0), min(_RHYTHM_FRAMES, len(level) - start)):
            total = np.float32(0)
            for i in range(np.uint64(low[region]), np.uint64(high[region])):
                total += weights[region, i] * level[start + t, i]
            envelopes[region, t] = total
