"""Parsing dates, times of day, durations and UTC offsets. Invalid input raises ValueError."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache

from birdmiml.domain.dates import DateOrder
from birdmiml.formats.tables.numbers import parse_number
from birdmiml.formats.tables.table import normalise_heading
from birdmiml.text import normalise_key

_UNITS_S = {"s|secs?|seconds?": 1.0, "m|mins?|minutes?": 60.0, "h|hrs?|hours?": 3600.0}
_ISO_DATETIME = re.compile(r"20\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_DATE = re.compile(r"\d[-/.]\d+[-/.]\d|[a-z]{3}.*\d{4}|\d{8}|^\d{5}([.,]\d+)?$|\d-[a-z]{3}")


@lru_cache(maxsize=4096)
def has_date(cell: str) -> bool:
    return bool(_DATE.search(normalise_key(cell)))


@lru_cache(maxsize=4096)
def parse_date(cell: str, order: DateOrder) -> tuple[date, time | None]:
    """Return the date in `cell`, and its time of day or None."""
    if _ISO_DATETIME.fullmatch(cell) and (value := try_parse_iso_datetime(cell)):
        return value.date(), value.time() if ":" in cell else None
    from dateutil import parser

    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", cell):  # An Excel serial date.
        cell = str(_EXCEL_EPOCH + timedelta(seconds=round(parse_number(cell) * 86_400)))
        cell = cell.removesuffix(" 00:00:00")
    day_first = order == DateOrder.DAY_FIRST and not re.match(r"\d{4}", cell)
    try:
        # Parse with two defaults: a component that differs between them is absent from the cell.
        first, second = (
            parser.parse(cell, default=default, dayfirst=day_first, tzinfos=_get_explicit_offset)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
        )
        if first.date() == second.date() and 1900 < first.year < 2200:
            return first.date(), first.timetz() if first.hour == second.hour else None
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{cell!r} is not a complete date; use the format 2025-05-12")


def infer_date_order(cells: Iterable[str], recorded_days: Collection[date] = ()) -> DateOrder:
    """Infer the date order from unambiguous `cells`, or else from a match with `recorded_days`."""
    example_by_order: dict[DateOrder, str] = {}
    ambiguous_cells = []
    for cell in dict.fromkeys(cells):
        if match := re.match(r"(?:[^\W\d]+\W+)?(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d\d", cell):
            first, second = map(int, match.groups())
            if max(first, second) > 12:
                order = DateOrder.DAY_FIRST if first > 12 else DateOrder.MONTH_FIRST
                example_by_order[order] = cell
            elif first != second:
                ambiguous_cells.append(cell)
    if not ambiguous_cells:
        return DateOrder.DAY_FIRST
    if len(example_by_order) > 1:
        raise ValueError(
            f"the dates {' and '.join(example_by_order.values())} have day and month in different "
            f"orders, so {ambiguous_cells[0]} is ambiguous; use the format 2025-05-12"
        )
    candidates = list(example_by_order) or [
        order
        for order in DateOrder
        if any(parse_date(cell, order)[0] in recorded_days for cell in ambiguous_cells)
    ]
    if len(candidates) != 1:
        raise ValueError(
            f"the date {ambiguous_cells[0]} is ambiguous: day or month may come first; "
            "pass --date-order dmy or --date-order mdy"
        )
    return candidates[0]


@lru_cache(maxsize=4096)
def parse_time(cell: str) -> time:
    """Parse a time of day such as `05:30`, `6:08 PM`, `0530`, `5h30` or `5.30`."""
    from dateutil import parser

    text = re.sub(r"^(\d\d?)[.h]?(\d\d)(\d\d)?(?=$| ?[ap])", r"\1:\2:\3", normalise_key(cell))
    text = re.sub(r":(?!\d)", "", text)
    try:
        if re.search(r"\d:\d|\d ?[ap]\.?m|\dh$", text):
            return parser.parse(text.upper(), tzinfos=_get_explicit_offset).timetz()
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{cell!r} is not a time of day; use the format 05:30")


def parse_time_unit(text: str) -> float | None:
    """Return the seconds per unit named in `text`, such as `Duration (Min)`, or None."""
    words = normalise_heading(text).split()
    units_s = [
        unit_s
        for pattern, unit_s in _UNITS_S.items()
        for word in words
        if re.fullmatch(pattern, word)
    ]
    return units_s[0] if len(units_s) == 1 else None


@lru_cache(maxsize=8192)
def parse_seconds(cell: str, unit_s: float, decimal_separator: str = "") -> float:
    """Parse a duration such as `90`, `1.5 min` or `0:01:30`. A bare number is in `unit_s`."""
    text = normalise_key(cell)
    if match := re.fullmatch(r"([-+]?)(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)", text):
        sign, hours, minutes, seconds = match.groups("0")
        total_s = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        return -total_s if sign == "-" else total_s
    match = re.fullmatch(r"(.*\d) ?([a-z]+)\.?", text)
    if match and (explicit_unit_s := parse_time_unit(match[2])):
        return parse_number(match[1]) * explicit_unit_s
    return parse_number(cell, decimal_separator) * unit_s


def parse_utc_offset(text: str) -> timezone:
    """Parse an offset such as `-7`, `+5:30` or `+0530`. An empty string gives UTC."""
    match = re.fullmatch(r"(?:([+-]?)(\d\d?)(?::?(\d\d))?)?", text)
    if not match:
        raise ValueError(f"{text!r} is not a UTC offset")
    offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def try_parse_iso_datetime(text: str) -> datetime | None:
    """Parse an ISO 8601 timestamp; return None if it is invalid."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _get_explicit_offset(name: str | None, offset_s: int | None) -> int | None:
    """Use only numeric offsets, because an abbreviation such as BST names several time zones."""
    return offset_s
