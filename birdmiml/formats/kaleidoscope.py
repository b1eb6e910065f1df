"""Reading Kaleidoscope's `cluster.csv`, `id.csv` and `meta.csv`. Only a manual ID is a label."""

import math
import re
from dataclasses import replace
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.labels import FileLabel
from birdmiml.formats.tables.numbers import parse_number_column
from birdmiml.formats.tables.reader import read_tables
from birdmiml.formats.tables.table import Table
from birdmiml.text import format_count

NAME = "Kaleidoscope"
ROLES = {
    "file": r"in file",
    "folder": r"folder",
    "start": r"offset",
    "duration": r"duration",
    "species": r"manual id",
}
DIALECT = ChecklistDialect()

_AUTOMATIC_HEADINGS = {"top1match", "top1 match", "auto id"}
_HEADER = re.compile(r"in.file.*manual.id|manual.id.*in.file", re.IGNORECASE)


def matches_format(table: Table) -> bool:
    headings = table.get_headings()
    return "in file" in headings and not headings.isdisjoint({"manual id", *_AUTOMATIC_HEADINGS})


def convert_table(table: Table, context: TableContext) -> Table:
    """Keep the rows that have a manual ID, each as the span of its signal."""
    converted = _select_labelled_rows(table)
    if skipped_count := len(table.rows) - len(converted.rows):
        context.log_warning(f"skipped {format_count(skipped_count, 'row')} with no MANUAL ID")
    return converted


def matches_label_file(path: Path, head: str) -> bool:
    return bool(_HEADER.search(head))


def read_annotations(path: Path, encoding: str | None = None) -> list[FileLabel]:
    """Read one label for each manual ID. Raises UserError for an invalid row."""
    table = _select_labelled_rows(read_tables(path, ROLES, encoding)[0])
    return [
        FileLabel(file, start_s, start_s + duration_s, 0.0, math.inf, name)
        for file, start_s, duration_s, name in zip(
            table.get_role_cells("file"),
            parse_number_column(table, "start", default=0.0),
            parse_number_column(table, "duration", default=math.inf),
            table.get_role_cells("species"),
            strict=True,
        )
        # A signal with several species does not say which syllable is which.
        if not re.search("[,;]", name)
    ]


def _select_labelled_rows(table: Table) -> Table:
    if "species" not in table.columns:
        raise UserError(f"{table.name} has no 'MANUAL ID' column; label its rows in Kaleidoscope")
    table = replace(table, rows=[row for row in table.rows if table.get_cell(row, "species")])
    files = [
        f"{directory}/{file}" if directory.strip(".") else file
        for directory, file in zip(*map(table.get_role_cells, ("folder", "file")), strict=True)
    ]
    return table.replace_columns(
        [
            ("file", "file", files),
            ("start", "OFFSET (s)", table.get_role_cells("start")),
            ("duration", "DURATION (s)", table.get_role_cells("duration")),
            *table.copy_columns("species"),
        ]
    )
