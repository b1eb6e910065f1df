"""A detection threshold that adapts to each region's context, as in a CFAR detector."""

import numpy as np

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel

_ISOLATED_THRESHOLD = 2.0
_MAX_SUPPORT, _MAX_PITCH_RATIO = 5.0, 1.25
# The broadband level's coefficient of variation in stationary noise, and its maximum multiple.
_STATIONARY_VARIATION, _MAX_CLUTTER = 0.1, 4.0
# Faint sound below this band is mostly wind or traffic; above it, mostly insects.
_SONG_BAND_HZ = 2000.0, 8000.0
_HIGH_BAND_SCALE_HZ, _MAX_BAND_FACTOR = 1500.0, 3.0


def compute_strength_thresholds(
    boxes: np.ndarray,
    peak_bins: np.ndarray,
    strengths: np.ndarray,
    broadband_levels: np.ndarray,
    front_end: FrontEndConfig,
) -> np.ndarray:
    """Return the strength that each region needs, as a multiple of `min_strength_db_hz_s`.

    The threshold is lower among other regions of a similar pitch, because birds repeat their
    syllables. It is higher in impulsive broadband noise, such as rain or rustling, whose peaks
    resemble faint syllables.

    Args:
        boxes: `Regions.boxes`.
        peak_bins: The bin of each region's maximum power.
        strengths: Each region's strength, as a multiple of `min_strength_db_hz_s`.
        broadband_levels: The output of `measure_broadband_levels`.
        front_end: The segmentation parameters.
    """
    if front_end.context_s is None:
        return np.ones(len(boxes))
    radius = front_end.count_frames(front_end.context_s)
    support, clutter = np.zeros((2, len(boxes)))
    _sum_support(boxes, peak_bins, np.log1p(strengths), radius, support)
    median_level = np.sort(broadband_levels)[len(broadband_levels) // 2]
    sums = np.zeros((len(broadband_levels) + 1, 2))
    _measure_clutter(boxes, broadband_levels, median_level, radius, sums, clutter)
    peaks_hz, (low_hz, high_hz) = peak_bins * front_end.bin_hz, _SONG_BAND_HZ
    band_factors = np.maximum(low_hz / peaks_hz, np.exp((peaks_hz - high_hz) / _HIGH_BAND_SCALE_HZ))
    noise_factors = clutter**2 * np.minimum(np.maximum(band_factors, 1), _MAX_BAND_FACTOR)
    return _ISOLATED_THRESHOLD * noise_factors / (1 + np.minimum(support, _MAX_SUPPORT))


@kernel
def _measure_clutter(
    boxes: np.ndarray,
    levels: np.ndarray,
    median_level: float,
    radius: int,
    sums: np.ndarray,
    clutter: np.ndarray,
) -> None:
    """Fill the deviation of `levels` around each box, as a multiple of that of stationary noise."""
    for t in range(len(levels)):
        sums[t + 1, 0], sums[t + 1, 1] = sums[t, 0] + levels[t], sums[t, 1] + levels[t] * levels[t]
    for region in range(len(boxes)):
        start, stop = max(boxes[region, 0] - radius, 0), min(boxes[region, 1] + radius, len(levels))
        mean = (sums[stop, 0] - sums[start, 0]) / (stop - start)
        mean_square = (sums[stop, 1] - sums[start, 1]) / (stop - start)
        deviation = np.sqrt(max(mean_square - mean * mean, 0.0))
        ratio = deviation / (_STATIONARY_VARIATION * median_level + 1e-9)
        clutter[region] = min(max(ratio, 1.0), _MAX_CLUTTER)


@kernel
def _sum_support(
    boxes: np.ndarray, peak_bins: np.ndarray, weights: np.ndarray, radius: int, support: np.ndarray
) -> None:
    """Add to `support` the `weights` of the regions of a similar pitch within `radius` frames."""
    for a in range(len(boxes)):
        for b in range(a + 1, len(boxes)):
            gap = boxes[b, 0] - boxes[a, 1]
            if gap >= radius:
                break
            lower_bin, upper_bin = min(peak_bins[a], peak_bins[b]), max(peak_bins[a], peak_bins[b])
            if gap > 0 and upper_bin < _MAX_PITCH_RATIO * lower_bin:
                support[a] += weights[b]
                support[b] += weights[a]
