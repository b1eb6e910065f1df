"""Reading and writing Raven selection tables."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.checklist.columns import ROLES
from birdmiml.formats.checklist.qualifiers import Answer, parse_answer
from birdmiml.formats.detection_export import DetectionRow, ExportSelection, OpenOutput
from birdmiml.formats.labels import CHECKSUM_HEADING, FileLabel, format_checksum
from birdmiml.formats.tables.numbers import parse_number
from birdmiml.formats.tables.reader import read_tables
from birdmiml.formats.tables.table import Row, Table, normalise_heading
from birdmiml.formats.tables.workbooks import is_workbook
from birdmiml.formats.tables.writer import write_csv

COMBINED_TABLE_NAME = "all.selections.txt"
TABLE_SUFFIX = ".Table.1.selections.txt"

_ROLES = {
    "selection": r"selection",
    "view": r"view",
    "start": r"begin time( s)?",
    "end": r"end time( s)?",
    "low": r"low freq(uency)?( k? ?hz)?",
    "high": r"high freq(uency)?( k? ?hz)?",
    "path": r"begin path",
    "file": r"begin file",
    "offset": r"file offset( s)?",
    "species": r"species( name)?",
    "name": r"common name",
    "annotation": r"annotations?|label",
    "code": r"species code|scientific name",
    "end file": r"end (file|path)",
    "score": r"score",
    "checksum": r"checksum",
    "verified": ROLES["verified"],
}
_NUMERIC_ROLES = ("start", "end", "low", "high", "offset")
_LABEL_ROLES = ("species", "name", "annotation", "code")
_HEADER = re.compile(r"begin[\W_]*time", re.IGNORECASE)
OUTPUT_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Annotation", "Score", "Verified"),
)


def matches_label_file(path: Path, head: str) -> bool:
    has_header = bool(_HEADER.search(head))
    if path.suffix.lower() == ".csv" and "selection" not in head.lower():
        has_header = False  # Probably a checklist.
    return has_header or ".selection" in path.name.lower() or is_workbook(path)


def read_annotations(path: Path, encoding: str | None = None) -> list[FileLabel]:
    """Read one annotation for each selection, sorted by file and start time.

    `species` and `file` are the unresolved cell values; `file` is empty if there is no such column.

    Raises:
        UserError: If a required column is missing or a row is invalid.
    """
    table = read_tables(path, _ROLES, encoding)[0]
    if not {"start", "end"} <= table.columns.keys():
        raise UserError(
            f"{path} is not a Raven table: expected the columns 'Begin Time (s)' and 'End Time (s)'"
        )
    if table.rows and table.columns.keys().isdisjoint(_LABEL_ROLES):
        raise UserError(f"{path} has no labels; name their column 'Species' or 'Annotation'")

    _convert_decimal_commas(table)
    # A selection has one row per view. Only the spectrogram row has frequency limits.
    rows = sorted(table.rows, key=lambda row: "waveform" in table.get_cell(row, "view").lower())
    by_selection: dict[object, FileLabel] = {}
    for row in rows:
        if not (table.get_cell(row, "start") or table.get_cell(row, "end")):
            continue
        try:
            annotation = _parse_annotation(table, row)
        except ValueError as error:
            raise table.make_error(row, error) from error
        key = table.get_cell(row, "selection") or row.number, annotation.file, annotation.start_s
        first = by_selection.setdefault(key, annotation)
        if (
            first is not annotation
            and annotation.species
            and (not first.species or (first.is_prediction and not annotation.is_prediction))
        ):
            by_selection[key] = replace(annotation, low_hz=first.low_hz, high_hz=first.high_hz)
    annotations = by_selection.values()
    if "offset" not in table.columns and len({annotation.file for annotation in annotations}) > 1:
        raise UserError(f"{path} spans several files; add the measurement 'File Offset (s)'")
    return sorted(annotations, key=lambda annotation: (annotation.file, annotation.start_s))


def write_detections(open_output: OpenOutput, selection: ExportSelection) -> None:
    """Write one table for each recording, and a combined table named COMBINED_TABLE_NAME."""
    for recording, stem in selection.iter_output_stems():
        rows = (
            [*format_row(row, number, selection.channel), _format_row_checksum(row)]
            for number, row in enumerate(selection.iter_rows(recording), 1)
        )
        with open_output(stem + TABLE_SUFFIX) as path:
            write_csv(path, (*OUTPUT_COLUMNS, CHECKSUM_HEADING), rows, delimiter="\t")
    header = (*OUTPUT_COLUMNS, "Begin Path", "File Offset (s)", CHECKSUM_HEADING)
    with open_output(COMBINED_TABLE_NAME) as path:
        write_csv(path, header, _iter_combined_rows(selection), delimiter="\t")


def _convert_decimal_commas(table: Table) -> None:
    """Replace decimal commas in place, if a cell such as `2,36` (not `2,713`) identifies them."""
    columns = [column for role in _NUMERIC_ROLES for column in table.columns.get(role, ())]
    cells = [(row, column) for row in table.rows for column in columns if "," in row[column]]
    if any(re.fullmatch(r"\d+,(\d\d?|\d{4,})|0,\d+", row[column]) for row, column in cells):
        for row, column in cells:
            row.cells[column] = row[column].replace(".", "").replace(",", ".")


def _parse_annotation(table: Table, row: Row) -> FileLabel:
    start_s, end_s = (parse_number(table.get_cell(row, role)) for role in ("start", "end"))
    if not 0 <= start_s <= end_s:
        raise ValueError(
            f"invalid selection from {start_s:g} s to {end_s:g} s; expected 0 <= begin <= end"
        )
    if "offset" in table.columns:  # Begin and end are then relative to the first file's start.
        offset_s = parse_number(table.get_cell(row, "offset"))
        start_s, end_s = offset_s, round(offset_s + end_s - start_s, 9)
    low_hz = _parse_frequency_hz(table, row, "low")
    high_hz = _parse_frequency_hz(table, row, "high") or math.inf
    if not 0 <= low_hz <= high_hz:
        raise ValueError(
            f"invalid selection from {low_hz:g} Hz to {high_hz:g} Hz; expected 0 <= low <= high"
        )
    label_role = next(role for role in _LABEL_ROLES if role in table.columns)
    label, verified_cell = table.get_cell(row, label_role), table.get_cell(row, "verified")
    if (answer := parse_answer(verified_cell)) is None:
        raise ValueError(
            f"{verified_cell!r} under {table.get_cell(table.header, 'verified')!r} is not yes or no"
        )
    # An export gives every species a score, so a name with no score was typed by a person.
    is_unstated = answer is Answer.BLANK or (
        answer is Answer.NO and "score" in table.columns and not table.get_cell(row, "score")
    )
    checksum = format_checksum(label, start_s, end_s, low_hz, high_hz)
    is_unchanged = (
        label_role == "annotation" and table.get_cell(row, "checksum").lower() == checksum
    )
    return FileLabel(
        table.get_cell(row, "path") or table.get_cell(row, "file"),
        start_s,
        end_s,
        low_hz,
        high_hz,
        species=label,
        is_prediction=is_unchanged and answer is not Answer.YES,
        is_verified=None if is_unstated else answer is Answer.YES,
        has_checksum="checksum" in table.columns,
        end_file=table.get_cell(row, "end file"),
        is_sequence_time="offset" not in table.columns,
    )


def _format_row_checksum(row: DetectionRow) -> str:
    return format_checksum(row.label, row.start_s, row.end_s, row.low_hz, row.high_hz or math.inf)


def _parse_frequency_hz(table: Table, row: Row, role: str) -> float:
    heading = normalise_heading(table.get_cell(table.header, role))
    is_khz = heading.replace(" ", "").endswith("khz")
    return parse_number(table.get_cell(row, role) or "0") * (1000 if is_khz else 1)


def format_row(row: DetectionRow, number: int, channel: int, offset_s: float = 0) -> list[object]:
    """Return the values of OUTPUT_COLUMNS for selection `number`."""
    return [
        *(number, "Spectrogram 1", channel),
        *(round(offset_s + row.start_s, 6), round(offset_s + row.end_s, 6)),
        *(row.low_hz, row.high_hz, row.label, row.score, int(row.is_verified)),
    ]


def _iter_combined_rows(selection: ExportSelection) -> Iterator[list[object]]:
    """Yield all rows on one time axis. Raven concatenates only the files that have a row."""
    number, offset_s = 0, 0.0
    for recording in selection.recordings:
        audio_path, previous_number = str(selection.audio_directory / recording.file), number
        for number, row in enumerate(selection.iter_rows(recording), previous_number + 1):
            values = format_row(row, number, selection.channel, offset_s)
            yield [*values, audio_path, row.start_s, _format_row_checksum(row)]
        offset_s += recording.duration_s if number > previous_number else 0
