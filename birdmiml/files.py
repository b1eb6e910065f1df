"""Atomic file writes and the per-user cache directory."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

_MAX_WRITE_DURATION_S = 3600


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path and atomically rename it to `path` on success.

    On an exception, delete the temporary file and leave `path` unchanged.
    """
    temporary_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def delete_temporary_files(
    directory: Path, *, is_unlocked: Callable[[str], bool] = lambda name: False
) -> None:
    """Delete the files that `write_atomically` left in `directory` when a process was killed.

    The caller must hold a lock that excludes every other writer of `directory`, except those of
    the files for which `is_unlocked` is true. Their temporary files are deleted only when old.
    """
    for temporary_path in directory.glob(".*.partial*"):
        with suppress(FileNotFoundError):
            age_s = time.time() - temporary_path.stat().st_mtime
            if age_s > _MAX_WRITE_DURATION_S or not is_unlocked(temporary_path.name):
                temporary_path.unlink()


def get_cache_directory() -> Path:
    """Return the absolute path in `BIRDMIML_CACHE`, or else the platform's cache directory."""
    return Path(os.environ.get("BIRDMIML_CACHE") or user_cache_path("birdmiml")).absolute()
