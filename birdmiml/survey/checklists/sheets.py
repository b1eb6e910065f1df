"""Selecting the sheets of a file that are checklists, and detecting their formats."""

from collections.abc import Sequence
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats import generic_checklist
from birdmiml.formats.checklist.columns import NAME_ROLES, ROLES
from birdmiml.formats.checklist.normalisation import drop_total_rows, normalise_checklist
from birdmiml.formats.registry import ChecklistFormat, detect_checklist_format
from birdmiml.formats.tables.reader import read_tables
from birdmiml.formats.tables.table import Table
from birdmiml.survey.reading import ReadingOptions
from birdmiml.text import format_truncated_list

# Together with `score`, one of these headings identifies a table that birdmiml wrote.
_RESULT_HEADINGS = {
    "listed",
    "n syllables",
    "verdict",
    "verified species",
    "model score",
    "annotation",
}

Sheet = tuple[Table, ChecklistFormat]


def read_sheets(path: Path, options: ReadingOptions) -> list[Table]:
    """Read the tables in `path` with the generic roles and those in `options.columns`."""
    for heading, role in (options.columns or {}).items():
        if role not in ROLES:
            raise UserError(
                f"--column {heading}={role}: the role must be one of {', '.join(ROLES)}"
            )
    return read_tables(path, ROLES, options.encoding, options.columns)


def identify_sheet(table: Table) -> Sheet | None:
    """Return `table` with the roles of its format, or None if it refers to no audio."""
    table_format: ChecklistFormat = detect_checklist_format(table)
    if table_format.ROLES is not generic_checklist.ROLES:
        return drop_total_rows(table).reassign_roles(table_format.ROLES), table_format
    normalised = normalise_checklist(table)
    return (normalised, detect_checklist_format(normalised)) if normalised else None


def select_sheets(tables: Sequence[Table], warning_messages: list[str]) -> list[Sheet]:
    """Return the `tables` that are checklists.

    Raises:
        UserError: If there is none, or one contains a model's predictions.
    """
    sheets = {table.name: sheet for table in tables if (sheet := identify_sheet(table))}
    if not sheets:
        header = tables[0].header
        raise tables[0].make_error(
            header,
            f"expected a header, found {format_truncated_list(map(repr, header.cells))}; "
            "a checklist needs the columns 'file' and 'species', or 'site', 'date', 'time', "
            "'duration (min)' and 'species'",
        )
    # If any sheet has files or times, a sheet with only sites is site metadata.
    for roles in (("file", "date", "start", "time"), NAME_ROLES):
        matching_sheets = {
            name: sheet for name, sheet in sheets.items() if sheet[0].columns.keys() & set(roles)
        }
        if not matching_sheets:
            break
        sheets = matching_sheets
    for table, _ in sheets.values():
        headings = table.get_headings()
        if "score" in headings and headings & _RESULT_HEADINGS:
            raise UserError(
                f"{table.name} contains birdmiml's predictions, which are not labels; to learn "
                "from verdicts pass --reviewed, and for an edited Raven table pass --labels"
            )
    if len(tables) > 1:
        message = f"read {format_truncated_list(sheets)}"
        if skipped_names := [table.name for table in tables if table.name not in sheets]:
            message += f" and skipped {format_truncated_list(skipped_names)}"
        warning_messages.append(message)
    return list(sheets.values())
