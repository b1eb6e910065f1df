"""Syllable measures that can be read from a spectrogram, in hertz and milliseconds."""

from typing import NamedTuple

import numpy as np

from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables

MAX_PHRASE_GAP_MS = 1000
RISE, FALL = "rise from start to end", "fall from start to end"
_MAX_NEIGHBOUR_OFFSET = 12


class Measure(NamedTuple):
    name: str
    unit: str


MEASURES = (
    Measure("lowest frequency", "Hz"),
    Measure("highest frequency", "Hz"),
    Measure("centre frequency", "Hz"),
    Measure("starting frequency", "Hz"),
    Measure("ending frequency", "Hz"),
    Measure(RISE, "Hz"),
    Measure("bandwidth", "Hz"),
    Measure("thickness of the trace", "Hz"),
    Measure("length", "ms"),
    Measure("nearest gap in its phrase", "ms"),
    Measure("longest syllable of its phrase", "ms"),
    Measure("total sound in its phrase", "ms"),
    Measure("usual lowest frequency of its phrase", "Hz"),
)


def compute_measures(syllables: Syllables) -> np.ndarray:
    """Return float32 (syllables, MEASURES) for one recording's syllables, in order of start."""
    masks, low_hz, high_hz = syllables.masks(), syllables.low_hz, syllables.high_hz
    bandwidth_hz, quarter_cells = high_hz - low_hz, OUTLINE_CELLS // 4

    def compute_centroid_hz(mask_slices: np.ndarray) -> np.ndarray:
        profile = mask_slices.sum(axis=1) + 1e-6
        cell_centres = (np.arange(OUTLINE_CELLS) + 0.5) / OUTLINE_CELLS
        return low_hz + bandwidth_hz * (profile @ cell_centres) / profile.sum(axis=1)

    start_hz = compute_centroid_hz(masks[:, :quarter_cells])
    end_hz = compute_centroid_hz(masks[:, -quarter_cells:])
    durations_ms = 1000 * (syllables.end_s - syllables.start_s)
    columns = [
        low_hz,
        high_hz,
        compute_centroid_hz(masks),
        start_hz,
        end_hz,
        end_hz - start_hz,
        bandwidth_hz,
        bandwidth_hz * masks.mean(axis=(1, 2)),
        durations_ms,
        *_compute_phrase_measures(syllables, durations_ms),
    ]
    return np.column_stack(columns).astype(np.float32)


def _compute_phrase_measures(
    syllables: Syllables, durations_ms: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the last four MEASURES.

    A syllable's phrase is itself and the syllables within MAX_PHRASE_GAP_MS whose bands overlap
    its own.
    """
    offsets = np.arange(-_MAX_NEIGHBOUR_OFFSET, _MAX_NEIGHBOUR_OFFSET + 1)
    neighbours = np.arange(len(syllables))[:, None] + offsets
    is_valid = (neighbours >= 0) & (neighbours < len(syllables))
    neighbours = np.where(is_valid, neighbours, 0)
    start_s, end_s = syllables.start_s, syllables.end_s
    low_hz, high_hz = syllables.low_hz, syllables.high_hz
    gaps_ms = 1000 * np.maximum(
        start_s[neighbours] - end_s[:, None], start_s[:, None] - end_s[neighbours]
    )
    overlaps = (low_hz[neighbours] < high_hz[:, None]) & (low_hz[:, None] < high_hz[neighbours])
    in_phrase = is_valid & overlaps & (gaps_ms < MAX_PHRASE_GAP_MS)
    phrase_gaps_ms = np.where(in_phrase & (offsets != 0), gaps_ms.clip(0), MAX_PHRASE_GAP_MS)
    phrase_durations_ms = durations_ms[neighbours] * in_phrase
    total_ms = phrase_durations_ms.sum(axis=1)
    mean_low_hz = (phrase_durations_ms * low_hz[neighbours]).sum(axis=1) / total_ms.clip(1e-6)
    return phrase_gaps_ms.min(axis=1), phrase_durations_ms.max(axis=1), total_ms, mean_low_hz
