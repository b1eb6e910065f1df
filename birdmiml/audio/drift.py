"""Correction for a non-stationary background within a window: gusts, traffic or a splice."""

from functools import cache

import numpy as np

from birdmiml.audio.blocks import average_blocks, reduce_sliding
from birdmiml.audio.pulses import is_pulse_train
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel
from birdmiml.simd.matrices import multiply_matrices

_CELL_S, _CELL_HZ = 0.08, 375.0
# A level sustained this long in three bands is background. Songs are shorter, narrower or pulsed.
_SUSTAINED_S = 1.8
# Stationary noise yields sustained levels in this range, which are not corrected.
_MIN_STATIONARY_LEVEL, _MAX_STATIONARY_LEVEL = 0.55, 0.7
_SILENCE_THRESHOLD = 1e-3
# A band that would be attenuated below this gain is first tested for a sustained song.
_MAX_SONG_GAIN = 0.3


def remove_drift(power: np.ndarray, front_end: FrontEndConfig, n_usable_bins: int) -> None:
    """Whiten `power` (frames, bins) again, in place, where its background deviates from 1."""
    if len(power) < front_end.count_frames(_SUSTAINED_S):
        return
    cell_frames, cell_bins = front_end.count_frames(_CELL_S), front_end.count_bins(_CELL_HZ)
    n_bands = max(n_usable_bins // cell_bins, 1)
    cell_weights, interpolation = _build_band_weights(power.shape[1], cell_bins, n_bands)
    levels = average_blocks(power, cell_frames) @ cell_weights
    levels[levels < _SILENCE_THRESHOLD] = _MIN_STATIONARY_LEVEL
    sustained = _open_columns(levels, round(_SUSTAINED_S / _CELL_S))
    sustained = _open_columns(sustained.T.copy(), 3).T
    # Morphological closing removes brief dips.
    sustained = -_open_columns(-sustained, round(_SUSTAINED_S / _CELL_S / 2))
    gains = np.clip(sustained, _MIN_STATIONARY_LEVEL, _MAX_STATIONARY_LEVEL) / sustained
    attenuated_mask = gains < _MAX_SONG_GAIN
    for band in np.flatnonzero(attenuated_mask.any(axis=0)).tolist():
        frames = attenuated_mask[:, band].repeat(cell_frames)[: len(power)].nonzero()[0]
        bins = slice(band * cell_bins, (band + 1) * cell_bins)
        if is_pulse_train(power, frames, bins, front_end):
            gains[:, band] = np.maximum(gains[:, band], 1)
    # Interpolating the level, not the gain, errs towards a higher floor.
    excess_levels = multiply_matrices(np.ascontiguousarray(1 / gains - 1), interpolation)
    _divide_cells(power, excess_levels, cell_frames, n_usable_bins)


@cache
def _build_band_weights(n_bins: int, cell_bins: int, n_bands: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices that average bins into bands and interpolate bands back to bins."""
    bins, bands = np.arange(n_bins), np.arange(n_bands)
    means = (bins[:, None] // cell_bins == bands) / cell_bins
    positions = np.clip((bins + 0.5) / cell_bins - 0.5, 0, n_bands - 1)
    interpolation = np.maximum(1 - abs(positions - bands[:, None]), 0)
    return means.astype(np.float32), interpolation.astype(np.float32)


def _open_columns(levels: np.ndarray, length: int) -> np.ndarray:
    """Return the morphological opening (minimum, then maximum) of `levels` over `length` rows."""
    length = min(length, len(levels))
    padded = np.full((len(levels) + length - 1, levels.shape[1]), -np.inf, np.float32)
    padded[length - 1 : len(levels)] = reduce_sliding(np.minimum, levels, length)
    return reduce_sliding(np.maximum, padded, length)


@kernel
def _divide_cells(
    power: np.ndarray, excess_levels: np.ndarray, cell_frames: int, n_usable_bins: int
) -> None:
    """Divide the usable bins of `power` by 1 plus `excess_levels`, which is overwritten."""
    one = np.float32(1)
    for step in range(len(excess_levels)):
        gains = excess_levels[step]
        for i in range(len(gains)):
            gains[i] = one / (one + gains[i]) if i < n_usable_bins else one
        for frame in range(step * cell_frames, min((step + 1) * cell_frames, len(power))):
            for i in range(len(gains)):
                power[np.uint64(frame), i] *= gains[i]
