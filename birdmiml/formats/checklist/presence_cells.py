"""Parsing the cells that record whether a species was present."""

import re
from functools import lru_cache

from birdmiml.domain.presence import PresenceState
from birdmiml.formats.tables.table import Table
from birdmiml.text import normalise_key

# The first pattern that matches a normalised cell gives its state.
_PRESENCE_PATTERNS = {
    PresenceState.ABSENT: r"|0+([.,]0+)?(e\+?0+)?|n|no|false|f|absent|non|nein|faux|falsch|[-.]",
    PresenceState.PRESENT: r"x+|y|yes|true|t|p|present|h|heard|s|song|c|call|oui|ja|vrai|wahr"
    r"|[+*×✓✔√]|[~>]?\d+([.,]0+|\+|-\d+|([.,]\d+)?e\+?\d+)?",
    PresenceState.NOT_KNOWN: r"\?+|[x1]\?|#?n/?a|nan|null|not surveyed",
}


@lru_cache(maxsize=1024)
def parse_presence(cell: str) -> PresenceState | None:
    """Parse a presence symbol or a count; return None if `cell` is neither."""
    key = normalise_key(cell)
    states = (state for state, pattern in _PRESENCE_PATTERNS.items() if re.fullmatch(pattern, key))
    return next(states, None)


def read_presence_column(table: Table, role: str) -> list[PresenceState]:
    """Parse each row's cell with `role`; a blank is NOT_KNOWN. Raises UserError if invalid."""
    cells, states = table.get_role_cells(role), {"": PresenceState.NOT_KNOWN}
    for cell in filter(None, dict.fromkeys(cells)):
        if (state := parse_presence(cell)) is None:
            cause = "is not a presence value; use 1 or 0"
            raise table.make_cell_error(table.columns[role][0], cell, cause)
        states[cell] = state
    return [states[cell] for cell in cells]
