"""The syllables to search for: those in a box of a stored recording, or of any audio file."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.vectors import compute_vectors
from birdmiml.errors import UserError
from birdmiml.storage.vectors import VectorStore
from birdmiml.survey.results import Results

MAX_QUERY_S = 600.0
_MIN_OVERLAP_FRACTION = 0.5
_NO_IDS = np.empty(0, int)


class Box(NamedTuple):
    """A time and frequency range of a recording; by default all of it."""

    start_s: float = 0.0
    end_s: float = math.inf
    low_hz: float = 0.0
    high_hz: float = math.inf


class Query(NamedTuple):
    """The `vectors` and (syllables, 4) `boxes` of syllables, and their `ids` if they are stored."""

    vectors: np.ndarray
    boxes: np.ndarray
    ids: np.ndarray = _NO_IDS


def read_stored_query(results: Results, file: str, box: Box) -> Query:
    """Return the stored syllables of `file` in `box`. No audio is read.

    Raises:
        UserError: if `box` is too long or has no syllable, or if `file` has no vectors.
    """
    store, recording = VectorStore(results.database), results.get_recording(file)
    if recording is None or (recording.n_syllables and not store.has_vectors(file)):
        raise UserError(f"{file} is not in the search index of {results.directory}")
    _check_duration(file, box, recording.duration_s)
    ids, boxes = store.read_boxes(file, box.start_s - WINDOW_S, box.end_s)
    rows = _select_rows(file, boxes, box)
    return Query(store.read_vectors(ids[rows]), boxes[rows], ids[rows])


def analyse_clip_query(path: Path, box: Box, front_end: FrontEndConfig) -> Query:
    """Segment the audio file at `path`, and return its syllables in `box`.

    Raises:
        UserError: if the file is unreadable, or if `box` is too long or has no syllable.
    """
    # These import numba, which a stored query does not need.
    from birdmiml.audio.analysis import analyse_audio
    from birdmiml.audio.source import AudioSource, UnreadableAudioError
    from birdmiml.audio.windows import count_windows
    from birdmiml.similarity.padding import MIN_UNPADDED_S, analyse_padded_clip

    try:
        with AudioSource(path) as source:
            _check_duration(str(path), box, source.duration_s)
            if source.duration_s < MIN_UNPADDED_S:
                syllables = analyse_padded_clip(source, front_end)
            else:
                first_window = int(max(box.start_s - front_end.max_syllable_s, 0) // WINDOW_S)
                windows = range(first_window, count_windows(min(box.end_s, source.duration_s)))
                syllables = analyse_audio(path, front_end, windows=windows).syllables
    except UnreadableAudioError as error:
        raise UserError(f"--like {path} cannot be read: {error}") from error
    boxes = stack_boxes(syllables)
    rows = _select_rows(str(path), boxes, box)
    return Query(compute_vectors(syllables.features[rows]), boxes[rows])


def stack_boxes(syllables: Syllables) -> np.ndarray:
    """Return (syllables, 4) columns in the order of `Box`."""
    return np.column_stack(
        [syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz]
    ).astype(float)


def _check_duration(file: str, box: Box, duration_s: float) -> None:
    if box.start_s >= duration_s:
        raise UserError(f"--start {box.start_s:g}: {file} is only {duration_s:g} s long")
    if min(box.end_s, duration_s) - box.start_s > MAX_QUERY_S:
        raise UserError(
            f"the query from {file} is longer than {MAX_QUERY_S:g} s. Select a song with --start "
            "and --end"
        )


def _select_rows(file: str, boxes: np.ndarray, box: Box) -> np.ndarray:
    """Return the rows of `boxes` that lie mostly in `box`, or else those that overlap it."""
    lower, upper = boxes[:, ::2], boxes[:, 1::2]
    overlaps = np.minimum(upper, box[1::2]) - np.maximum(lower, box[::2])
    for min_overlaps in _MIN_OVERLAP_FRACTION * (upper - lower), 0:
        if len(rows := np.flatnonzero((overlaps > min_overlaps).all(axis=1))):
            return rows
    raise UserError(
        f"no syllable was found in {'' if box == Box() else 'that part of '}{file}. Choose a "
        "louder song, with half a second of background on each side"
    )
