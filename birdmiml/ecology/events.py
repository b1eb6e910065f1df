"""Events: the songs and calling bouts of a recording, with their final labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.syllables import Syllables
from birdmiml.columns import ColumnTable
from birdmiml.domain.detections import Detections
from birdmiml.domain.predictions import NO_LABEL, SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import Verdict
from birdmiml.ecology.songs import CONTEXT_S, group_songs
from birdmiml.survey.results import Results

_BATCH_DURATION_S = 1800


@dataclass(frozen=True)
class Events(ColumnTable):
    """Columns with one row per song of one recording, sorted by `start_s`.

    Attributes:
        start_s, end_s, low_hz, high_hz: the box that encloses the song's syllables.
        labels: the final label of its syllables: a species, a sound type or `unknown`.
        scores: the maximum score of its syllables; NaN for a label that is no species.
        n_verified: the number of its syllables whose label a reviewer assigned or confirmed.
    """

    start_s: np.ndarray
    end_s: np.ndarray
    low_hz: np.ndarray
    high_hz: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    n_syllables: np.ndarray
    n_verified: np.ndarray

    @property
    def has_species(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    @property
    def verified(self) -> np.ndarray:
        """Whether a reviewer verified at least one syllable of each song."""
        return self.n_verified > 0


def group_detections(detections: Detections) -> np.ndarray:
    """Return the song index of each of one recording's `detections`, by their final labels."""
    return _group_rows(_convert_to_events(detections))


def build_events(detections: Detections, *, include_unknown: bool = True) -> Events:
    """Merge the `detections` of one recording into one row for each song."""
    rows = _convert_to_events(detections)
    if not include_unknown:
        rows = rows[rows.labels != UNKNOWN]
    if not len(rows):
        return rows
    songs = _group_rows(rows)
    order = np.argsort(songs, kind="stable")
    syllable_counts = np.bincount(songs)
    first_rows = syllable_counts.cumsum() - syllable_counts
    events = Events(
        start_s=np.minimum.reduceat(rows.start_s[order], first_rows),
        end_s=np.maximum.reduceat(rows.end_s[order], first_rows),
        low_hz=np.minimum.reduceat(rows.low_hz[order], first_rows),
        high_hz=np.maximum.reduceat(rows.high_hz[order], first_rows),
        labels=rows.labels[order[first_rows]],
        scores=np.fmax.reduceat(rows.scores[order], first_rows),
        n_syllables=syllable_counts,
        n_verified=np.add.reduceat(rows.n_verified[order], first_rows),
    )
    return events[np.argsort(events.start_s, kind="stable")]


def _convert_to_events(detections: Detections) -> Events:
    """Represent each detection as an event of one syllable."""
    syllables = detections.syllables
    return Events(
        *(syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz),
        *(detections.labels, detections.scores),
        n_syllables=np.ones(len(detections.labels), int),
        n_verified=detections.verified.astype(int),
    )


def _group_rows(rows: Events) -> np.ndarray:
    labels = rows.labels.tolist()
    index_by_label = {label: index for index, label in enumerate(sorted(set(labels)))}
    index_by_label[UNKNOWN] = NO_LABEL
    return group_songs(
        recording_key=np.zeros(len(labels), int),
        label=np.array([index_by_label[label] for label in labels], int),
        start_s=rows.start_s,
        end_s=rows.end_s,
        low_hz=rows.low_hz,
        high_hz=rows.high_hz,
    )


def get_events(
    results: Results,
    file: str,
    start_s: float = 0.0,
    end_s: float = math.inf,
    verdicts: Sequence[Verdict] | None = None,
    *,
    include_unknown: bool = False,
) -> Events:
    """Return the whole songs of `file` that start in [`start_s`, `end_s`).

    Thresholds and `verdicts` are applied as in `Results.get_detections`. A song does not depend on
    the interval. To get all that overlap an interval, subtract `MAX_SONG_S` from `start_s`.
    """
    detections = results.get_detections(file, start_s - CONTEXT_S, end_s + CONTEXT_S, verdicts)
    events = build_events(detections, include_unknown=include_unknown)
    return events[slice(*np.searchsorted(events.start_s, [start_s, end_s]))]


def iter_events(
    results: Results,
    recording: StoredRecording,
    verdicts: Sequence[Verdict] | None = None,
    *,
    include_unknown: bool = False,
) -> Iterator[Events]:
    """Yield all events of `recording` in at least one batch, which bounds memory use."""
    for start_s in range(0, max(math.ceil(recording.duration_s), 1), _BATCH_DURATION_S):
        end_s = start_s + _BATCH_DURATION_S
        yield get_events(
            results, recording.file, start_s, end_s, verdicts, include_unknown=include_unknown
        )


def convert_to_detections(events: Events) -> Detections:
    """Represent each event as one detection with no outline, for the writers of boxes."""
    row_count = len(events)
    no_columns, no_texts = np.empty((row_count, 0), np.uint8), np.full(row_count, "", object)
    bounds = events.start_s, events.end_s, events.low_hz, events.high_hz
    return Detections(
        syllables=Syllables(*bounds, outlines=no_columns, features=no_columns),
        labels=events.labels,
        scores=events.scores,
        verified=events.verified,
        sources=no_texts,
        verdict_texts=np.where(events.verified, events.labels, no_texts),
        predictions=SyllablePredictions.from_sound_types(
            np.full(row_count, NO_LABEL), np.zeros(row_count)
        ),
    )


def get_event_windows(events: Events) -> np.ndarray:
    """Return the window index of each event's midpoint, whose page shows most of it."""
    return ((events.start_s + events.end_s) / 2 // WINDOW_S).astype(int)


def get_clock_time(recording: StoredRecording, offset_s: float) -> datetime | None:
    """Return the time at `offset_s`, or None if `recording` is undated or discontinuous."""
    if recording.start_time is None or not recording.continuous:
        return None
    return recording.start_time + timedelta(seconds=offset_s)
