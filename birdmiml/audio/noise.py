"""Estimation of each frequency bin's stationary background power within a window."""

import numpy as np

from birdmiml.audio.blocks import average_blocks
from birdmiml.audio.pulses import remove_pulse_trains
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel

_BLOCK_S = 0.04
_SILENCE_THRESHOLD = 1e-11  # Relative to the peak power; anything lower is rounding error.
_DYNAMIC_RANGE = 1e-7
_MEAN_PER_QUANTILE = 1.5  # Scales stationary noise to a whitened power of about 1.
_TONE_WIDTH_HZ = 1500.0
_CUTOFF_RATIO, _CUTOFF_WIDTH_HZ, _MIN_CUTOFF_HZ = 0.15, 400.0, 3000.0


def estimate_noise_floor(power: np.ndarray, front_end: FrontEndConfig) -> tuple[np.ndarray, float]:
    """Return each bin's noise power (infinite for a silent window) and the silent fraction."""
    block_frames = min(front_end.count_frames(_BLOCK_S), len(power))
    blocks = average_blocks(power[: len(power) // block_frames * block_frames], block_frames)
    first_bin, bin_peaks = front_end.count_bins(front_end.min_frequency_hz), blocks.max(axis=0)
    in_band_mask = (np.arange(len(bin_peaks)) >= first_bin).astype(np.float32)
    non_silent_mask = blocks @ in_band_mask > _SILENCE_THRESHOLD * bin_peaks.max()
    if not non_silent_mask.any():
        return np.full(power.shape[1], np.inf, np.float32), 1.0

    has_silence = not non_silent_mask.all()
    levels = blocks[non_silent_mask] if has_silence else blocks
    floor = _MEAN_PER_QUANTILE * _select_rank(levels, int(front_end.noise_quantile * len(levels)))
    if has_silence:
        # The non-silent blocks may contain only a call, which must not set its own floor.
        radius = front_end.count_bins(_TONE_WIDTH_HZ / 2)
        neighbourhoods = np.lib.stride_tricks.sliding_window_view(
            np.pad(floor, radius, mode="edge"), 2 * radius + 1
        )
        floor = np.minimum(floor, 4 * np.median(neighbourhoods, axis=1))
    # An underestimated bin would produce false syllables, so bound it by its neighbours.
    floor[2:-1] = np.maximum(floor[2:-1], np.sqrt(floor[1:-2]) * np.sqrt(floor[3:]))
    remove_pulse_trains(floor, power, front_end)
    _raise_floor_at_cutoffs(floor, front_end)
    silent_fraction = 1 - len(levels) / len(blocks)
    return np.maximum(floor, _DYNAMIC_RANGE * bin_peaks[first_bin:].max()), silent_fraction


def _select_rank(levels: np.ndarray, rank: int) -> np.ndarray:
    """Return the value with `rank` smaller ones in each column of the non-negative `levels`."""
    selected, counts = np.zeros((2, levels.shape[1]), np.int32)
    _bisect_bits(levels.view(np.int32), rank, counts, selected)
    return selected.view(np.float32)


@kernel
def _bisect_bits(values: np.ndarray, rank: int, counts: np.ndarray, selected: np.ndarray) -> None:
    """Non-negative floats sort as their bits do. Counting vectorises, and partitioning does not."""
    for shift in range(30, -1, -1):
        bit = np.int32(1 << shift)
        for i in range(len(selected)):
            selected[i], counts[i] = selected[i] | bit, 0
        for row in range(len(values)):
            for i in range(len(selected)):
                counts[i] += values[row, i] < selected[i]
        for i in range(len(selected)):
            selected[i] -= bit if counts[i] > rank else 0


def _raise_floor_at_cutoffs(floor: np.ndarray, front_end: FrontEndConfig) -> None:
    """Raise `floor` in place around MP3 and anti-alias cut-offs, where power fluctuates."""
    width, first_bin = front_end.count_bins(_CUTOFF_WIDTH_HZ), front_end.count_bins(_MIN_CUTOFF_HZ)
    lower_neighbours = (
        np.arange(first_bin, len(floor)) - np.arange(width + 1, 3 * width + 1)[:, None]
    )
    passband_floor = floor[lower_neighbours].min(axis=0)
    stopband_mask = floor[first_bin:] < _CUTOFF_RATIO * passband_floor
    if not stopband_mask.any():
        return
    cutoff_mask = np.convolve(stopband_mask, np.ones(width))[width - 1 :] > 0
    floor[first_bin:] = np.where(
        cutoff_mask, 2 * np.maximum(passband_floor, floor[first_bin:]), floor[first_bin:]
    )
