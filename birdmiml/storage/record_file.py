"""A disposable zip file that holds one record."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from birdmiml.files import write_atomically
from birdmiml.storage.codec import decode_record, encode_record


def load_record(path: Path, name: str) -> Any:
    """Return the record `name` in the file at `path`, or None if it is missing or unreadable."""
    with suppress(OSError, BadZipFile, KeyError, ValueError), ZipFile(path) as archive:
        return decode_record(archive, name)
    return None


def save_record(path: Path, name: str, record: object) -> None:
    """Atomically replace the file at `path` with one that holds `record` as `name`."""
    with write_atomically(path) as temporary_path, ZipFile(temporary_path, "w") as archive:
        encode_record(archive, name, record)
