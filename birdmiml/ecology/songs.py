"""The one grouping of syllables into songs, shared by events, review, pictures and counts."""

import numpy as np

from birdmiml.domain.predictions import NO_LABEL

MAX_GAP_S = 1.0
MAX_GAP_OCTAVES = 0.5
MAX_SONG_S = 10.0
# The songs of an interval depend only on the syllables that start within this distance of it.
CONTEXT_S = 4 * MAX_SONG_S

_HASH_MULTIPLIER, _HASH_MODULUS = 40_503, 65_521


def group_songs(
    *,
    recording_key: np.ndarray,
    label: np.ndarray,
    start_s: np.ndarray,
    end_s: np.ndarray,
    low_hz: np.ndarray,
    high_hz: np.ndarray,
) -> np.ndarray:
    """Assign each syllable to a song.

    A song is a run of syllables with the same recording and label, and no gap above `MAX_GAP_S`.
    A run longer than `MAX_SONG_S` is split at its longest gaps. Unlabelled syllables may come from
    several sources, so they are also split at gaps above `MAX_GAP_OCTAVES` in centre frequency.
    Every argument has shape (n_syllables,), and the rows may be in any order.

    Args:
        recording_key: An integer that identifies the syllable's recording.
        label: The species or sound type index, or `NO_LABEL`.
        start_s: Start time in seconds from the start of the recording.
        end_s: End time in seconds.
        low_hz: Lowest frequency in hertz.
        high_hz: Highest frequency in hertz.

    Returns:
        Song indices, consecutive from 0, with shape (n_syllables,).
    """
    if not len(label):
        return np.zeros(0, int)
    # Integer milliseconds make equal gaps compare equal, whichever other rows are passed.
    start_ms, end_ms = (np.rint(times_s * 1000).astype(np.int64) for times_s in (start_s, end_s))
    songs = _split_by_time([recording_key, label], start_ms, end_ms)
    if not (is_unlabelled := label == NO_LABEL).any():
        return songs
    octave = np.where(is_unlabelled, np.log2(low_hz + high_hz + 1), 0)
    order = np.lexsort([octave, songs])
    is_boundary = (np.diff(songs[order]) != 0) | (np.diff(octave[order]) > MAX_GAP_OCTAVES)
    return _split_by_time([_number_runs(order, is_boundary)], start_ms, end_ms)


def _split_by_time(keys: list[np.ndarray], start_ms: np.ndarray, end_ms: np.ndarray) -> np.ndarray:
    """Return each row's run index. A run has equal `keys`, and obeys the gap and length limits."""
    order = np.lexsort([end_ms, start_ms, *keys])
    start_ms, end_ms = start_ms[order], end_ms[order]
    is_boundary = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    # The offsets restart the running maximum at each new key.
    offsets_ms = np.append(0, is_boundary.cumsum()) * (end_ms.max() + 1)
    latest_end_ms = np.maximum.accumulate(end_ms + offsets_ms) - offsets_ms
    gaps_ms = start_ms[1:] - latest_end_ms[:-1]
    is_boundary |= gaps_ms > MAX_GAP_S * 1000

    # A hash breaks ties; their order would split a regular series into single syllables.
    priorities = gaps_ms * _HASH_MODULUS + start_ms[1:] * _HASH_MULTIPLIER % _HASH_MODULUS
    first_rows = np.append(0, np.flatnonzero(is_boundary) + 1)
    last_rows = np.append(first_rows[1:], len(order)) - 1
    is_too_long = latest_end_ms[last_rows] - start_ms[first_rows] > MAX_SONG_S * 1000
    pending_runs = np.column_stack([first_rows, last_rows])[is_too_long].tolist()
    while pending_runs:
        first_row, last_row = pending_runs.pop()
        duration_ms = latest_end_ms[last_row] - start_ms[first_row]
        if first_row < last_row and duration_ms > MAX_SONG_S * 1000:
            split_row = first_row + int(priorities[first_row:last_row].argmax())
            is_boundary[split_row] = True
            pending_runs += [(first_row, split_row), (split_row + 1, last_row)]
    return _number_runs(order, is_boundary)


def _number_runs(order: np.ndarray, is_boundary: np.ndarray) -> np.ndarray:
    """Return each row's run index, given the boundaries between the rows sorted by `order`."""
    run_indices = np.zeros(len(order), int)
    run_indices[order[1:]] = is_boundary.cumsum()
    return run_indices
