"""Reading and writing Audacity label tracks.

A track has no column for a checksum, and Audacity omits frequencies when it saves one. A predicted
label therefore carries its checksum in the microseconds of its start and end, which are unused.
"""

import math
import re
from dataclasses import replace
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.detection_export import DetectionRow, ExportSelection, OpenOutput
from birdmiml.formats.labels import FileLabel, compute_checksum
from birdmiml.formats.tables.numbers import parse_number
from birdmiml.formats.tables.text_files import read_text
from birdmiml.text import normalise_text

_FIRST_LABEL = re.compile(
    r'\s*"?\d+([.,]\d+)?"?\t"?\d+([.,]\d+)?"?\t"?[^\d\s]|\s*\d+[.,]\d{6}\s+\d'
)
_MAX_MARK_US = 99


def matches_label_file(path: Path, head: str) -> bool:
    return path.suffix.lower() == ".txt" and bool(_FIRST_LABEL.match(head))


def read_annotations(path: Path, encoding: str | None = None) -> list[FileLabel]:
    """Read one annotation for each label. `species` is the label text and `file` is empty.

    Raises:
        UserError: If a line is neither a label nor a frequency range.
    """
    if ".birdnet." in path.name.lower():
        raise UserError(f"{path} contains BirdNET's predictions; use its CSV or Raven tables")
    annotations: list[FileLabel] = []
    for line_number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        cells = line.strip().split("\t" if "\t" in line else None, 2)
        first, second, third = [
            normalise_text(cell).strip('"') for cell in (*cells, "", "", "")[:3]
        ]
        try:
            if first == "\\" and annotations:
                # Audacity writes -1 for an unset frequency limit.
                low_hz, high_hz = max(_parse_value(second), 0), _parse_value(third)
                high_hz = high_hz if high_hz > low_hz else math.inf
                annotations[-1] = replace(annotations[-1], low_hz=low_hz, high_hz=high_hz)
            elif first:
                start_s, end_s = _parse_value(first), _parse_value(second)
                if end_s < start_s:
                    raise ValueError(f"the end {end_s:g} s is before the start {start_s:g} s")
                annotations.append(_parse_label(start_s, end_s, third))
        except ValueError as error:
            raise UserError(
                f"{path} line {line_number}: {error}; expected an Audacity label: "
                "start, end and text, separated by tabs"
            ) from error
    return annotations


def write_detections(open_output: OpenOutput, selection: ExportSelection) -> None:
    """Write one label track, with frequency ranges, for each recording."""
    for recording, stem in selection.iter_output_stems():
        with open_output(f"{stem}.txt") as path, path.open("w", encoding="utf-8") as stream:
            stream.writelines(map(format_label, map(_mark_row, selection.iter_rows(recording))))


def format_label(row: DetectionRow) -> str:
    """Return the two lines of one label."""
    times = f"{row.start_s:.6f}\t{row.end_s:.6f}"
    return f"{times}\t{row.label}\n\\\t{row.low_hz:.6f}\t{row.high_hz:.6f}\n"


def _compute_marks_us(label: str, start_s: float, end_s: float) -> tuple[int, int]:
    """Return the microseconds of the start and end that mark `label` as a prediction."""
    checksum = compute_checksum(label.strip('"'), start_s, end_s)
    return checksum % _MAX_MARK_US + 1, checksum // _MAX_MARK_US % _MAX_MARK_US + 1


def _mark_row(row: DetectionRow) -> DetectionRow:
    if row.is_verified:
        return row
    start_us, end_us = _compute_marks_us(row.label, row.start_s, row.end_s)
    return row._replace(start_s=row.start_s + start_us / 1e6, end_s=row.end_s + end_us / 1e6)


def _parse_label(start_s: float, end_s: float, text: str) -> FileLabel:
    """Parse one label. A final `!` verifies a prediction, since any change to `text` does."""
    marks_us = round(start_s * 1e6) % 1000, round(end_s * 1e6) % 1000
    is_prediction = marks_us == _compute_marks_us(text, start_s, end_s)
    return FileLabel(
        "",
        start_s,
        end_s,
        0.0,
        math.inf,
        text.rstrip("! "),
        is_prediction=is_prediction,
        has_checksum=is_prediction,
    )


def _parse_value(cell: str) -> float:
    """Parse a number. Audacity writes no thousands separator, so a comma is a decimal comma."""
    return parse_number(cell, "," if "," in cell else ".")
