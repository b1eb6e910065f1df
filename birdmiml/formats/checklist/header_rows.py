"""Combining a header of two rows, whose upper row has merged cells, into one row."""

import re
from collections import Counter
from dataclasses import replace

from birdmiml.formats.checklist.columns import KEY_ROLES, ROLES
from birdmiml.formats.checklist.detection_cues import find_seen_only, is_cue
from birdmiml.formats.checklist.presence_cells import parse_presence
from birdmiml.formats.tables.table import Row, Table, assign_roles
from birdmiml.text import normalise_key

# Subdivisions of one species: sexes, ages, distance bands and time intervals.
_SUBDIVISION = re.compile(
    r"[mf]|(fe)?males?|ad(ults?)?|juv(eniles?)?|count|total|near|far|[<>≤≥\d][\d<>+. -]*(m|min)?"
)


def combine_header_rows(table: Table) -> Table:
    """Return `table` with one header row, if the row above or below its header belongs to it."""
    if table.rows and _is_subheader(table, table.rows[0]):
        upper, lower, rows = table.header, table.rows[0], table.rows[1:]
    elif table.preceding_row and _is_group_header(table, table.preceding_row):
        upper, lower, rows = table.preceding_row, table.header, table.rows
    else:
        return table
    width = max(len(upper.cells), len(lower.cells))
    # A CSV file keeps a merged value only in the first of its cells.
    groups = [""]
    for column in range(width):
        groups.append(upper[column] or (groups[-1] if lower[column] else ""))
    groups = groups[1:]
    pairs = {(group, normalise_key(lower[column])) for column, group in enumerate(groups)}
    group_counts = Counter(key for _, key in pairs)
    seen_cells = find_seen_only(set(filter(is_cue, lower.cells))) or set()
    group_roles = assign_roles(groups, ROLES, table.role_overrides)
    titled_columns = {column for columns in group_roles.values() for column in columns}
    headings = []
    for column, group in enumerate(groups):
        cell, key = lower[column], normalise_key(lower[column])
        is_subdivision = group_counts[key] > 1 or is_cue(cell) or _SUBDIVISION.fullmatch(key)
        if cell and (not group or column in titled_columns or not is_subdivision):
            is_covariate = column in group_roles.get("other", ()) and not assign_roles(
                [cell], ROLES, {}
            )
            headings.append(group if is_covariate else cell)
        else:
            headings.append(f"{group} (seen)" if cell in seen_cells else group)
    combined = replace(table, header=Row(lower.number, headings), rows=rows, preceding_row=None)
    return combined.reassign_roles(ROLES)


def _is_subheader(table: Table, row: Row) -> bool:
    """Return whether `row` has no audio reference, and text below a merged heading."""
    header = table.header
    key_columns = [column for role in KEY_ROLES for column in table.columns.get(role, ())]
    if not key_columns or any(row[column] not in ("", header[column]) for column in key_columns):
        return False
    return any(
        row[column]
        and row[column - 1]
        and header[column] in ("", header[column - 1])
        and not row[column].isdigit()
        for column in range(1, len(row.cells))
    )


def _is_group_header(table: Table, row: Row) -> bool:
    """Return whether the header only subdivides the species that `row` names above it."""
    if row.number + 1 != table.header.number or not any(row.cells[1:]):
        return False
    cells = [cell for cell in table.header.cells if cell]
    is_repeated = len(set(cells)) < len(cells) and not table.columns.keys() & {"species", "common"}
    if not is_repeated or not table.rows:
        return False
    counts = Counter(cells)
    return all(
        parse_presence(table.rows[0][column]) is not None
        for column, cell in enumerate(table.header.cells)
        if counts[cell] > 1
    )
