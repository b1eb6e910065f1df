"""Parsing the time columns of a checklist, using the other cells to resolve ambiguous values."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cached_property

from birdmiml.domain.dates import DateOrder
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from birdmiml.formats.tables.datetimes import (
    has_date,
    infer_date_order,
    parse_date,
    parse_seconds,
    parse_time,
    parse_time_unit,
)
from birdmiml.formats.tables.numbers import infer_decimal_separator, is_bare_number
from birdmiml.formats.tables.table import Row, Table, normalise_heading
from birdmiml.survey.checklists.time_index import DAY_S, CountPeriod, compute_offset_s
from birdmiml.text import normalise_key

TIME_ROLES = ("date", "start", "time", "end", "duration", "span")
_MAX_UNITLESS_MINUTES = 119
_MAX_OVERNIGHT_DURATION = timedelta(hours=18)
_MISSING_VALUES = ("NA", "N/A", "NAN", "-")
_PLAIN_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_RANGE = re.compile(r"([\d.,:]+) ?(?:-|to) ?([\d.,:]+) ?([a-z]*)")


@dataclass
class TimeColumnParser:
    """Parses the rows of one table. Methods raise ValueError for an invalid or ambiguous cell."""

    table: Table
    recordings: Sequence[Recording]
    date_order: DateOrder | None

    def get_cell(self, row: Row, role: str) -> str:
        """Return the cell with `role`, or an empty string for a missing-value marker."""
        cell = self.table.get_cell(row, role)
        return "" if cell.upper() in _MISSING_VALUES else cell

    def parse_interval(self, row: Row, recording: Recording) -> tuple[float, float]:
        """Return the start and end of `row` in seconds from the start of `recording`."""
        if self._has_plain_offsets and (interval := self._parse_plain_offsets(row)):
            return interval
        start_role = self._start_role
        start, end, duration = self._get_cells(row, start_role, "end", "duration")
        if interval := self._parse_range(row):
            return interval
        if self._describes_whole_file(row, recording):
            return 0.0, math.inf
        has_end_column = self.table.columns.keys() & {"end", "duration"}
        # A start alone, or a duration alone, is file metadata and does not restrict the span.
        if not (end or (start and has_end_column and (duration or self._unit_s[start_role]))):
            return 0.0, math.inf
        start_s, is_clock_time = 0.0, False
        if start:
            start_s, is_clock_time = self._parse_offset_s(row, start_role, recording)
        if end:
            end_s, _ = self._parse_offset_s(row, "end", recording, is_clock_time)
        elif not duration:
            end_s = math.inf
        elif is_clock_time:
            end_s = start_s + self._parse_duration_s(duration)
        else:
            end_s = start_s + self._parse_elapsed_s(row, "duration", recording)
        if end_s <= start_s or (start_s < 0 and not is_clock_time):
            raise ValueError(f"the span from {start!r} to {end or duration!r} is empty or negative")
        return start_s, end_s

    def parse_period(self, row: Row, site: str) -> CountPeriod | None:
        """Return the clock interval of `row`, or None if its time of day is blank."""
        role = "time" if "time" in self.table.columns else "start"
        day, start, end, duration = self._get_cells(row, "date", role, "end", "duration")
        if not day and not has_date(start):
            raise ValueError("no date is given; add it in a column named 'date'")
        date, time_of_day = parse_date(day or start, self._effective_date_order)
        time_of_day = self._parse_time_of_day(start) if day and start else time_of_day
        # R and spreadsheets omit the time from a timestamp at midnight.
        if time_of_day is None and role not in self.table.columns and self._date_colon_count > 1:
            time_of_day = time()
        if time_of_day is None:
            is_whole_day = (
                role not in self.table.columns and not duration and not self._date_colon_count
            )
            midnight = datetime.combine(date, time())
            return CountPeriod(site, midnight, DAY_S) if is_whole_day else None
        start_time = datetime.combine(date, time_of_day)
        if "utc" in normalise_heading(self.table.get_cell(self.table.header, role)).split():
            start_time = start_time.replace(tzinfo=UTC)
        if duration or not end:
            return CountPeriod(site, start_time, self._parse_duration_s(duration or "0") or None)
        end_time = datetime.combine(date, self._parse_time_of_day(end), start_time.tzinfo)
        elapsed = (end_time - start_time) % timedelta(days=1)
        if end_time < start_time and elapsed >= _MAX_OVERNIGHT_DURATION:
            raise ValueError(f"the count ends at {end}, before it starts at {start}")
        return CountPeriod(site, start_time, elapsed.total_seconds() or None)

    def _parse_plain_offsets(self, row: Row) -> tuple[float, float] | None:
        """Parse a valid interval of two plain numbers, as in a large table of detections."""
        start = self.table.get_cell(row, "start")
        end = self.table.get_cell(row, "end" if "end" in self.table.columns else "duration")
        if not (_PLAIN_NUMBER.fullmatch(start) and _PLAIN_NUMBER.fullmatch(end)):
            return None
        start_s = float(start)
        end_s = float(end) + (0 if "end" in self.table.columns else start_s)
        return (start_s, end_s) if start_s < end_s else None

    def _parse_range(self, row: Row) -> tuple[float, float] | None:
        """Parse an interval given in one cell, such as `20-30` under `minutes`."""
        for role in ("span", "duration", "start", "time"):
            cell, unit_s = self.get_cell(row, role), self._unit_s[role]
            match = _RANGE.fullmatch(normalise_key(cell))
            if match and (unit_s := parse_time_unit(match[3]) or unit_s):
                start_s, end_s = (parse_seconds(bound, unit_s) for bound in match.groups()[:2])
                if start_s < end_s:
                    return start_s, end_s
            if match or (cell and role == "span"):
                raise ValueError(f"the span {cell!r} is invalid; use the format 20-30 min")
        return None

    def _describes_whole_file(self, row: Row, recording: Recording) -> bool:
        """Return whether the times in `row` are those of the file, possibly on another clock."""
        start, end, duration = self._get_cells(row, self._start_role, "end", "duration")
        if self._unit_s[self._start_role] or is_bare_number(start) or not start:
            return False
        with suppress(ValueError):
            start_time = datetime.combine(datetime.min, self._parse_time_of_day(start), None)
            if end:
                end_time = datetime.combine(datetime.min, self._parse_time_of_day(end), None)
                durations_s = [(end_time - start_time).total_seconds() % DAY_S]
            else:
                units_s = [unit_s] if (unit_s := self._unit_s["duration"]) else [1, 60]
                separator = self._decimal_separator
                durations_s = [parse_seconds(duration, unit, separator) for unit in units_s]
            # Without a file start time, a count at least as long as the file covers all of it.
            exceeds_file = not recording.start_time and max(durations_s) >= recording.duration_s
            return (exceeds_file and self._is_time_of_day(start, self._start_role)) or any(
                math.isclose(duration_s, recording.duration_s, rel_tol=0.02)
                for duration_s in durations_s
            )
        return False

    def _is_time_of_day(self, cell: str, role: str) -> bool:
        """With a date or under `time`, 05:30 is a time of day; 00:30 is usually an offset."""
        has_clock_context = role == "time" or "date" in self.table.columns or has_date(cell)
        has_hour = ":" in cell and not cell.lstrip("0").startswith(":")
        return has_clock_context and has_hour and not self._unit_s[role]

    def _parse_time_of_day(self, cell: str) -> time:
        time_of_day = parse_date(cell, self._effective_date_order)[1] if has_date(cell) else None
        return parse_time(cell) if time_of_day is None else time_of_day

    def _parse_offset_s(
        self, row: Row, role: str, recording: Recording, expect_clock_time: bool = False
    ) -> tuple[float, bool]:
        """Return the offset into `recording`, and whether the cell is a time of day."""
        cell, unit_s = self.get_cell(row, role), self._unit_s[role]
        if is_bare_number(cell) and (unit_s or role != "time") and not expect_clock_time:
            return self._parse_elapsed_s(row, role, recording), False
        elapsed_s = clock_s = None
        with suppress(ValueError):
            elapsed_s = None if expect_clock_time else parse_seconds(cell, 1)
        if recording.start_time and recording.continuous and not unit_s:
            with suppress(ValueError):
                clock_s = self._parse_clock_offset_s(cell, recording, recording.start_time)
        is_time_of_day = self._is_time_of_day(cell, role)
        if clock_s is None and is_time_of_day and not recording.start_time:
            raise ValueError(
                f"{cell!r} looks like a time of day, but {recording.file} has no start time; "
                "give the span under 'start (s)' and 'end (s)'"
            )
        if clock_s is None:
            return parse_seconds(cell, 1), False
        if elapsed_s is None or is_time_of_day:
            return clock_s, True
        if not -60 < clock_s <= recording.duration_s or clock_s == elapsed_s:
            return elapsed_s, False
        if elapsed_s >= recording.duration_s:
            return clock_s, True
        raise ValueError(
            f"{cell!r} may be a time of day or an offset into {recording.file}; "
            "name the column 'time' for a time of day, or 'start (s)' for an offset"
        )

    def _parse_clock_offset_s(self, cell: str, recording: Recording, start_time: datetime) -> float:
        if has_date(cell):
            date, time_of_day = parse_date(cell, self._effective_date_order)
            return compute_offset_s(datetime.combine(date, time_of_day or time()), recording)
        offset_s = compute_offset_s(
            datetime.combine(start_time.date(), parse_time(cell)), recording
        )
        return offset_s + DAY_S if offset_s < -3600 else offset_s

    def _parse_elapsed_s(self, row: Row, role: str, recording: Recording) -> float:
        """Parse an offset. A unitless number is in seconds if it is too large to be minutes."""
        cell = self.get_cell(row, role)
        unit_s = self._unit_s[role] or self._unit_s[self._start_role] or self._unit_s["end"]
        could_be_minutes = recording.duration_s >= max(120, self._max_number * 60 - 60)
        if unit_s is None and is_bare_number(cell) and could_be_minutes:
            raise ValueError(
                f"{cell!r} may be seconds or minutes; "
                "put the unit in the header, as in 'start (s)' or 'start (min)'"
            )
        return parse_seconds(cell, unit_s or 1, self._decimal_separator)

    def _parse_duration_s(self, cell: str) -> float:
        """Parse the duration of a count. The default unit is minutes."""
        unit_s = self._unit_s["duration"]
        duration_s = parse_seconds(cell, unit_s or 60, self._decimal_separator)
        is_too_long = is_bare_number(cell) and duration_s > _MAX_UNITLESS_MINUTES * 60
        if unit_s is None and (is_too_long or (cell.count(":") == 1 and duration_s < 60)):
            raise ValueError(
                f"the duration {cell!r} has an ambiguous unit; "
                "give numbers under 'duration (min)' or 'duration (s)'"
            )
        if duration_s < 0:
            raise ValueError(f"the duration {cell!r} is negative")
        return duration_s

    def _get_cells(self, row: Row, *roles: str) -> list[str]:
        return [self.get_cell(row, role) for role in roles]

    def _get_distinct_cells(self, *roles: str) -> list[str]:
        cells = dict.fromkeys(cell for role in roles for cell in self.table.get_role_cells(role))
        return [cell for cell in cells if cell.upper() not in _MISSING_VALUES]

    @cached_property
    def _unit_s(self) -> dict[str, float | None]:
        header = self.table.header
        return {role: parse_time_unit(self.get_cell(header, role)) for role in TIME_ROLES}

    @cached_property
    def _has_plain_offsets(self) -> bool:
        roles = self.table.columns.keys() & {"start", "time", "end", "duration", "span"}
        return (
            roles in ({"start", "end"}, {"start", "duration"})
            and all(self._unit_s[role] == 1 for role in roles)
            and self._decimal_separator != ","
        )

    @cached_property
    def _date_colon_count(self) -> int:
        """0 if no date has a time of day, 1 if one has minutes, and 2 if one has seconds."""
        cells = self._get_distinct_cells("date")
        has_serial_time = any(re.fullmatch(r"\d{5}[.,]\d*[1-9]\d*", cell) for cell in cells)
        return 2 if has_serial_time else max((cell.count(":") for cell in cells), default=0)

    @cached_property
    def _start_role(self) -> str:
        return "start" if "start" in self.table.columns else "time"

    @cached_property
    def _decimal_separator(self) -> str:
        return infer_decimal_separator(self._get_distinct_cells("start", "end", "duration"))

    @cached_property
    def _max_number(self) -> float:
        cells = self._get_distinct_cells("start", "end", "duration")
        texts = (cell.replace(",", ".") for cell in cells)
        numbers = (float(text) for text in texts if text.replace(".", "", 1).isdecimal())
        return max(numbers, default=0)

    @cached_property
    def _effective_date_order(self) -> DateOrder:
        cells = filter(has_date, self._get_distinct_cells(*TIME_ROLES))
        recorded_days = {item.start_time.date() for item in self.recordings if item.start_time}
        try:
            return self.date_order or infer_date_order(cells, recorded_days)
        except ValueError as error:
            raise UserError(f"{self.table.name}: {error}") from error
