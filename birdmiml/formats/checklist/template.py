"""Writing a blank checklist."""

from collections.abc import Iterable
from pathlib import Path

from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.formats.tables.writer import write_csv


def write_template(path: Path, recordings: Iterable[Recording]) -> bool:
    """Write one `?` row per readable recording. Return False, without writing, if `path` exists."""
    if path.exists():
        return False
    rows = [(recording.file, "?") for recording in recordings if recording.status != FAILED]
    # Excel needs the byte-order mark to decode non-ASCII names.
    encoding = "utf-8" if all(file.isascii() for file, _ in rows) else "utf-8-sig"
    write_csv(path, ("file", "species"), rows, encoding=encoding)
    return True
