"""Segmentation: connect foreground pixels, split long regions and group harmonics."""

import numpy as np

from birdmiml.audio.harmonics import group_harmonics
from birdmiml.audio.masks import convert_db_to_power, find_foreground_runs, measure_broadband_levels
from birdmiml.audio.regions import DROPPED, Regions, group_runs, label_connected_runs
from birdmiml.audio.salience import compute_strength_thresholds
from birdmiml.audio.settings import FrontEndConfig

_MIN_FRAGMENT_STRENGTH = 0.4
_LOW_NOISE_MAX_HZ = 4500.0
_LOW_CALL_MIN_HZ, _LOW_CALL_MIN_S, _LOW_CALL_MIN_POWER = 400.0, 0.1, convert_db_to_power(15.0)


def find_regions(
    smoothed: np.ndarray, n_usable_bins: int, front_end: FrontEndConfig, window_frames: range
) -> Regions:
    """Segment `smoothed` (frames, bins) and return the regions that start in `window_frames`."""
    # A region's strength is its integrated level, as a multiple of `min_strength_db_hz_s`.
    strength_per_db = front_end.bin_hz * front_end.hop_s / front_end.min_strength_db_hz_s
    broadband_levels = measure_broadband_levels(smoothed, n_usable_bins)
    runs = find_foreground_runs(smoothed, broadband_levels, front_end)
    gaps = front_end.count_frames(front_end.gap_s), front_end.count_bins(front_end.gap_hz)
    labels = label_connected_runs(runs.bounds, *gaps)
    fragment_strengths = np.bincount(labels, runs.levels[:, 1]) * strength_per_db
    labels[fragment_strengths[labels] < _MIN_FRAGMENT_STRENGTH] = DROPPED
    regions = group_runs(*runs, labels)
    regions = _split_long_regions(regions, front_end.count_frames(front_end.max_syllable_s))
    regions = regions.relabel(group_harmonics(regions, front_end))
    strengths = regions.excess_db * strength_per_db
    thresholds = compute_strength_thresholds(
        regions.boxes, _find_peak_bins(regions), strengths, broadband_levels, front_end
    )
    start_frames = regions.boxes[:, 0]
    in_window = (window_frames.start <= start_frames) & (start_frames < window_frames.stop)
    keep_mask = in_window & ~_is_low_frequency_noise(regions, front_end) & (strengths >= thresholds)
    return regions.relabel(np.where(keep_mask, np.arange(len(keep_mask)), DROPPED))


def _split_long_regions(regions: Regions, max_frames: int) -> Regions:
    """Split the regions that are longer than `max_frames`.

    Each split is at the minimum-power frame within a cell of a fixed grid, so two windows that
    overlap the same region choose the same split frames.
    """
    long_regions = np.flatnonzero(regions.boxes[:, 1] - regions.boxes[:, 0] > max_frames)
    if not len(long_regions):
        return regions
    spacing, n_labels = max_frames * 2 // 3, len(regions.boxes)
    labels = np.arange(n_labels).repeat(np.diff(regions.run_offsets))
    for region in long_regions:
        start, stop = regions.boxes[region, :2]
        rows = slice(*regions.run_offsets[region : region + 2])
        powers = regions.ridge_powers[regions.ridge_offsets[region] :]
        first_offset = (spacing // 4 - start - 1) % spacing + 1
        for offset in range(first_offset, stop - start - spacing // 2, spacing):
            split_frame = start + offset + powers[offset : offset + spacing // 2].argmin()
            labels[rows][regions.runs[rows, 0] >= split_frame] = n_labels
            n_labels += 1
    return group_runs(regions.runs, regions.run_levels, labels)


def _find_peak_bins(regions: Regions) -> np.ndarray:
    """Return the bin of each region's maximum power."""
    starts = regions.ridge_offsets[:-1]
    peak_powers = np.maximum.reduceat(regions.ridge_powers, starts)
    is_peak = regions.ridge_powers == np.repeat(peak_powers, np.diff(regions.ridge_offsets))
    return np.maximum.reduceat(regions.ridge_bins * is_peak, starts)


def _is_low_frequency_noise(regions: Regions, front_end: FrontEndConfig) -> np.ndarray:
    """Flag wind and engine noise: regions at the lower frequency limit with no strong call."""
    _, _, low, high = regions.boxes.T
    at_lower_limit = low <= front_end.count_bins(front_end.min_frequency_hz)
    in_noise_band = at_lower_limit & (high < front_end.count_bins(_LOW_NOISE_MAX_HZ))
    in_call_band = regions.ridge_bins >= front_end.count_bins(_LOW_CALL_MIN_HZ)
    call_frame_mask = in_call_band & (regions.ridge_powers > _LOW_CALL_MIN_POWER)
    n_call_frames = np.add.reduceat(call_frame_mask, regions.ridge_offsets[:-1])
    return in_noise_band & (n_call_frames < front_end.count_frames(_LOW_CALL_MIN_S))
