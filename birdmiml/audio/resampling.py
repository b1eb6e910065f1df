"""Sample rate conversion with soxr's filter, applied as a banded matrix product.

The filter is measured from soxr's impulse responses, so the two agree to rounding error.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr

from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import TILE_COLUMNS, TILE_ROWS, multiply_into
from birdmiml.simd.matrices import allocate_aligned, copy_aligned

_RADIUS_SAMPLES = 84  # At the lower rate. The taps beyond it are 100 dB below the largest.
_MAX_PERIOD_SAMPLES = 1024  # Rates with no short common period would need a large matrix.
_BLOCK_PERIODS = 8 * TILE_ROWS


class _PolyphaseFilter(NamedTuple):
    """The weights for one period, after which the input and output samples align again.

    Attributes:
        n_inputs: The input samples in a period.
        radius: The filter's half length, in input samples.
        starts: The first input of each group of outputs, from `radius` before the period.
        weights: (groups, taps, `TILE_COLUMNS`).
    """

    n_inputs: int
    radius: int
    starts: np.ndarray
    weights: np.ndarray


def resample_signal(samples: np.ndarray, source_rate_hz: int, target_rate_hz: int) -> np.ndarray:
    """Return `soxr.resample` of one channel of float32 `samples`."""
    if source_rate_hz == target_rate_hz:
        return samples
    if not (polyphase := _measure_filter(source_rate_hz, target_rate_hz)):
        return soxr.resample(samples, source_rate_hz, target_rate_hz)
    n_inputs, _, starts, weights = polyphase
    resampled = allocate_aligned(-(-len(samples) // n_inputs), len(starts) * TILE_COLUMNS)
    span = int(starts[-1]) + weights.shape[1]
    block = np.empty(_BLOCK_PERIODS * n_inputs + span, np.float32)
    periods = np.ndarray((_BLOCK_PERIODS, span), np.float32, block, strides=(4 * n_inputs, 4))
    _apply_filter(np.ascontiguousarray(samples), polyphase, block, periods, resampled)
    return resampled.ravel()[: int(len(samples) * target_rate_hz / source_rate_hz + 0.5)]


@cache
def _measure_filter(source_rate_hz: int, target_rate_hz: int) -> _PolyphaseFilter | None:
    n_outputs = math.lcm(target_rate_hz // math.gcd(source_rate_hz, target_rate_hz), TILE_COLUMNS)
    n_inputs = n_outputs * source_rate_hz // target_rate_hz
    # soxr is the faster at halving a rate, because it needs no polyphase stage for that.
    if n_inputs >= 2 * n_outputs or max(n_inputs, n_outputs) > _MAX_PERIOD_SAMPLES:
        return None
    radius = math.ceil(_RADIUS_SAMPLES * max(n_inputs / n_outputs, 1))
    n_taps = math.ceil(TILE_COLUMNS * n_inputs / n_outputs) + 2 * radius
    # Impulse `i` is at phase `i` of a period, and too far from the others for responses to overlap.
    spacing_periods = -(-2 * n_taps // n_inputs) + 1
    impulse_periods = (np.arange(n_inputs) + 1) * spacing_periods
    impulses = np.zeros((impulse_periods[-1] + spacing_periods, n_inputs), np.float32)
    impulses[impulse_periods, np.arange(n_inputs)] = 1
    responses = soxr.resample(impulses.ravel(), source_rate_hz, target_rate_hz)
    outputs = np.arange(n_outputs).reshape(-1, 1, TILE_COLUMNS)
    starts = outputs[:, 0, 0] * n_inputs // n_outputs
    periods, phases = np.divmod(starts[:, None] + np.arange(n_taps) - radius, n_inputs)
    weights = responses[(impulse_periods[phases] - periods)[..., None] * n_outputs + outputs]
    return _PolyphaseFilter(n_inputs, radius, starts, copy_aligned(weights))


@kernel
def _apply_filter(
    samples: np.ndarray,
    polyphase: _PolyphaseFilter,
    block: np.ndarray,
    periods: np.ndarray,
    resampled: np.ndarray,
) -> None:
    """Fill `resampled` (periods, outputs). `periods` is a view of `block` with overlapping rows."""
    for first_period in range(0, len(resampled), _BLOCK_PERIODS):
        first_sample = first_period * polyphase.n_inputs - polyphase.radius
        for i in range(len(block)):
            block[i] = 0
        for i in range(max(-first_sample, 0), min(len(block), len(samples) - first_sample)):
            block[np.uint64(i)] = samples[np.uint64(first_sample + i)]
        rows = resampled[first_period : first_period + _BLOCK_PERIODS]
        for group in range(len(polyphase.starts)):
            start, weights = polyphase.starts[group], polyphase.weights[group]
            multiply_into(
                periods[:, start : start + len(weights)],
                weights,
                rows[:, group * TILE_COLUMNS : (group + 1) * TILE_COLUMNS],
            )
