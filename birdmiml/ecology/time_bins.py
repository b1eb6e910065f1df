"""Split a recording into bins of site, clock hour, calendar day or time from sunrise."""

import math
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Any, NamedTuple

from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.events import get_clock_time

HOUR_S, DAY_S = 3600, 86_400
SUNRISE_BIN_S = 1800
_SECONDS_PER_DEGREE = DAY_S // 360


class Interval(NamedTuple):
    """The part of a recording that lies in the bin `key`."""

    key: Any
    start_s: float
    end_s: float


# Yields a recording's intervals in time order, or nothing if it lacks the required metadata.
Splitter = Callable[[StoredRecording], Iterator[Interval]]


def split_by_site(recording: StoredRecording) -> Iterator[Interval]:
    yield Interval(recording.site, 0, recording.duration_s)


def split_by_hour(recording: StoredRecording) -> Iterator[Interval]:
    """Keys are hours of the day on the clock of the recording's start time."""
    for start_time, start_s, end_s in _split_by_clock(recording, HOUR_S):
        yield Interval(start_time.hour, start_s, end_s)


def split_by_day(recording: StoredRecording) -> Iterator[Interval]:
    """Keys are dates on the clock of the recording's start time."""
    for start_time, start_s, end_s in _split_by_clock(recording, DAY_S):
        yield Interval(start_time.date(), start_s, end_s)


def split_by_sunrise(recording: StoredRecording) -> Iterator[Interval]:
    """Keys are the bin's start, in hours after that day's sunrise.

    A day runs from mean solar midnight, so that it does not depend on the recorder's clock. Days
    on which the sun does not rise are omitted.
    """
    start_time = get_clock_time(recording, 0)
    latitude, longitude = recording.latitude, recording.longitude
    if not (start_time and start_time.tzinfo) or latitude is None or longitude is None:
        return
    solar_zone = timezone(timedelta(seconds=round(longitude * _SECONDS_PER_DEGREE)))
    solar_start = start_time.astimezone(solar_zone)
    for day_start, start_s, end_s in _split_from_midnight(solar_start, recording.duration_s, DAY_S):
        if sunrise := _compute_sunrise(latitude, longitude, day_start.date(), solar_zone):
            sunrise_s = (sunrise - solar_start).total_seconds()
            for index, *bounds_s in _split_range(start_s, end_s, sunrise_s, SUNRISE_BIN_S):
                yield Interval(index * SUNRISE_BIN_S / HOUR_S, *bounds_s)


@lru_cache(maxsize=4096)
def _compute_sunrise(
    latitude: float, longitude: float, day: date, zone: timezone
) -> datetime | None:
    from astral import Observer
    from astral.sun import sunrise

    try:
        return sunrise(Observer(latitude, longitude), day, zone).astimezone(UTC)
    except ValueError:  # Polar day or night.
        return None


def _split_by_clock(
    recording: StoredRecording, bin_s: int
) -> Iterator[tuple[datetime, float, float]]:
    if start_time := get_clock_time(recording, 0):
        yield from _split_from_midnight(start_time, recording.duration_s, bin_s)


def _split_from_midnight(
    start_time: datetime, duration_s: float, bin_s: int
) -> Iterator[tuple[datetime, float, float]]:
    """Yield (the bin's start time, start_s, end_s) for bins that count from midnight."""
    midnight = datetime.combine(start_time.date(), time(), start_time.tzinfo)
    midnight_s = (midnight - start_time).total_seconds()
    for index, start_s, end_s in _split_range(0, duration_s, midnight_s, bin_s):
        yield midnight + timedelta(seconds=index * bin_s), start_s, end_s


def _split_range(
    start_s: float, end_s: float, origin_s: float, bin_s: int
) -> Iterator[tuple[int, float, float]]:
    """Yield (bin index, start_s, end_s), where bin 0 starts at `origin_s`."""
    first_index = math.floor((start_s - origin_s) / bin_s)
    # A failed recording has no duration, but its bin is still listed, with no effort.
    for index in range(first_index, max(math.ceil((end_s - origin_s) / bin_s), first_index + 1)):
        bin_start_s = origin_s + index * bin_s
        yield index, max(start_s, bin_start_s), min(end_s, bin_start_s + bin_s)
