"""Joining checklist rows to the audio spans that they cover."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache, cached_property

from birdmiml.domain.dates import DateOrder
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.domain.species_lists import Span
from birdmiml.formats.checklist.entries import WarningHandler
from birdmiml.formats.tables.table import Row, Table, normalise_heading
from birdmiml.survey.checklists.file_index import (
    AmbiguousMatch,
    FileIndex,
    FileMatch,
    FileReference,
)
from birdmiml.survey.checklists.time_index import CountPeriod, TimeIndex, clip_span
from birdmiml.survey.checklists.timing import TIME_ROLES, TimeColumnParser
from birdmiml.text import format_count, format_truncated_list, normalise_key

_SPAN_WORD = re.compile(r"\b(start|begin|end|stop|onset|offset|interval|segment)\b")

# The spans of a row, or the reason why it matches no audio.
RowMatch = tuple[Span, ...] | str


class RowMatcher:
    """Matches a row by its file if it has one, and otherwise by its site and time."""

    def __init__(self, recordings: Sequence[Recording], date_order: DateOrder | None) -> None:
        self._recordings = recordings
        self._date_order = date_order

    def match_rows(
        self, table: Table, rows: Sequence[Row], log_warning: WarningHandler
    ) -> list[RowMatch]:
        """Return the match of each of `rows`. Raises UserError if a row is invalid or ambiguous."""
        if rows:
            _check_time_columns(table, log_warning)
        parser = TimeColumnParser(table, self._recordings, self._date_order)
        location_column = self._select_location_column(table, rows)
        key_roles = ["file", *table.columns.keys() & set(TIME_ROLES)]
        key_columns = [location_column, *map(table.get_column, key_roles)]
        keys = list(zip(*map(replace(table, rows=list(rows)).get_cells, key_columns), strict=True))
        first_rows: dict[tuple[str, ...], Row] = {}
        for key, row in zip(keys, rows, strict=True):
            first_rows.setdefault(key, row)
        references = {key: FileReference(key[1], key[0]) for key in first_rows}
        file_matches = self._file_index.match_references(
            reference for reference in references.values() if reference.raw_path
        )
        matches: dict[tuple[str, ...], RowMatch] = {}
        periods: dict[tuple[str, ...], CountPeriod] = {}
        for key, row in first_rows.items():
            reference = references[key]
            match: RowMatch | CountPeriod
            try:
                if reference.raw_path:
                    match = self._match_file(parser, row, reference, file_matches.get(reference))
                else:
                    match = self._match_site(parser, row, reference.location)
            except (ValueError, OverflowError) as error:
                raise table.make_error(row, error) from error
            if isinstance(match, CountPeriod):
                periods[key] = match
            else:
                matches[key] = match
        period_matches = self._match_periods(set(periods.values()), log_warning)
        matches |= {key: period_matches[period] for key, period in periods.items()}
        return [matches[key] for key in keys]

    @cached_property
    def _find_nearest_file(self) -> Callable[[str], str]:
        return cache(self._file_index.find_nearest_file)

    @cached_property
    def _file_index(self) -> FileIndex:
        return FileIndex(self._recordings)

    @cached_property
    def _time_index(self) -> TimeIndex:
        return TimeIndex(self._recordings)

    def _select_location_column(self, table: Table, rows: Sequence[Row]) -> int | None:
        """Return the site or directory column that matches the most locations in the audio."""
        columns = [*table.columns.get("site", ()), *table.columns.get("folder", ())]
        if len(columns) < 2:
            return columns[0] if columns else None

        def score_column(column: int) -> tuple[int, bool]:
            match_count = sum(map(self._time_index.has_site, {row[column] for row in rows} - {""}))
            return match_count, not normalise_heading(table.header[column]).endswith(" id")

        return max(columns, key=score_column)

    def _match_file(
        self,
        parser: TimeColumnParser,
        row: Row,
        reference: FileReference,
        match: FileMatch | None,
    ) -> RowMatch:
        if isinstance(match, AmbiguousMatch):
            raise ValueError(f"{match.cause}; {match.remedy}")
        if match is None:
            nearest_file = self._find_nearest_file(reference.raw_path)
            return f"no recording {reference.raw_path!r} (nearest: {nearest_file})"
        recording = match
        if recording.status == FAILED:
            return f"{recording.file} cannot be used: {recording.reason}"
        start_s, end_s = parser.parse_interval(row, recording)
        if start_s >= recording.duration_s > 0 or end_s <= 0:
            origin = f" from {recording.start_time_iso}" if recording.start_time else ""
            extent = f"{recording.duration_s:.0f} s{origin}"
            return f"the span is outside {recording.file}, which lasts {extent}"
        return (clip_span(recording, start_s, end_s),)

    def _match_site(self, parser: TimeColumnParser, row: Row, site: str) -> CountPeriod | RowMatch:
        roles, index = parser.table.columns.keys(), self._time_index
        has_time_columns = bool(roles & {"date", "start", "time"})
        if has_time_columns and "file" not in roles and not any(row.cells[1:]):
            return f"{row[0]!r} is the only value in its row"  # Probably a footnote.
        has_time = any(parser.get_cell(row, role) for role in ("time", "start"))
        has_location = site or (not roles & {"site", "folder"} and index.has_site(""))
        if not has_location or (
            "file" in roles and not (has_time and parser.get_cell(row, "date"))
        ):
            role = "file" if "file" in roles else "site"
            raise ValueError(f"no {role} is given; every row needs a value under {role!r}")
        if has_time_columns and index.has_site(site):
            return parser.parse_period(row, site) or f"no time of day is given for {site}"
        spans = tuple(Span(recording.file) for recording in index.get_recordings(site))
        return spans or index.describe_mismatch(site, None)

    def _match_periods(
        self, periods: set[CountPeriod], log_warning: WarningHandler
    ) -> dict[CountPeriod, RowMatch]:
        periods_by_site = defaultdict(list)
        for period in periods:
            periods_by_site[normalise_key(period.site)].append(period)
        matches: dict[CountPeriod, RowMatch] = {}
        utc_sites = []
        for _, site_periods in sorted(periods_by_site.items()):
            index, site = self._time_index, min(period.site for period in site_periods)
            for period in site_periods:
                matches[period] = index.find_spans(period) or index.describe_mismatch(site, period)
            if not (recordings := index.get_recordings(site)):
                continue
            shift_h, shifted_count, unshifted_count = index.find_best_shift(site_periods)
            if shift_h and shifted_count > len(site_periods) / 2:
                hours = format_count(abs(shift_h), "hour")
                cause = f"clocks and lists at {site} look {hours} apart"
                log_warning(
                    f"{cause}: {shifted_count} of {format_count(len(site_periods), 'list')} would "
                    f"match audio, not {unshifted_count}; in a deployments table, give the site's "
                    f"time zone or a clock correction of {shift_h:+} h"
                )
                # With this much evidence for a shift, the unshifted matches are coincidences.
                if shifted_count - unshifted_count >= max(2, unshifted_count):
                    for period in site_periods:
                        if isinstance(matches[period], tuple):
                            matches[period] = cause
            elif any(not period.start.tzinfo for period in site_periods) and any(
                map(_has_utc_clock, recordings)
            ):
                utc_sites.append(site)
        if low_coverage_count := sum(
            self._time_index.is_mostly_unrecorded(period, match)
            for period, match in matches.items()
            if isinstance(match, tuple)
        ):
            log_warning(
                f"the audio covers under half of {format_count(low_coverage_count, 'count')}, "
                "so some listed species may not be in it"
            )
        if utc_sites:
            log_warning(
                f"the clocks at {format_truncated_list(utc_sites)} are in UTC, so the lists' times "
                "were read as UTC; if they are local, give the time zone in a deployments table"
            )
        return matches


def _check_time_columns(table: Table, log_warning: WarningHandler) -> None:
    """Warn if missing or unused time columns make the lists cover more audio than intended."""
    roles = table.columns.keys()
    if "file" not in roles:
        if not roles & {"start", "time"} and not any(
            ":" in cell for cell in table.get_role_cells("date")
        ):
            extent = "a whole day" if "date" in roles else "all the audio"
            log_warning(f"with no 'time' column, each list covers {extent} at its site")
    elif "span" not in roles and not (roles & {"start", "time"} and roles & {"end", "duration"}):
        headings = [
            cell for cell in table.header.cells if _SPAN_WORD.search(normalise_heading(cell))
        ]
        if headings:
            log_warning(
                f"{format_truncated_list(map(repr, headings))} does not define a span; "
                "to list part of a file, give 'start (s)' and 'end (s)'"
            )


def _has_utc_clock(recording: Recording) -> bool:
    start = recording.start_time
    return start is not None and start.utcoffset() == timedelta(0) and not recording.zone_is_local
