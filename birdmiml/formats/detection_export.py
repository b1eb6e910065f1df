"""The input shared by all detection writers. Rows are streamed, so memory use is constant."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from birdmiml.domain.detections import Detections
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.text import normalise_text

# Takes a file name relative to the export directory and yields the path to write it to.
OpenOutput = Callable[[str], AbstractContextManager[Path]]


class DetectionRow(NamedTuple):
    """One syllable, rounded as in syllables.csv. `score` is None if it has no species."""

    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    label: str
    score: float | None
    is_verified: bool


@dataclass(frozen=True)
class ExportSelection:
    """The recordings and detections to export.

    Attributes:
        get_detections: Returns a recording's detections in batches, in time order.
        channel: The one-based audio channel that was analysed.
    """

    recordings: Sequence[StoredRecording]
    get_detections: Callable[[StoredRecording], Iterable[Detections]]
    audio_directory: Path
    channel: int

    def iter_rows(self, recording: StoredRecording) -> Iterator[DetectionRow]:
        """Yield one row for each selected syllable of `recording`."""
        for detections in self.get_detections(recording):
            yield from iter_detection_rows(detections)

    def iter_output_stems(self) -> Iterator[tuple[StoredRecording, str]]:
        """Yield each recording and its relative path, without the suffix if that stays unique."""
        stems = [
            PurePosixPath(recording.file).with_suffix("").as_posix()
            for recording in self.recordings
        ]
        stem_counts = Counter(stem.casefold() for stem in stems)
        for recording, stem in zip(self.recordings, stems, strict=True):
            yield recording, stem if stem_counts[stem.casefold()] == 1 else recording.file


def iter_detection_rows(detections: Detections) -> Iterator[DetectionRow]:
    """Yield one row for each syllable of `detections`."""
    syllables, scores = detections.syllables, detections.scores.round(3).tolist()
    columns = (
        [round(time_s, 3) for time_s in syllables.start_s.tolist()],
        [round(time_s, 3) for time_s in syllables.end_s.tolist()],
        syllables.low_hz.round().tolist(),
        syllables.high_hz.round().tolist(),
        map(normalise_text, detections.labels),
        [None if math.isnan(score) else score for score in scores],
        detections.verified.tolist(),
    )
    return map(DetectionRow._make, zip(*columns, strict=True))
