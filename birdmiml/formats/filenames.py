"""Start times, recorder names and coordinates encoded in audio file and directory names."""

import re
from datetime import datetime, timedelta

from birdmiml.formats.tables.datetimes import try_parse_iso_datetime

_DATE = r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.]?(?P<month>\d\d)[-_.]?(?P<day>\d\d)"
# Both separators of a time of day are equal: `0012_03` is a track and a segment number.
_TIME = (
    r"(?P<hour>\d\d)(?:(?P<separator>[-_.:\uf03a]?)|h)"
    r"(?P<minute>\d\d)(?(separator)(?P=separator)|m)(?P<second>\d\d)"
)
_FRACTION = r"(?:(?:[.,]|(?=(?:\d{3}){1,2}[Z+-]))(?P<fraction>\d{1,6}))?"
# Only the offsets of real time zones, so that a counter such as `-0012` is not one.
_ZONE = (
    r"(?:(?P<utc>Z(?![a-z])|[_ ]?\(?(?:UTC|GMT)(?![+-]\d))|(?:[_ ]?\(?(?:UTC|GMT))?(?P<offset>"
    r"\+(?:0\d|1[0-4])(?:[:_-]?(?:00|30|45))?|-(?:0[1-9]|1[0-2]):?(?:00|30)"
    r"|(?<=UTC|GMT)[+-]\d\d?))?"
)
_NOT_HEXADECIMAL = r"(?!\d|(?i:[a-f]+\d|[a-f]{2}-[0-9a-f]{4}-))"
_TIMESTAMP = re.compile(rf"{_DATE}[-_ T$]{{0,2}}{_TIME}{_NOT_HEXADECIMAL}{_FRACTION}{_ZONE}(?!\d)")
_TIMESTAMP_WITH_FRACTION = re.compile(rf"{_DATE}T{_TIME}{_FRACTION}{_ZONE}(?<=[Z05])(?=_|$)")
_BIRDNET_PI_TIMESTAMP = re.compile(rf"{_DATE}-birdnet-(?:RTSP_\d+-)?{_TIME}(?!\d)")
# BirdNET-Go writes the species, its confidence, and the local time followed by Z.
_BIRDNET_GO_PREFIX = re.compile(r".+_\d{1,3}p_")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEXADECIMAL_UNIX_TIME = re.compile(r"(?!\d+$)[5-7][0-9A-F]{7}")
# A Song Meter's channel suffix, or the S before a Frontier Labs start time.
_PREFIX_MARKER = re.compile(r"_+0(\+1)?__$|_1__$|(^|_)S$")
COORDINATES = re.compile(r"[\[_]([+-]?\d{1,2}\.\d{3,})(?:[ _,]+|(?=[+-]))([+-]?\d{1,3}\.\d{3,})\]?")


def parse_start_time(stem: str) -> datetime | None:
    """Return the timestamp in `stem`, with its UTC offset if it has one, or None."""
    if _HEXADECIMAL_UNIX_TIME.fullmatch(stem):
        return datetime(1970, 1, 1) + timedelta(seconds=int(stem, 16))
    if not (match := _find_timestamp(stem)):
        return None
    fields = {"fraction": "", "utc": "", "offset": ""} | match.groupdict("")
    zone = "Z" if fields["utc"] and not _is_detection_clip(match) else ""
    if offset := fields["offset"]:
        zone = offset[0] + re.sub(r"\D", "", offset).zfill(2)
    text = "{year}-{month}-{day}T{hour}:{minute}:{second}.{fraction:0<6}".format_map(fields)
    return try_parse_iso_datetime(text + zone)


def parse_recorder(stem: str) -> str:
    """Return the prefix before the timestamp in `stem`, or an empty string."""
    match = _find_timestamp(stem)
    if not match or _is_detection_clip(match):
        return ""
    return _PREFIX_MARKER.sub("", match.string[: match.start()]).strip("_- ")


def parse_coordinates(file: str) -> tuple[float, float] | None:
    """Return the latitude and longitude that Frontier Labs recorders put in a path, or None."""
    for match in COORDINATES.finditer(file):
        latitude, longitude = map(float, match.groups())
        # Two unsigned numbers without brackets are usually a clip's start and end.
        has_notation = match[0].startswith("[") or match[2].startswith(("+", "-"))
        if has_notation and 0 < abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    return None


def _find_timestamp(stem: str) -> re.Match[str] | None:
    stem = _UUID.sub("", stem)
    patterns = _BIRDNET_PI_TIMESTAMP, _TIMESTAMP_WITH_FRACTION, _TIMESTAMP
    return next(filter(None, (pattern.search(stem) for pattern in patterns)), None)


def _is_detection_clip(match: re.Match[str]) -> bool:
    """Return whether the text before the timestamp is a detected species, not a recorder."""
    prefix = match.string[: match.start()]
    return match.re is _BIRDNET_PI_TIMESTAMP or bool(_BIRDNET_GO_PREFIX.fullmatch(prefix))
