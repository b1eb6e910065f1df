"""The inter-process locks of a results directory.

`.lock` admits one `annotate` run at a time. `.write.lock` is held by any process that writes the
database or the tables, or that deletes temporary files. A run holds both. The review server takes
only `.write.lock`, so that it can delay a run but never cause it to fail.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from birdmiml.errors import UserError
from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY

_RUN_LOCK_FILE = ".lock"
_WRITE_LOCK_FILE = ".write.lock"
_EXPORT_LOCK_FILE = ".lock"


class ResultsBusyError(UserError):
    """Another process or thread holds a lock on the results directory."""


@contextmanager
def acquire_run_locks(results_directory: Path) -> Iterator[None]:
    """Hold the run lock and the write lock, blocking until a write in progress has finished.

    Raises:
        ResultsBusyError: if another run holds the run lock.
    """
    message = (
        f"another run is writing to {results_directory}; wait for it to finish, or pass a "
        "different --out"
    )
    with (
        _acquire_without_blocking(results_directory / _RUN_LOCK_FILE, message),
        FileLock(results_directory / _WRITE_LOCK_FILE),
    ):
        yield


@contextmanager
def acquire_write_lock(results_directory: Path) -> Iterator[None]:
    """Hold the write lock, without blocking.

    Raises:
        ResultsBusyError: if the write lock is already held.
    """
    message = f"another run is writing to {results_directory}; retry when it has finished"
    with _acquire_without_blocking(results_directory / _WRITE_LOCK_FILE, message):
        yield


@contextmanager
def acquire_export_lock(results_directory: Path) -> Iterator[None]:
    """Hold the lock of the exports directory, blocking until another export has finished."""
    exports_directory = results_directory / EXPORTS_DIRECTORY
    exports_directory.mkdir(exist_ok=True)
    with FileLock(exports_directory / _EXPORT_LOCK_FILE):
        yield


@contextmanager
def _acquire_without_blocking(lock_path: Path, busy_message: str) -> Iterator[None]:
    lock = FileLock(lock_path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ResultsBusyError(busy_message) from None
    try:
        yield
    finally:
        lock.release()
