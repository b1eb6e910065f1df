"""Checklists in a person's own layout. This is the format of a table that matches no other."""

from birdmiml.formats.checklist import columns
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.tables.table import Table

NAME = "checklist"
ROLES = columns.ROLES
DIALECT = ChecklistDialect()


def matches_format(table: Table) -> bool:
    return True


def convert_table(table: Table, context: TableContext) -> Table:
    return table
