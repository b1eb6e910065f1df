"""The origination time in a Broadcast WAV `bext` chunk."""

import re
from datetime import datetime

from birdmiml.formats.tables.datetimes import try_parse_iso_datetime

CHUNK_ID = b"bext"
_DATE_FIELD, _TIME_FIELD = slice(320, 330), slice(330, 338)


def parse_start_time(chunk: bytes) -> datetime | None:
    """Return the origination date and time in `chunk`, or None."""
    date, time = (
        re.sub(rb"\D", b"", chunk[field]).decode() for field in (_DATE_FIELD, _TIME_FIELD)
    )
    return try_parse_iso_datetime(f"{date}T{time}")
