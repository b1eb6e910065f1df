"""Metadata in AudioMoth WAV comments and file names."""

import re
from contextlib import suppress
from datetime import datetime

from birdmiml.formats.tables.datetimes import parse_utc_offset

_TIMESTAMP = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(\.\d+)? (\d\d)/(\d\d)/(\d{4}) \(UTC([+-]\d+(?::\d+)?)?\)"
)
_DEVICE_ID = re.compile(r"AudioMoth ([0-9A-F]{16})")
_DERIVED_COMMENT = re.compile(r"Split from .* as file \d+ of \d+")
_TRIGGERED_STEM = re.compile(r"(.*_)?(\d{6}|[0-9A-F]{8})T")


def parse_start_time(comment: str) -> datetime | None:
    """Return the timezone-aware start time in `comment`, or None."""
    if match := _TIMESTAMP.search(comment):
        time, fraction, day, month, year, offset = match.groups("")
        with suppress(ValueError):
            start_time = datetime.fromisoformat(f"{year}-{month}-{day}T{time}{fraction}")
            return start_time.replace(tzinfo=parse_utc_offset(offset))
    return None


def parse_recorder(comment: str) -> str:
    """Return the device id in `comment`, or an empty string."""
    match = _DEVICE_ID.search(comment)
    return match[1] if match else ""


def is_triggered(stem: str) -> bool:
    """Return whether `stem` names a triggered recording, which omits silent intervals."""
    return bool(_TRIGGERED_STEM.fullmatch(stem))


def is_split(comment: str) -> bool:
    """Return whether the AudioMoth app wrote `comment` in place of the time, zone and device id."""
    return bool(_DERIVED_COMMENT.match(comment))
