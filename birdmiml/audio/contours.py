"""Features of a syllable's pitch contour and amplitude envelope."""

import math

import numpy as np

from birdmiml.audio.regions import Regions
from birdmiml.compiled import kernel

_N_POINTS = 8
N_CONTOUR_FEATURES = 2 * _N_POINTS + 16
_LEVEL, _PITCH, _WIDTH = range(3)


def compute_contour_features(
    moments: np.ndarray, regions: Regions
) -> tuple[np.ndarray, np.ndarray]:
    """Return the contour features and the (frame, bin) of each region's centre of mass.

    `moments` has a row for each of `regions.ridge_bins`: the frame's power times the bin index to
    the powers 0, 1 and 2. It is overwritten.
    """
    features = np.empty((len(regions.boxes), N_CONTOUR_FEATURES), np.float32)
    centres = np.empty((len(features), 2), np.int64)
    _measure_contours(moments, regions, features, centres)
    return features, centres


@kernel
def _convert_moments(frames: np.ndarray, pitch: float) -> tuple[float, float]:
    """Replace each frame's moments with its level, pitch and width.

    A gap between joined fragments continues the previous `pitch`, with zero width.

    Returns:
        The sum and the maximum of the levels.
    """
    total_level = peak_level = 0.0
    for t in range(len(frames)):
        power, width = frames[t, 0], 0.0
        if power > 0:
            pitch = frames[t, 1] / power
            width = math.sqrt(max(frames[t, 2] / power - pitch * pitch, 0.0))
        level = math.sqrt(power) + 1e-6
        frames[t, _LEVEL], frames[t, _PITCH], frames[t, _WIDTH] = level, pitch, width
        total_level, peak_level = total_level + level, max(peak_level, level)
    return total_level, peak_level


@kernel
def _measure_contours(
    moments: np.ndarray, regions: Regions, features: np.ndarray, centres: np.ndarray
) -> None:
    for region in range(len(features)):
        first = regions.ridge_offsets[region]
        frames = moments[first : regions.ridge_offsets[region + 1]]
        total_level, peak_level = _convert_moments(frames, float(regions.ridge_bins[first]))

        mean_time = mean_pitch = mean_width = peak_power = 0.0
        for t in range(len(frames)):
            weight = frames[t, _LEVEL] / total_level
            mean_time += weight * t
            mean_pitch += weight * frames[t, _PITCH]
            mean_width += weight * frames[t, _WIDTH]
            peak_power = max(peak_power, float(regions.ridge_powers[first + t]))
        centres[region, 0] = regions.boxes[region, 0] + round(mean_time)
        centres[region, 1] = round(mean_pitch)

        time_variance, pitch_variance, covariance, curvature = 0.1, 0.0, 0.0, 0.0
        for t in range(len(frames)):
            weight = frames[t, _LEVEL] / total_level
            dt, df = t - mean_time, frames[t, _PITCH] - mean_pitch
            time_variance += weight * dt * dt
            pitch_variance += weight * df * df
            covariance += weight * dt * df
            curvature += weight * dt * dt * df
        residual_variance = max(pitch_variance - covariance * covariance / time_variance, 0.0)

        mean_step = pitch_direction = ridge_direction = 0.0
        jump_fraction = constant_fraction = level_variation = 0.0
        for t in range(1, len(frames)):
            weight = (frames[t, _LEVEL] + frames[t - 1, _LEVEL]) / (2 * total_level)
            step = frames[t, _PITCH] - frames[t - 1, _PITCH]
            ridge_step = regions.ridge_bins[first + t] - regions.ridge_bins[first + t - 1]
            mean_step += weight * abs(step)
            pitch_direction += weight * step / (1 + abs(step))
            ridge_direction += weight * ridge_step / (2 + abs(ridge_step))
            jump_fraction += weight * (abs(ridge_step) > 6)
            constant_fraction += weight * (ridge_step == 0)
            level_variation += abs(frames[t, _LEVEL] - frames[t - 1, _LEVEL]) / total_level

        for point in range(_N_POINTS):
            position = point * (len(frames) - 1) / (_N_POINTS - 1)
            t = int(position)
            after, fraction = min(t + 1, len(frames) - 1), position - t
            pitch = (1 - fraction) * frames[t, _PITCH] + fraction * frames[after, _PITCH]
            level = (1 - fraction) * frames[t, _LEVEL] + fraction * frames[after, _LEVEL]
            features[region, point] = math.asinh((pitch - mean_pitch) / 3)
            features[region, _N_POINTS + point] = level / peak_level
        statistics = (
            math.log(time_variance),
            math.log(1 + mean_width),
            math.log(1 + math.sqrt(pitch_variance)),
            math.log(1 + math.sqrt(residual_variance)),
            math.log(1 + mean_pitch),
            math.log(len(frames)),
            math.log(total_level),
            math.log(0.1 + mean_step),
            math.asinh(3 * covariance / time_variance),
            math.asinh(curvature / time_variance),
            pitch_direction,
            level_variation,
            ridge_direction,
            jump_fraction,
            constant_fraction,
            math.log(peak_power),
        )
        for i in range(len(statistics)):
            features[region, 2 * _N_POINTS + i] = statistics[i]
