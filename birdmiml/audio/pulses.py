"""Detection of sustained songs, such as a nightjar's churr, which resemble stationary background.

Such a song is a deep, regular pulse train. Hum and engines are unmodulated or have no spectral
peak, and a chorus of insects is asynchronous, so its modulation is shallow.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import multiply_into
from birdmiml.simd.matrices import copy_aligned, pad_to_vectors

_SEGMENT_S = 0.85
# Slower pulses are separated by enough background to be segmented individually.
_MIN_PULSE_RATE_HZ = 13.0
_FIRST_RATE = round(_MIN_PULSE_RATE_HZ * _SEGMENT_S) - 1
_MIN_PERIODIC_FRACTION = 0.6
_MIN_PEAK_HZ, _MAX_PEAK_HZ = 1000.0, 8000.0
_MIN_PROMINENCE, _CORE_RATIO, _VALLEY_RATIO = 4.0, 0.25, 6.0  # Power ratios.
_PEAK_SPACING_HZ, _MAX_SKIRT_HZ = 375.0, 3000.0


class _SpectralPeak(NamedTuple):
    """A peak's bins between its valleys, its bins within 6 dB, and the higher valley's power."""

    skirt: slice
    core: slice
    base_power: float


def is_pulse_train(
    power: np.ndarray, frames: np.ndarray, bins: slice, front_end: FrontEndConfig
) -> bool:
    """Return whether `bins` of `power` are deeply and periodically modulated during `frames`."""
    length = front_end.count_frames(_SEGMENT_S)
    n_segments = len(frames) // length
    if front_end.min_pulse_depth is None or not n_segments:
        return False
    basis, line_weights = _build_modulation_basis(length), _build_line_weights(length)
    envelopes, components, lines = (
        np.empty((n_segments, width), np.float32) for width in (length, *line_weights.shape)
    )
    _sum_log_magnitudes(power, frames, bins.start, bins.stop, envelopes)
    min_variance = front_end.min_pulse_depth**2
    n_pulsed = _count_pulsed(envelopes, basis, line_weights, min_variance, components, lines)
    return 2 * n_pulsed >= n_segments


@cache
def _build_modulation_basis(length: int) -> np.ndarray:
    """Return the centred, tapered cosines and sines whose squares sum to a segment's variance."""
    taper = np.hanning(length)[:, None]
    phases = (
        2 * np.pi * np.outer(np.arange(length), np.arange(_FIRST_RATE, length // 2 + 1)) / length
    )
    basis = np.hstack([np.cos(phases), np.sin(phases)]) * taper
    scale = np.sqrt(2 / (length * (taper**2).sum()))
    return copy_aligned(pad_to_vectors(scale * (basis - basis.mean(axis=0))))


@cache
def _build_line_weights(length: int) -> np.ndarray:
    """Return weights that sum all rates in the first column, and then each rate's spectral line.

    A line includes its second harmonic, which is strong in a reel of paired pulses.
    """
    rates = np.arange(_FIRST_RATE, length // 2 + 1)[:, None]
    centres = rates[1:-1].T
    harmonics = (abs(rates - 2 * centres) <= 1) & (2 * centres < rates[-1])
    weights = np.hstack([np.ones_like(rates), (abs(rates - centres) <= 1) | harmonics])
    return copy_aligned(pad_to_vectors(pad_to_vectors(np.vstack([weights, weights])), axis=0))


@kernel
def _sum_log_magnitudes(
    power: np.ndarray, frames: np.ndarray, low: int, high: int, envelopes: np.ndarray
) -> None:
    n_segments, length = envelopes.shape
    for segment in range(n_segments):
        for t in range(length):
            total, frame = np.float32(1e-12), np.uint64(frames[segment * length + t])
            for bin_ in range(np.uint64(low), np.uint64(high)):
                total += np.sqrt(power[frame, bin_])
            envelopes[segment, t] = np.log(total)


@kernel
def _count_pulsed(
    envelopes: np.ndarray,
    basis: np.ndarray,
    line_weights: np.ndarray,
    min_variance: float,
    components: np.ndarray,
    lines: np.ndarray,
) -> int:
    """Count the `envelopes` in which one spectral line has most of the variance, and enough."""
    multiply_into(envelopes, basis, components)
    for segment in range(len(envelopes)):
        for i in range(components.shape[1]):
            components[segment, i] *= components[segment, i]
    multiply_into(components, line_weights, lines)
    n_pulsed = 0
    for segment in range(len(envelopes)):
        threshold = max(min_variance, _MIN_PERIODIC_FRACTION * lines[segment, 0])
        is_pulsed = False
        for i in range(1, lines.shape[1]):
            is_pulsed |= lines[segment, i] >= threshold
        n_pulsed += is_pulsed
    return n_pulsed


def remove_pulse_trains(floor: np.ndarray, power: np.ndarray, front_end: FrontEndConfig) -> None:
    """Flatten, in place, the peaks of the noise `floor` at which `power` is a pulse train."""
    for peak in _find_spectral_peaks(floor, front_end):
        if is_pulse_train(power, np.arange(len(power)), peak.core, front_end):
            floor[peak.skirt] = np.minimum(floor[peak.skirt], peak.base_power)


def _find_spectral_peaks(floor: np.ndarray, front_end: FrontEndConfig) -> Iterator[_SpectralPeak]:
    smoothed = np.convolve(floor, np.full(3, 1 / 3), "same")
    spacing, reach = front_end.count_bins(_PEAK_SPACING_HZ), front_end.count_bins(_MAX_SKIRT_HZ)
    first_bin = front_end.count_bins(front_end.min_frequency_hz)
    stop_bin = min(front_end.count_bins(_MAX_PEAK_HZ), len(floor) - spacing)
    bins = np.arange(front_end.count_bins(_MIN_PEAK_HZ), stop_bin)
    local_maxima = smoothed[bins + np.arange(-spacing, spacing + 1)[:, None]].max(axis=0)
    levels = smoothed.tolist()
    for peak in bins[smoothed[bins] == local_maxima].tolist():
        level = levels[peak]
        if level < _MIN_PROMINENCE * min(levels[max(peak - reach, first_bin) : peak]):
            continue
        low = peak - _find_valley(levels[peak : max(peak - reach, first_bin) : -1])
        high = peak + _find_valley(levels[peak : peak + reach])
        base_power = max(levels[low], levels[high])
        if level >= _MIN_PROMINENCE * base_power:
            core = [i for i in range(low, high + 1) if levels[i] >= _CORE_RATIO * level]
            yield _SpectralPeak(slice(low, high + 1), slice(core[0], core[-1] + 1), base_power)


def _find_valley(levels: list[float]) -> int:
    """Return the index of the minimum between the peak at `levels[0]` and the next peak."""
    valley = 0
    for index, level in enumerate(levels):
        if level < levels[valley]:
            valley = index
        elif level > min(_VALLEY_RATIO * levels[valley], levels[0]):
            break
    return valley
