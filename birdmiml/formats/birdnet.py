"""Writing detections in BirdNET-Analyzer's formats."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pathvalidate import sanitize_filename

from birdmiml.formats.detection_export import DetectionRow, ExportSelection, OpenOutput
from birdmiml.formats.labels import CHECKSUM_HEADING, format_checksum
from birdmiml.formats.tables.writer import write_csv

# BirdNET-Analyzer's `segments` command finds a table by one of these names, the latter first.
COMBINED_CSV_NAME, COMBINED_RAVEN_NAME = "BirdNET_CombinedTable.csv", "BirdNET_SelectionTable.txt"

_REVIEW_COLUMNS = ("Verified", CHECKSUM_HEADING)
_CSV_COLUMNS = ("Start (s)", "End (s)", "Scientific name", "Common name", "Confidence", "File")
_RAVEN_COLUMNS = (
    *("Selection", "Begin Time (s)", "End Time (s)", "Scientific name", "Common Name"),
    *("Confidence", "Begin Path", *_REVIEW_COLUMNS, "File Offset (s)"),
)
_SEGMENT_S = 3.0


class _Segment(NamedTuple):
    start_s: float
    end_s: float
    scientific_name: str
    common_name: str
    confidence: float
    file: str
    verified: int

    def format_row(self) -> tuple[object, ...]:
        return *self, format_checksum(self.common_name, self.start_s, self.end_s)


def write_detections(open_output: OpenOutput, selection: ExportSelection) -> None:
    """Write one row per species and 3 s segment, with the maximum syllable score."""
    header = (*_CSV_COLUMNS, *_REVIEW_COLUMNS)
    with open_output("birdnet.csv") as path:
        write_csv(path, header, map(_Segment.format_row, _iter_segments(selection)))
    with open_output(COMBINED_CSV_NAME) as path:
        write_csv(path, header, _iter_analyzer_rows(selection))
    # `segments` splits a CSV line at every comma, so such a path needs the tab-separated table.
    if any("," in str(selection.audio_directory / item.file) for item in selection.recordings):
        rows = (
            (number, *row, row[0]) for number, row in enumerate(_iter_analyzer_rows(selection), 1)
        )
        with open_output(COMBINED_RAVEN_NAME) as path:
            write_csv(path, _RAVEN_COLUMNS, rows, delimiter="\t")


def _iter_segments(selection: ExportSelection) -> Iterator[_Segment]:
    for recording in selection.recordings:
        best_rows: dict[tuple[float, str], DetectionRow] = {}
        for row in selection.iter_rows(recording):
            if row.score is not None:
                key = (row.start_s + row.end_s) / 2 // _SEGMENT_S * _SEGMENT_S, row.label
                best_rows[key] = max(
                    best_rows.get(key, row), row, key=lambda item: (item.is_verified, item.score)
                )
        for (start_s, species), row in sorted(best_rows.items()):
            end_s = min(start_s + _SEGMENT_S, round(recording.duration_s, 3))
            yield _Segment(
                start_s,
                end_s,
                species,
                species,
                row.score or 0.0,
                recording.file,
                int(row.is_verified),
            )


def _iter_analyzer_rows(selection: ExportSelection) -> Iterator[tuple[object, ...]]:
    """Yield rows for `segments`, which opens `File` as written and makes a directory of a name."""
    names: dict[str, str] = {}
    for segment in _iter_segments(selection):
        if (species := segment.common_name) not in names:
            name = sanitize_filename(re.sub(r", ?", " ", species), replacement_text="_")
            names[species] = name if name.strip(".") else "_"
        path = str(selection.audio_directory.absolute() / segment.file)
        name = names[species]
        yield segment._replace(scientific_name=name, common_name=name, file=path).format_row()
