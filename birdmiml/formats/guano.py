"""The timestamp, serial number and position in a GUANO metadata chunk."""

import re
from datetime import datetime

CHUNK_ID = b"guan"


def parse_chunk(chunk: bytes) -> tuple[datetime | None, str]:
    """Return the start time or None, and the serial number or an empty string."""
    if not chunk:
        return None, ""
    from guano import GuanoFile

    # Parse only the required fields, so that a malformed line elsewhere has no effect.
    lines = re.findall(rb"^(?:Timestamp|Serial) *:.*", chunk, re.MULTILINE)
    try:
        fields = dict(GuanoFile.from_string(b"\n".join(lines), strict=True).items())
    except ValueError:
        return None, ""
    return _convert_timestamp(fields.get("Timestamp")), str(fields.get("Serial", ""))


def parse_position(chunk: bytes) -> tuple[float, float] | None:
    """Return the latitude and longitude, or None. A recorder with no GPS fix writes zeros."""
    if match := re.search(rb"^Loc Position *: *([+-]?\d+\.?\d*) +([+-]?\d+\.?\d*)", chunk, re.M):
        latitude, longitude = map(float, match.groups())
        if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    return None


def _convert_timestamp(timestamp: object) -> datetime | None:
    """Replace the library's tzinfo class with `datetime.timezone`; return None if invalid."""
    if not isinstance(timestamp, datetime):
        return None
    try:
        return datetime.fromisoformat(timestamp.isoformat())
    except ValueError:
        return None
