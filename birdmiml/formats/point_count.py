"""Reading point-count sheets, which time each detection within its count."""

import re
from dataclasses import replace

from birdmiml.formats.checklist import columns
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.tables.datetimes import has_date, parse_time_unit
from birdmiml.formats.tables.table import Row, Table
from birdmiml.text import normalise_key

NAME = "point count"
ROLES = columns.ROLES
DIALECT = ChecklistDialect()

_INTERVAL = re.compile(r"\d+ ?(?:(?:-|to) ?(\d+) ?)+(?:m|mins?|minutes?)?")
_TIME_OF_DAY = re.compile(r"\d\d?[:.h]\d\d.*|[012]\d{3}")


def matches_format(table: Table) -> bool:
    """Return whether `table` refers to audio by site and clock time, and not by file."""
    return "file" not in table.columns and not table.columns.keys().isdisjoint(("start", "time"))


def convert_table(table: Table, context: TableContext) -> Table:
    """Keep the start and duration of each count, and drop the times of single detections."""
    start_cell = next(filter(None, table.get_role_cells("start")), "")
    has_unit = parse_time_unit(table.get_cell(table.header, "start"))
    if not has_unit and (_TIME_OF_DAY.fullmatch(start_cell) or has_date(start_cell)):
        for column in table.columns.get("time", ()):
            table = table.set_role(column, "other")
    last_minute = 0
    for column in [*table.columns.get("duration", ()), *table.columns.get("interval", ())]:
        matches = (
            _INTERVAL.fullmatch(normalise_key(cell)) for cell in set(table.get_cells(column))
        )
        if end_minutes := [int(match[1]) for match in matches if match]:
            table = table.set_role(column, "interval")
            last_minute = max(last_minute, *end_minutes)
    if last_minute and table.columns.keys().isdisjoint(("duration", "end")):
        # A bird is entered in its first interval only, so a list covers the whole count.
        column = table.columns["interval"][0]
        rows = [
            Row(
                row.number,
                [
                    *map(row.__getitem__, range(column)),
                    f"{last_minute} min",
                    *row.cells[column + 1 :],
                ],
            )
            for row in table.rows
        ]
        table = replace(table, rows=rows, columns=table.columns | {"duration": [column]})
    return table
