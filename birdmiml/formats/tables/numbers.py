"""Parsing numbers with locale-dependent decimal and thousands separators."""

import re
from collections.abc import Iterable

from birdmiml.formats.tables.table import Table
from birdmiml.text import normalise_key

_PLAIN_NUMBER = re.compile(r"[0-9]{1,15}(\.[0-9]+)?")
_POSSIBLY_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def infer_decimal_separator(cells: Iterable[str]) -> str:
    """Return the decimal separator used in `cells`, or "" if it is ambiguous or inconsistent.

    `2,5` identifies the separator; `2,500` does not.
    """
    separators = {
        match[1]
        for cell in cells
        if not _POSSIBLY_GROUPED.fullmatch(cell)
        and (match := re.fullmatch(r"[\d.,]*([.,])\d+", cell))
    }
    return separators.pop() if len(separators) == 1 else ""


def is_bare_number(cell: str) -> bool:
    """Return whether `cell` has only a sign, digits and separators, and so no unit."""
    return bool(re.fullmatch(r"[-+]?[\d.,' ]+", cell))


def parse_number(cell: str, decimal_separator: str = "") -> float:
    """Parse a number with a decimal point or a decimal comma.

    Raises:
        ValueError: If `cell` is not a number, or has the form `1,200` and `decimal_separator`
            is empty.
    """
    if _PLAIN_NUMBER.fullmatch(cell) and decimal_separator != ",":
        return float(cell)
    if grouped := _POSSIBLY_GROUPED.fullmatch(cell):
        if decimal_separator and grouped[1] != decimal_separator:
            return float(cell.replace(grouped[1], ""))
        if not decimal_separator and grouped[1] == ",":
            raise ValueError(
                f"the comma in {cell!r} may separate thousands or decimals; "
                "remove it or use a decimal point"
            )
    ungrouped = re.sub(r"(?<=\d)[ '](?=\d{3})", "", normalise_key(cell))
    if "." in ungrouped and "," in ungrouped:
        ungrouped = ungrouped.replace(min(".,", key=ungrouped.index), "")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", ungrouped):
        raise ValueError(f"{cell!r} is not a number")
    return float(ungrouped.replace(",", "."))


def parse_number_column(table: Table, role: str, default: float | None = None) -> list[float]:
    """Parse each row's cell with `role`. A blank cell gives `default`, unless that is None.

    Raises:
        UserError: If a cell is not a number or is ambiguous.
    """
    cells = table.get_role_cells(role)
    numbers = {} if default is None else {"": default}
    distinct_cells = dict.fromkeys(cells)
    separator = infer_decimal_separator(distinct_cells)
    for cell in distinct_cells:
        try:
            if cell not in numbers:
                numbers[cell] = parse_number(cell, separator)
        except ValueError as error:
            raise table.make_error(table.rows[cells.index(cell)], error) from error
    return [numbers[cell] for cell in cells]
