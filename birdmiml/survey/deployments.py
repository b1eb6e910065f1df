"""The optional deployments table: the site, position and clock of each recorder."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from birdmiml.domain.dates import DateOrder
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from birdmiml.formats.tables.coordinates import parse_coordinates
from birdmiml.formats.tables.datetimes import (
    infer_date_order,
    parse_date,
    parse_seconds,
    parse_time_unit,
    parse_utc_offset,
)
from birdmiml.formats.tables.numbers import is_bare_number
from birdmiml.formats.tables.reader import TOTAL_LABEL, read_tables
from birdmiml.formats.tables.table import Row, Table
from birdmiml.survey.reading import ReadingOptions
from birdmiml.text import normalise_key

ROLES = {
    "site": r"(site|location|station|point|plot)( ?(name|id|code))?",
    "folder": r"folder|directory|card|sd card",
    "recorder": r"(recorder|device|unit|aru|prefix|serial)( ?(name|id|number))?",
    "zone": r"(site |local )?(time ?zone|zone|tz|utc offset)",
    "clock zone": r"(clock|recorder) (time ?zone|zone|tz)",
    "correction": r"(clock |time )?(correction|offset|shift)( \w+)?",
    "latitude": r"(decimal )?lat(itude)?( (dd|deg(rees)?|n|wgs ?84))*",
    "longitude": r"(decimal )?(lon|long|lng|longitude)( (dd|deg(rees)?|e|wgs ?84))*",
    "from": r"from|start( date)?|deployed|first day",
    "to": r"to|until|end( date)?|retrieved|collected|last day",
}
_MAX_CORRECTION_S = 100 * 366 * 86_400


@dataclass(frozen=True)
class Deployment:
    """One row. It applies to recordings that have all `location_keys`, from `start` to `end`."""

    row_number: int
    site: str
    location_keys: tuple[str, ...]
    site_zone: tzinfo | None
    clock_zone: tzinfo | None
    correction: timedelta
    start: datetime
    end: datetime
    position: tuple[float, float] | None

    def convert_time(self, clock_time: datetime | None) -> datetime | None:
        """Correct a recorder's `clock_time` and convert it to the site's time zone."""
        if clock_time is None or not 1900 < clock_time.year < 2200:
            return clock_time
        time = (clock_time + self.correction).replace(
            tzinfo=self.clock_zone or clock_time.tzinfo or self.site_zone
        )
        if self.site_zone:  # The ISO round trip replaces the named zone with a fixed offset.
            return datetime.fromisoformat(time.astimezone(self.site_zone).isoformat())
        return time

    def contains_time(self, clock_time: datetime | None) -> bool:
        """Return whether `clock_time` is in the period. None is only in an unbounded period."""
        time = self.convert_time(clock_time)
        if time is None:
            return (self.start, self.end) == (datetime.min, datetime.max)
        return self.start <= time.replace(tzinfo=None) <= self.end


class DeploymentTable:
    """The rows of a deployments file. The constructor raises UserError if one is invalid."""

    def __init__(self, path: Path, options: ReadingOptions) -> None:
        table = read_tables(path, ROLES, options.encoding)[0]
        if "site" not in table.columns or len(table.columns) < 2:
            raise UserError(
                f"{table.name} needs a 'site' column and one of "
                "'recorder', 'folder', 'latitude', 'time zone' or 'clock correction (s)'"
            )
        date_cells = [table.get_cell(row, role) for row in table.rows for role in ("from", "to")]
        try:
            date_order = options.date_order or infer_date_order(date_cells)
        except ValueError as error:
            raise UserError(f"{table.name}: {error}") from error
        self._name = table.name
        self._deployments: list[Deployment] = []
        self._by_location: dict[str, list[Deployment]] = defaultdict(list)
        for row in table.rows:
            value_count = sum(bool(table.get_cell(row, role)) for role in table.columns)
            if value_count < 2 or TOTAL_LABEL.fullmatch(normalise_key(row[0])):
                continue  # A footnote, a total, or a site with nothing to apply.
            try:
                deployment = _parse_deployment(table, row, date_order)
            except ValueError as error:
                raise table.make_error(row, error) from error
            self._deployments.append(deployment)
            self._by_location[deployment.location_keys[0]].append(deployment)

    def apply_deployments(
        self, recordings: Sequence[Recording], directory_name: str
    ) -> list[Recording]:
        """Return `recordings` with the sites, positions and start times that their rows give.

        `directory_name`, the name of the audio directory, is a location of every recording.

        Raises:
            UserError: If a row matches no recording, or rows disagree about a recording.
        """
        keys = [item.location_keys | {normalise_key(directory_name)} for item in recordings]
        matches = list(map(self._find_deployments, recordings, keys))
        used_rows = {deployment.row_number for match in matches for deployment in match}
        for deployment in self._deployments:
            if deployment.row_number not in used_rows:
                cause = _describe_mismatch(deployment, recordings, keys)
                raise UserError(f"{self._name} row {deployment.row_number}: {cause}")
        return list(map(self._apply_deployment, recordings, matches))

    def _find_deployments(self, recording: Recording, keys: set[str]) -> list[Deployment]:
        return [
            deployment
            for key in keys
            for deployment in self._by_location.get(key, ())
            if keys.issuperset(deployment.location_keys)
            and deployment.contains_time(recording.start_time)
        ]

    def _apply_deployment(self, recording: Recording, matches: list[Deployment]) -> Recording:
        if not matches:
            return recording
        clock_time = recording.start_time
        matches.sort(key=lambda deployment: deployment.row_number)
        if len({(normalise_key(item.site), item.convert_time(clock_time)) for item in matches}) > 1:
            row_numbers = " and ".join(str(deployment.row_number) for deployment in matches)
            raise UserError(
                f"{self._name} rows {row_numbers} disagree about {recording.file}; "
                "give each a 'folder', or 'from' and 'to' dates and times that do not overlap"
            )
        deployment = matches[0]
        if recording.needs_clock_zone and deployment.site_zone and not deployment.clock_zone:
            raise UserError(
                f"{self._name} row {deployment.row_number}: splitting removed the time zone of "
                f"{recording.file}; add it under 'clock zone' (an AudioMoth's default is UTC)"
            )
        latitude, longitude = deployment.position or (recording.latitude, recording.longitude)
        return replace(
            recording,
            site=deployment.site or recording.site,
            start_time=deployment.convert_time(clock_time),
            zone_is_local=deployment.site_zone is not None,
            is_deployed=True,
            latitude=latitude,
            longitude=longitude,
            zone=str(deployment.site_zone or ""),
        )


def _describe_mismatch(
    deployment: Deployment, recordings: Sequence[Recording], keys: Sequence[set[str]]
) -> str:
    """Explain why `deployment` matches none of `recordings`, whose location keys are `keys`."""
    remedy = "correct the row or delete it"
    known_keys = set().union(*keys)
    for key in deployment.location_keys:
        if key not in known_keys:
            spellings = {
                normalise_key(name): name
                for item in recordings
                for name in (item.site, item.recorder, *item.file.split("/")[:-1])
            }
            (nearest,) = get_close_matches(key[:200], known_keys, n=1, cutoff=0)
            nearest = spellings.get(nearest, nearest)
            return f"no site, recorder or folder is named {key!r} (nearest: {nearest}); {remedy}"
    location = " in ".join(map(repr, deployment.location_keys))
    files = [
        item.file
        for item, item_keys in zip(recordings, keys, strict=True)
        if item_keys.issuperset(deployment.location_keys)
    ]
    if not files:
        return f"no recording is from {location}; {remedy}"
    return (
        f"no recording from {location} starts between 'from' and 'to' "
        f"(its files are {files[0]} to {files[-1]}); {remedy}"
    )


def _parse_deployment(table: Table, row: Row, date_order: DateOrder) -> Deployment:
    site = table.get_cell(row, "site")
    directory = table.get_cell(row, "folder").replace("\\", "/").strip("/")
    locations = [name for name in (table.get_cell(row, "recorder"), directory) if name] or [site]
    correction = _parse_correction(table, row)

    def parse_bound(role: str, default: datetime) -> datetime:
        if not (cell := table.get_cell(row, role)):
            return default
        date, time = parse_date(cell, date_order)
        return datetime.combine(date, default.time() if time is None else time, tzinfo=None)

    return Deployment(
        row_number=row.number,
        site=site,
        location_keys=tuple(map(normalise_key, locations)),
        site_zone=parse_time_zone(table.get_cell(row, "zone")),
        clock_zone=parse_time_zone(table.get_cell(row, "clock zone")),
        correction=correction,
        start=parse_bound("from", datetime.min),
        end=parse_bound("to", datetime.max),
        position=parse_coordinates(
            table.get_cell(row, "latitude"), table.get_cell(row, "longitude")
        ),
    )


def _parse_correction(table: Table, row: Row) -> timedelta:
    cell = table.get_cell(row, "correction")
    unit_s = parse_time_unit(table.get_cell(table.header, "correction"))
    is_unitless = unit_s is None and is_bare_number(cell) and cell.strip("0.,+-")
    if is_unitless or cell.count(":") == 1:
        raise ValueError(f"the correction {cell!r} has no unit; use 90 s, -1 h or 0:01:30")
    correction_s = parse_seconds(cell or "0", unit_s or 1)
    if abs(correction_s) > _MAX_CORRECTION_S:
        raise ValueError(f"the correction {cell!r} is over the limit of 100 years")
    return timedelta(seconds=correction_s)


@cache
def parse_time_zone(cell: str) -> tzinfo | None:
    """Parse `Europe/Paris` or `UTC-7`; a blank gives None. Raises ValueError for other text."""
    if not cell:
        return None
    key = normalise_key(cell)
    with suppress(ValueError):
        return parse_utc_offset(re.sub(r"^(utc|gmt)| ", "", key))
    for name in available_timezones():
        if "/" in name and normalise_key(name) == key.replace(" ", "_"):
            return ZoneInfo(name)
    raise ValueError(f"{cell!r} is not a time zone; use the format Europe/Paris or UTC-7")
