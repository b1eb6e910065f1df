"""Reading BirdCLEF's soundscape labels: one row for each 5 s window."""

from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.tables.numbers import parse_number_column
from birdmiml.formats.tables.table import Table

NAME = "BirdCLEF"
ROLES = {"file": r"row id", "end": r"seconds", "species": r"birds"}
DIALECT = ChecklistDialect()

_WINDOW_S = 5.0


def matches_format(table: Table) -> bool:
    return {"row id", "birds"} <= table.get_headings() and "file" not in table.columns


def convert_table(table: Table, context: TableContext) -> Table:
    """Split `row_id` into the prefix of a file name and the end of the window."""
    parts = [cell.rpartition("_") for cell in table.get_role_cells("file")]
    table = table.replace_columns(
        [
            ("file", "file", [f"{prefix}_*" for prefix, _, _ in parts]),
            ("end", "row_id (s)", [end for _, _, end in parts]),
            (
                "species",
                "birds",
                [";".join(cell.split()) for cell in table.get_role_cells("species")],
            ),
        ]
    )
    starts = [str(max(end_s - _WINDOW_S, 0)) for end_s in parse_number_column(table, "end")]
    return table.replace_columns(
        [*table.copy_columns("file", "end", "species"), ("start", "start (s)", starts)]
    )
