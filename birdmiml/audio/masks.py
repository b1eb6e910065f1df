"""Separation of a whitened spectrogram's foreground pixels from noise, rain and echo."""

from typing import NamedTuple

import numpy as np

from birdmiml.audio.blocks import reduce_sliding
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel
from birdmiml.simd.matrices import allocate_aligned

_CELL_S, _CELL_HZ = 0.04, 750.0
_MASKING_DURATION_S = 0.16
_MAX_EXTRA_ATTENUATION = 3.0
_N_BROAD_BANDS = 8
_DB_PER_NAT = 10 / np.log(10)


class Runs(NamedTuple):
    """Run-length encoded pixels. A run is consecutive bins of one frame.

    Attributes:
        bounds: int32 rows of (frame, start bin, exclusive stop bin, bin of maximum power).
        levels: float32 rows of (maximum power, level above `edge_db` summed in decibels).
    """

    bounds: np.ndarray
    levels: np.ndarray


def find_foreground_runs(
    smoothed: np.ndarray, broadband_levels: np.ndarray, front_end: FrontEndConfig
) -> Runs:
    """Return the foreground pixels of `smoothed`, sorted by frame and bin."""
    # Raindrops are broadband but not flat, so attenuate a frame by more than its level.
    excess = np.maximum(broadband_levels, 1)
    gains = (1 / excess / np.minimum(excess, _MAX_EXTRA_ATTENUATION)).astype(np.float32)
    cell_frames, cell_bins = front_end.count_frames(_CELL_S), front_end.count_bins(_CELL_HZ)
    (n_frames, n_bins), n_past_cells = smoothed.shape, round(_MASKING_DURATION_S / _CELL_S)
    n_steps, n_bands = -(-n_frames // cell_frames), -(-n_bins // cell_bins)
    peaks = np.zeros((n_past_cells + n_steps + 1, n_bands + 2), np.float32)
    row = np.zeros(n_bands * cell_bins, np.float32)
    _find_cell_peaks(smoothed, gains, cell_frames, cell_bins, row, peaks[n_past_cells:-1])
    # A cell is masked by the adjacent cells and by `n_past_cells` earlier ones.
    local_peaks = reduce_sliding(
        np.maximum, reduce_sliding(np.maximum, peaks, n_past_cells + 2).T, 3
    ).T
    edge_power = convert_db_to_power(front_end.edge_db)
    thresholds = np.maximum(local_peaks * convert_db_to_power(-front_end.masking_db), edge_power)
    thresholds = thresholds.repeat(cell_bins, axis=1)
    thresholds[:, : front_end.count_bins(front_end.min_frequency_hz)] = np.inf
    capacity = n_frames * (n_bins // 2 + 1)  # Memory pages are committed only when written.
    bounds, levels = np.empty((capacity, 4), np.int32), np.empty((capacity, 2), np.float32)
    n_runs = _find_runs_above(smoothed, gains, thresholds, cell_frames, edge_power, bounds, levels)
    return Runs(bounds[:n_runs], levels[:n_runs])


def convert_db_to_power(level_db: float) -> float:
    return 10 ** (level_db / 10)


def smooth_power(power: np.ndarray) -> np.ndarray:
    """Convolve `power` with a triangular kernel of five frames by five bins."""
    smoothed = allocate_aligned(*power.shape)
    _convolve_triangle(power, np.ones((2, power.shape[1] + 4), np.float32), smoothed)
    return smoothed


@kernel
def _convolve_triangle(power: np.ndarray, rows: np.ndarray, smoothed: np.ndarray) -> None:
    n_frames, n_bins = power.shape
    outer, inner, centre = np.float32(1 / 9), np.float32(2 / 9), np.float32(3 / 9)
    # The frequency pass lags by one frame, so that its unaligned loads do not wait for stores.
    for frame in range(n_frames + 1):
        if frame < n_frames:
            a, b, row = max(frame - 2, 0), max(frame - 1, 0), frame & 1
            d, e = min(frame + 1, n_frames - 1), min(frame + 2, n_frames - 1)
            for i in range(n_bins):
                rows[row, i + 2] = (
                    outer * (power[a, i] + power[e, i])
                    + inner * (power[b, i] + power[d, i])
                    + centre * power[frame, i]
                )
        if frame > 0:
            row = (frame - 1) & 1
            for i in range(n_bins):
                smoothed[frame - 1, i] = (
                    outer * (rows[row, i] + rows[row, i + 4])
                    + inner * (rows[row, i + 1] + rows[row, i + 3])
                    + centre * rows[row, i + 2]
                )


def measure_broadband_levels(smoothed: np.ndarray, n_usable_bins: int) -> np.ndarray:
    """Return each frame's second-lowest band level, which rain raises and most birds do not."""
    levels = np.empty(len(smoothed))
    _find_second_lowest_bands(smoothed, max(n_usable_bins // _N_BROAD_BANDS, 1), levels)
    return levels


@kernel
def _find_second_lowest_bands(smoothed: np.ndarray, width: int, levels: np.ndarray) -> None:
    for frame in range(len(smoothed)):
        lowest_level = second_lowest_level = np.float32(np.inf)
        for band in range(_N_BROAD_BANDS):
            level = np.float32(0)
            for i in range(width):
                level += smoothed[frame, np.uint64(band * width + i)]
            second_lowest_level = min(second_lowest_level, max(level, lowest_level))
            lowest_level = min(lowest_level, level)
        levels[frame] = second_lowest_level / width


@kernel
def _find_cell_peaks(
    smoothed: np.ndarray,
    gains: np.ndarray,
    cell_frames: int,
    cell_bins: int,
    row: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Write each grid cell's maximum to `peaks`, whose first and last columns are padding."""
    for step in range(len(peaks)):
        for frame in range(step * cell_frames, min((step + 1) * cell_frames, len(smoothed))):
            gain = gains[frame]
            for i in range(smoothed.shape[1]):
                value = gain * smoothed[frame, i]
                row[i] = value if value > row[i] else row[i]
        for band in range(peaks.shape[1] - 2):
            peak = np.float32(0)
            for i in range(cell_bins):
                value = row[np.uint64(band * cell_bins + i)]
                peak = value if value > peak else peak
            peaks[step, band + 1] = peak
        for i in range(len(row)):
            row[i] = 0


@kernel
def _find_runs_above(
    smoothed: np.ndarray,
    gains: np.ndarray,
    thresholds: np.ndarray,
    cell_frames: int,
    edge_power: float,
    bounds: np.ndarray,
    levels: np.ndarray,
) -> int:
    """Fill the fields of `Runs` and return their row count."""
    n_bins, n_runs, one = np.uint64(smoothed.shape[1]), 0, np.uint64(1)
    for frame in range(len(smoothed)):
        gain, step, n_remaining = gains[frame], frame // cell_frames, np.int32(0)
        for j in range(smoothed.shape[1]):
            n_remaining = np.int32(n_remaining + (gain * smoothed[frame, j] > thresholds[step, j]))
        i = np.uint64(0)
        n_found = 0
        while n_found < n_remaining:
            while gain * smoothed[frame, i] <= thresholds[step, i]:
                i += one
            low, peak_bin = i, i
            peak, excess_db, product = np.float32(0), 0.0, 1.0
            while i < n_bins:
                value = gain * smoothed[frame, i]
                if value <= thresholds[step, i]:
                    break
                peak_bin, peak = i if value > peak else peak_bin, max(peak, value)
                product *= value / edge_power  # Avoids one logarithm per pixel.
                if product > 1e200:
                    excess_db, product = excess_db + _DB_PER_NAT * np.log(product), 1.0
                i, n_found = i + one, n_found + 1
            bounds[n_runs, 0], bounds[n_runs, 1], bounds[n_runs, 2] = frame, low, i
            bounds[n_runs, 3], levels[n_runs, 0] = peak_bin, peak
            levels[n_runs, 1] = excess_db + _DB_PER_NAT * np.log(product)
            n_runs += 1
    return n_runs
