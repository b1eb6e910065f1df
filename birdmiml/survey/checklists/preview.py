"""Showing how the columns of a checklist are understood, even if it cannot be read."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from birdmiml.errors import UserError
from birdmiml.formats import generic_checklist
from birdmiml.formats.checklist.columns import NAME_ROLES, ROLES, SPECIES_COLUMN_ROLE
from birdmiml.formats.checklist.entries import TableContext
from birdmiml.formats.checklist.presence_matrix import find_species_columns
from birdmiml.formats.checklist.qualifiers import infer_cue_columns
from birdmiml.survey.checklists.sheets import identify_sheet, read_sheets
from birdmiml.survey.reading import DEFAULT_READING_OPTIONS, ReadingOptions

_PREVIEW_ROW_COUNT = 5


class TablePreview(NamedTuple):
    """One sheet. `roles` has a key of `columns.ROLES`, or "", for each of `headings`."""

    name: str
    headings: list[str]
    roles: list[str]
    rows: list[list[str]]
    format_name: str


def preview_checklist(
    path: Path, options: ReadingOptions = DEFAULT_READING_OPTIONS
) -> list[TablePreview]:
    """Return the column roles and first rows of each sheet in `path`.

    Raises:
        UserError: If the file is not a readable table. An ambiguous column is not an error.
    """
    previews = []
    for raw_table in read_sheets(path, options):
        table, table_format = identify_sheet(raw_table) or (raw_table, generic_checklist)
        species_columns = []
        if table_format.ROLES is ROLES:
            context = TableContext(path, (), lambda _: None)
            table = table_format.convert_table(table, context)
            if table.columns.keys().isdisjoint(NAME_ROLES):
                with suppress(UserError):
                    species_columns = find_species_columns(table, context)
            else:
                table = infer_cue_columns(table)
        roles = dict.fromkeys(species_columns, SPECIES_COLUMN_ROLE)
        roles |= {column: role for role in ROLES for column in table.columns.get(role, ())}
        columns = range(len(table.header.cells))
        previews.append(
            TablePreview(
                table.name,
                table.header.cells,
                [roles.get(column, "") for column in columns],
                [[row[column] for column in columns] for row in table.rows[:_PREVIEW_ROW_COUNT]],
                table_format.NAME,
            )
        )
    return previews
