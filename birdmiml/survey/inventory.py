"""Survey diagnostics from file metadata: daily effort, duplicate files and clock errors."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from hashlib import sha256
from itertools import pairwise
from pathlib import Path, PurePosixPath

from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.formats.filenames import parse_start_time
from birdmiml.hashing import compute_content_hash

_DAY = timedelta(days=1)
_CLOCK_TOLERANCE_S = 60.0
_EFFORT_RELATIVE_TOLERANCE = 0.005
_MAX_FULL_HASH_BYTES = 4 * 2**20

# The start time in UTC, the file and the duration in seconds.
_Interval = tuple[datetime, str, float]


@dataclass
class DailyEffort:
    """The audio per day from `first_day` to `last_day`, which are None for undated files."""

    site: str
    first_day: date | None
    last_day: date | None
    n_files: int = 0
    duration_s: float = 0.0


def compute_daily_effort(recordings: Sequence[Recording]) -> list[DailyEffort]:
    """Sum audio by site and day. Consecutive days with equal effort, or none, share a row."""
    efforts: dict[tuple[str, date | None], DailyEffort] = {}
    for recording in recordings:
        if recording.status != FAILED:
            for index, (day, duration_s) in enumerate(_split_by_day(recording)):
                site = recording.site
                effort = efforts.setdefault((site, day), DailyEffort(site, day, day))
                effort.n_files += index == 0
                effort.duration_s += duration_s
    rows: list[DailyEffort] = []
    for effort in sorted(
        efforts.values(), key=lambda item: (item.site, item.first_day or date.max)
    ):
        previous = rows[-1] if rows and rows[-1].site == effort.site else None
        if previous and previous.last_day and effort.first_day:
            tolerance_s = _EFFORT_RELATIVE_TOLERANCE * previous.duration_s
            if effort.first_day - previous.last_day > _DAY:
                gap = previous.last_day + _DAY, effort.first_day - _DAY
                rows.append(DailyEffort(effort.site, *gap))
            elif (
                previous.n_files == effort.n_files
                and abs(previous.duration_s - effort.duration_s) <= tolerance_s
            ):
                previous.last_day = effort.last_day
                continue
        rows.append(effort)
    return rows


def find_duplicates(recordings: Sequence[Recording]) -> list[list[str]]:
    """Return the groups of files with equal content, refined by keys of increasing cost."""
    groups = [
        [(item.file, item.path) for item in recordings if item.path and item.status != FAILED]
    ]
    for compute_key in (os.path.getsize, _read_middle_bytes, _hash_file):
        subgroups = defaultdict(list)
        for index, group in enumerate(groups):
            for file, path in group:
                subgroups[index, compute_key(path)].append((file, path))
        groups = [group for group in subgroups.values() if len(group) > 1]
    return sorted([file for file, _ in group] for group in groups)


def find_clock_errors(recordings: Sequence[Recording], now: datetime) -> dict[str, list[str]]:
    """Map the description of each clock error to the affected files. `now` is naive local time."""
    errors = defaultdict(list)
    intervals_by_recorder: dict[tuple[str, str], list[_Interval]] = defaultdict(list)
    for recording in recordings:
        start, file = recording.start_time, recording.file
        if start is None or recording.status == FAILED:
            continue
        wall_time = start.replace(tzinfo=None)
        if wall_time.year <= 1980 or (wall_time.year, wall_time.month) == (2000, 1):
            errors["a clock that was never set"].append(f"{file} ({wall_time.date()})")
        elif wall_time > now + _DAY:
            errors["a start in the future"].append(f"{file} ({wall_time.date()})")
        elif recording.recorder or recording.site:
            utc_time = wall_time - (start.utcoffset() or timedelta())
            intervals = intervals_by_recorder[recording.site, recording.recorder]
            intervals.append((utc_time, file, recording.duration_s))
        filename_time = parse_start_time(PurePosixPath(file).stem) or wall_time
        difference_s = abs((filename_time.replace(tzinfo=None) - wall_time).total_seconds())
        if difference_s > _CLOCK_TOLERANCE_S and not recording.is_deployed:
            errors["a different time in the name than in the header, which is used"].append(
                f"{file} ({wall_time})"
            )
    for intervals in intervals_by_recorder.values():
        for (start, file, duration_s), (next_start, next_file, _) in pairwise(sorted(intervals)):
            overlap_s = duration_s - (next_start - start).total_seconds()
            if overlap_s > min(_CLOCK_TOLERANCE_S, duration_s / 2):
                errors["a start before the end of the same recorder's previous file"].append(
                    f"{next_file} (during {file})"
                )
    return dict(errors)


def _read_middle_bytes(path: Path) -> bytes:
    with path.open("rb", buffering=0) as stream:
        stream.seek(stream.seek(0, os.SEEK_END) // 2)
        return stream.read(256)


def _hash_file(path: Path) -> str:
    if path.stat().st_size > _MAX_FULL_HASH_BYTES:
        return compute_content_hash(path)
    return sha256(path.read_bytes()).hexdigest()


def _split_by_day(recording: Recording) -> Iterator[tuple[date | None, float]]:
    if recording.start_time is None:
        yield None, recording.duration_s
        return
    start = recording.start_time.replace(tzinfo=None)
    end = start + timedelta(seconds=recording.duration_s)
    while start < end:
        stop = min(end, datetime.combine(start.date() + _DAY, time()))
        yield start.date(), (stop - start).total_seconds()
        start = stop
