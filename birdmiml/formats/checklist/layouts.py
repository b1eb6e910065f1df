"""Extracting entries from checklist rows, given as name cells or as one column per species."""

from dataclasses import replace

from birdmiml.formats.checklist.columns import NAME_ROLES
from birdmiml.formats.checklist.entries import ChecklistDialect, Entry, TableContext
from birdmiml.formats.checklist.name_cells import read_name_cells
from birdmiml.formats.checklist.presence_cells import parse_presence
from birdmiml.formats.checklist.presence_matrix import read_presence_matrix
from birdmiml.formats.tables.table import Table


def read_entries(table: Table, context: TableContext, dialect: ChecklistDialect) -> list[Entry]:
    """Detect the layout of a normalised `table`, and read one entry per surveyed row.

    Raises:
        UserError: If the table has no species column, or a cell is invalid or ambiguous.
    """
    name_columns = [column for role in NAME_ROLES for column in table.columns.get(role, ())]
    cells = {cell for column in name_columns for cell in table.get_cells(column)} - {""}
    if len(name_columns) > 1 and cells and None not in map(parse_presence, cells):
        # Headings such as "Sp1" and "Sp2" above presence values are species names.
        columns = {role: item for role, item in table.columns.items() if role not in NAME_ROLES}
        return read_presence_matrix(replace(table, columns=columns), context, dialect)
    # In a presence matrix, a numeric column headed "species" is the row total.
    is_numeric = cells and all(map(str.isdigit, cells))
    if name_columns and not (is_numeric and len(table.list_unassigned_columns()) > 1):
        return read_name_cells(table, context, dialect)
    return read_presence_matrix(table, context, dialect)
