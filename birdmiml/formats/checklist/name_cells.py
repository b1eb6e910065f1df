"""Reading checklists whose cells contain species names."""

import re
from collections import defaultdict
from functools import cache

from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.domain.presence import PresenceState
from birdmiml.formats.checklist.columns import KEY_ROLES, NAME_ROLES
from birdmiml.formats.checklist.detection_cues import SEEN_PROBABILITY, split_cue
from birdmiml.formats.checklist.entries import ChecklistDialect, Entry, TableContext
from birdmiml.formats.checklist.presence_cells import read_presence_column
from birdmiml.formats.checklist.qualifiers import infer_cue_columns, read_qualifiers
from birdmiml.formats.tables.table import Table
from birdmiml.text import format_truncated_list, normalise_key

_ZERO = re.compile(r"0+([.,]0+)?")
_SEPARATOR = re.compile(r"[;|\n\uff1b\uff0c\u3001]")
_COMMA = re.compile(r",(?![^(]*\))(?: and )?")
_PYTHON_LIST = re.compile(r"\[(['\"].*['\"])?\]")
_EPITHET = re.compile(r"[a-z-]{2,}( [a-z-]+)?|spp?\.")

_NameCells = tuple[str, ...]
# The heard names, the seen names with their probability, and the count of not-surveyed markers.
_ParsedNames = tuple[tuple[str, ...], tuple[tuple[str, float], ...], int]


def read_name_cells(table: Table, context: TableContext, dialect: ChecklistDialect) -> list[Entry]:
    """Read one entry per surveyed row. Raises UserError if a cell is invalid or ambiguous."""
    table = infer_cue_columns(table)
    cells_by_row = _get_name_cells(table)
    distinct_cells = {cell for cells in set(cells_by_row) for cell in cells}
    names_by_cell = _split_name_cells(table, distinct_cells, context, dialect)

    @cache
    def parse_names(cells: _NameCells) -> _ParsedNames:
        values = [name for cell in cells for name in names_by_cell[cell]]
        pairs = [
            (name, False) if normalise_key(name) in context.known_name_keys else split_cue(name)
            for name in values
            if classify_name(name) is not NameKind.NOT_SURVEYED
        ]
        seen = tuple((name, SEEN_PROBABILITY) for name, is_seen in pairs if is_seen)
        return tuple(name for name, is_seen in pairs if not is_seen), seen, len(values) - len(pairs)

    entries = []
    for row, cells, state, qualifier in zip(
        table.rows, cells_by_row, _read_states(table), read_qualifiers(table, dialect), strict=True
    ):
        names, seen, marker_count = parse_names(cells)
        if qualifier.is_excluded:
            continue
        if qualifier.is_seen_only:
            state = PresenceState.PRESENT
        if state is PresenceState.ABSENT:
            entry = Entry(row)
        elif (names or seen or marker_count) and state is PresenceState.NOT_KNOWN:
            entry = Entry(row, complete=False)
        elif names or seen or not marker_count:
            entry = Entry(row, names, not marker_count, seen)
        else:
            continue
        entries.append(qualifier.apply_to_entry(entry))
    return entries


def split_on_separators(cell: str) -> list[str]:
    """Split `cell` at every species separator except the comma."""
    if _PYTHON_LIST.fullmatch(cell):  # pandas writes a column of lists in this form.
        return [name for _, name in re.findall(r"(['\"])(.*?)\1", cell)]
    items = (item.strip().removeprefix("and ") for item in _SEPARATOR.split(cell))
    return [item.replace('"', "").strip() if item.count('"') == 1 else item for item in items]


def _read_states(table: Table) -> list[PresenceState]:
    """Return the state of each row's names according to its presence and count columns."""
    states = [PresenceState.PRESENT] * len(table.rows)
    if role := next((role for role in ("present", "heard") if role in table.columns), None):
        states = read_presence_column(table, role)
    counts = table.get_role_cells("count")
    zeros = set(filter(_ZERO.fullmatch, set(counts)))
    return [
        PresenceState.ABSENT if count in zeros else state
        for state, count in zip(states, counts, strict=True)
    ]


