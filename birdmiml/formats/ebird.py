"""Reading eBird's "Download my data" table and the eBird Basic Dataset."""

from dataclasses import replace

from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.formats.checklist import columns
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.tables.table import Table
from birdmiml.text import format_count

NAME = "eBird"
# `Reviewed` and `Approved` concern eBird's rarity review, so they have no role here.
ROLES = {
    role: columns.ROLES[role]
    for role in (*columns.NAME_ROLES, "site", "date", "time", "duration", "count", "complete")
}
DIALECT = ChecklistDialect(split_on_commas=False, complete_by_default=False)

_SIGNATURES = {"submission id", "sampling event identifier"}
_LIFE_LIST_YEAR = "1900"


def matches_format(table: Table) -> bool:
    return not _SIGNATURES.isdisjoint(table.get_headings())


def convert_table(table: Table, context: TableContext) -> Table:
    """Drop life-list rows, which eBird dates 1900-01-01, and convert taxa to species."""
    rows = [row for row in table.rows if not _is_life_list_date(table.get_cell(row, "date"))]
    if skipped_count := len(table.rows) - len(rows):
        context.log_warning(f"skipped {format_count(skipped_count, 'life-list row')} with no date")
    name_columns = [column for role in columns.NAME_ROLES for column in table.columns.get(role, ())]
    for row in rows:
        for column in name_columns:
            if "(" in (taxon := row[column]):
                row.cells[column] = UNKNOWN if "(hybrid)" in taxon else taxon.partition(" (")[0]
    for column in table.list_unassigned_columns():
        table = table.set_role(column, "other")
    return replace(table, rows=rows)


def _is_life_list_date(cell: str) -> bool:
    return cell.startswith(f"{_LIFE_LIST_YEAR}-") or cell.endswith(_LIFE_LIST_YEAR)
