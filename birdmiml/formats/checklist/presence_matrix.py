"""Reading checklists that have one column per species."""

import re
from collections import Counter
from collections.abc import Iterable

from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.domain.presence import PresenceState
from birdmiml.errors import UserError
from birdmiml.formats.checklist.columns import SPECIES_COLUMN_ROLE
from birdmiml.formats.checklist.detection_cues import (
    SEEN_PROBABILITY,
    find_seen_only,
    has_cue_word,
    is_cue,
    split_cue,
)
from birdmiml.formats.checklist.entries import ChecklistDialect, Entry, TableContext
from birdmiml.formats.checklist.name_cells import split_on_separators
from birdmiml.formats.checklist.presence_cells import parse_presence
from birdmiml.formats.checklist.qualifiers import read_qualifiers
from birdmiml.formats.tables.sheet_scan import format_cell_name
from birdmiml.formats.tables.table import Table
from birdmiml.text import format_truncated_list, normalise_key

_COUNT_ABOVE_ONE = re.compile(r"[2-9]|[1-9]\d+")
# A unit, a scale or a question mark shows that a heading is a measurement.
_MEASUREMENT = re.compile(
    r".*(%|°|[(\[](m/s|km/h|[ckm]?m|min|[hs]|[cf]|\d+ ?- ?\d+|y/n|yes/no|0/1|1/0)[)\]]).*"
)


def read_presence_matrix(
    table: Table, context: TableContext, dialect: ChecklistDialect
) -> list[Entry]:
    """Read one entry per surveyed row. Raises UserError if a cell is invalid or ambiguous."""
    species_columns = find_species_columns(table, context)
    _check_unheaded_columns(table, species_columns)
    cells = {cell for column in species_columns for cell in table.get_cells(column)}
    seen_cells = find_seen_only({cell for cell in cells if cell != "-" and is_cue(cell)}) or set()
    states = {cell: _parse_cell(cell) for cell in cells}
    for column in species_columns:
        for cell in dict.fromkeys(table.get_cells(column)):
            if states[cell] is None:
                raise table.make_cell_error(column, cell, "is not 1, x, a count or ?")
    headings = {column: split_cue(table.header[column]) for column in species_columns}
    entries = []
    for row, qualifier in zip(table.rows, read_qualifiers(table, dialect), strict=True):
        names, seen, has_unknown_state = [], [], False
        for column, (name, is_seen) in headings.items():
            if states[cell := row[column]] is PresenceState.NOT_KNOWN:
                has_unknown_state = True
            elif states[cell] is PresenceState.PRESENT:
                if is_seen or cell in seen_cells:
                    seen.append((name, SEEN_PROBABILITY))
                else:
                    names.append(name)
        for column in table.columns.get("others", ()):
            names += filter(None, split_on_separators(row[column].replace(",", ";")))
        if not qualifier.is_excluded and (names or not has_unknown_state):
            entry = Entry(row, tuple(names), not has_unknown_state, tuple(seen))
            entries.append(qualifier.apply_to_entry(entry))
    return entries


def find_species_columns(table: Table, context: TableContext) -> list[int]:
    """Return the columns with no role whose heading and most of whose values suit a species.

    Raises:
        UserError: If there is none.
    """

    def format_headings(columns: Iterable[int]) -> str:
        return format_truncated_list(repr(table.header[column]) for column in columns)

    species_columns: list[int] = []
    skipped_columns: list[int] = []
    covariate_columns: list[int] = []
    for column in table.list_unassigned_columns():
        key = normalise_key(table.header[column])
        if key not in context.known_name_keys and (
            _MEASUREMENT.fullmatch(key)
            or classify_name(key) not in (NameKind.SPECIES, NameKind.UNIDENTIFIED)
        ):
            covariate_columns.append(column)
            continue
        cell_counts = Counter(filter(None, table.get_cells(column)))
        invalid_count = sum(
            count for cell, count in cell_counts.items() if _parse_cell(cell) is None
        )
        is_mostly_invalid = invalid_count > cell_counts.total() / 2
        (skipped_columns if is_mostly_invalid else species_columns).append(column)
    declared_columns = table.columns.get(SPECIES_COLUMN_ROLE, [])
    if not declared_columns and len(species_columns) <= min(len(skipped_columns), 1):
        headings = format_truncated_list(map(repr, table.header.cells), 8)
        raise UserError(
            f"{table.name} has no species column among {headings}; "
            "name one 'species', or give each species a column of 1, x or counts"
        )
    if covariate_columns:
        context.log_warning(f"skipped {format_headings(covariate_columns)}: not a species")
    if skipped_columns:
        context.log_warning(
            f"skipped {format_headings(skipped_columns)}: not a column of 1, x or counts"
        )
    suspect_columns = [
        column
        for column in species_columns
        if all(_COUNT_ABOVE_ONE.fullmatch(row[column]) for row in table.rows)
    ]
    if suspect_columns and len(table.rows) > 2:
        context.log_warning(
            f"read {format_headings(suspect_columns)} as species, with a count above 1 in every "
            "row; pass --column 'HEADING=other' for any column that is not a species"
        )
    return sorted(species_columns + declared_columns)


def _parse_cell(cell: str) -> PresenceState | None:
    state = parse_presence(cell)
    is_detection = state is None and is_cue(cell) and has_cue_word(cell)
    return PresenceState.PRESENT if is_detection else state


def _check_unheaded_columns(table: Table, species_columns: list[int]) -> None:
    """Reject values with no heading beside a species, which a merged heading leaves in a CSV."""
    for column in (column + 1 for column in species_columns if not table.header[column + 1]):
        for row in table.rows:
            if parse_presence(row[column]) is PresenceState.PRESENT and (
                parse_presence(row[column - 1]) is not PresenceState.PRESENT
            ):
                cell_name = format_cell_name(row.number - 1, column)
                raise table.make_error(row, f"cell {cell_name} has no heading; add its species")