def _get_name_cells(table: Table) -> list[_NameCells]:
    """Return each row's cells of the first non-empty name role, and adjacent unheaded cells."""
    column_groups = []
    for columns in filter(None, map(table.columns.get, NAME_ROLES)):
        # "Species 1, Species 2" are two species; "Species, Species code" are the same one.
        stems = [normalise_key(table.header[column]).rstrip("0123456789 _.") for column in columns]
        column_groups.append(
            [column for column, stem in zip(columns, stems, strict=True) if stem == stems[0]]
        )
    binomials = _join_genera(table, column_groups[0][0])
    other_columns, header = table.columns.get("others", []), table.header
    genus_column, corrected_column = table.get_column("genus"), table.get_column("corrected")
    cells_by_row = []
    for row in table.rows:
        for columns in column_groups:
            if any(cells := [row[column] for column in columns]):
                break
        if binomials:
            cells[0] = binomials.get((row[genus_column], cells[0]), cells[0])
        if row[corrected_column]:
            cells = [row[corrected_column]]
        cells += [row[column] for column in other_columns]
        for column in table.columns.get("seen species", ()):
            seen_names = split_on_separators(row[column].replace(",", ";"))
            cells += [f"{name} (seen)" for name in seen_names if name]
        next_column = columns[-1] + 1
        while row[next_column] and not header[next_column]:
            cells.append(row[next_column])
            next_column += 1
        if next_column < len(header.cells) and any(row.cells[len(header.cells) :]):
            raise table.make_error(row, "more cells than the header has; quote the list of species")
        cells_by_row.append(tuple(cells))
    return cells_by_row


def _join_genera(table: Table, name_column: int) -> dict[tuple[str, str], str]:
    """Map each genus and specific epithet to the binomial. A full name needs no genus."""
    if "genus" not in table.columns:
        return {}
    pairs = set(zip(table.get_role_cells("genus"), table.get_cells(name_column), strict=True))
    pairs = {(genus, name) for genus, name in pairs if genus.isalpha()}
    genera = defaultdict(set)
    for genus, name in pairs:
        genera[name.lower()].add(genus.lower())
    # A spreadsheet may capitalise epithets, which then resemble common names.
    has_epithets = any(
        name
        and (
            _EPITHET.fullmatch(name)
            or len(genera[name.lower()]) > 1
            or name.lower() == genus.lower()
            or (genus + name).isupper()
        )
        for genus, name in pairs
    )
    return {
        (genus, name): f"{genus.capitalize()} {name.lower() or 'sp.'}"
        for genus, name in pairs
        if (not name or (has_epithets and _EPITHET.fullmatch(name.lower())))
        and not name.lower().startswith(f"{genus.lower()} ")
    }


def _split_name_cells(
    table: Table, cells: set[str], context: TableContext, dialect: ChecklistDialect
) -> dict[str, list[str]]:
    """Map each cell to its names. A comma is a separator, or part of a name as in `Tit, Great`."""
    items_by_cell = {cell: split_on_separators(cell) for cell in cells}
    standalone_keys = {
        normalise_key(item) for items in items_by_cell.values() for item in items if "," not in item
    } - {""}
    keys = set(zip(*map(table.get_role_cells, (*KEY_ROLES, "start", "time")), strict=True))
    is_row_per_detection = "count" in table.columns or len(keys) < 0.8 * len(table.rows)
    has_other_separator = any(len(items) > 1 for items in items_by_cell.values())
    is_comma_separated = not is_row_per_detection and not has_other_separator
    unsplit_items = set()

    def split_on_commas(item: str) -> list[str]:
        names = [name.strip() for name in _COMMA.split(item) if name.strip()]
        if len(names) > 1 and (
            normalise_key(item) in context.known_name_keys or not dialect.split_on_commas
        ):
            return [item]
        if (
            len(names) == 2
            and not is_comma_separated
            and standalone_keys.isdisjoint(map(normalise_key, names))
        ):
            unsplit_items.add(item)
            return [item]
        return names

    names_by_cell = {
        cell: [name for item in items for name in split_on_commas(item)]
        for cell, items in items_by_cell.items()
    }
    if unsplit_items:
        examples = format_truncated_list(map(repr, sorted(unsplit_items)))
        context.log_warning(f"read each of {examples} as one name; separate species with ;")
    return names_by_cell
