"""Debounced updates of the tables and the report while verdicts are being saved."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loky import ProcessPoolExecutor

from birdmiml.progress import Progress
from birdmiml.storage.locks import ResultsBusyError
from birdmiml.storage.results_database import DATABASE_FILE
from birdmiml.workflow.outputs import has_stale_outputs, refresh_outputs
from birdmiml.workflow.review import TABLE_WRITE_ERRORS, log_stale_tables

MIN_DELAY_S = 2.0
# Larger tables take longer to write, so their delay is longer.
DELAY_S_PER_DATABASE_BYTE = 3e-7
# Larger results are written by another process, which leaves the server its memory and the GIL.
MAX_IN_PROCESS_DATABASE_BYTES = 10_000_000


class DebouncedTableWriter:
    """Rewrites the tables in a background thread, after the last `schedule_write`.

    A write that finds the write lock busy is retried every `delay_s`. All methods are thread-safe.
    """

    def __init__(self, results_directory: Path, progress: Progress) -> None:
        self.delay_s = MIN_DELAY_S
        self._results_directory = results_directory
        self._database_path = results_directory / DATABASE_FILE
        self._progress = progress
        self._timer_mutex = threading.Lock()
        self._timer: threading.Timer | None = None
        self._is_closed = False
        self._write_mutex = threading.Lock()
        self._is_retrying = False

    def schedule_write(self) -> None:
        """Start or restart the timer. Has no effect after `close`."""
        with self._timer_mutex:
            if self._is_closed:
                return
            if self._timer:
                self._timer.cancel()
            size_bytes = self._database_path.stat().st_size if self._database_path.exists() else 0
            delay_s = self.delay_s + DELAY_S_PER_DATABASE_BYTE * size_bytes
            self._timer = threading.Timer(delay_s, self.write_tables)
            self._timer.daemon = True
            self._timer.start()

    @contextmanager
    def suspend_writes(self) -> Iterator[None]:
        """Wait for a write in progress, and delay further writes until the block exits."""
        with self._write_mutex:
            yield

    def close(self) -> None:
        """Cancel the timer and write any pending change, without a retry."""
        with self._timer_mutex:
            self._is_closed = True
            if self._timer:
                self._timer.cancel()
        self.write_tables()

    def write_tables(self) -> None:
        """Write any pending change now, if there are results."""
        if not self._database_path.exists():
            return
        with self._write_mutex:
            was_retrying, self._is_retrying = self._is_retrying, False
            try:
                self._refresh_outputs()
            except ResultsBusyError as error:
                # A run can hold the lock for hours, so warn only on the first and last attempts.
                if not was_retrying or self._is_closed:
                    log_stale_tables(self._progress, error)
                self._is_retrying = True
                self.schedule_write()
            except TABLE_WRITE_ERRORS as error:
                log_stale_tables(self._progress, error)

    def _refresh_outputs(self) -> None:
        if self._database_path.stat().st_size <= MAX_IN_PROCESS_DATABASE_BYTES:
            refresh_outputs(self._results_directory)
        elif has_stale_outputs(self._results_directory):
            # With the timeout, the worker also exits if the server has been killed.
            with ProcessPoolExecutor(1, timeout=1) as executor:
                executor.submit(refresh_outputs, self._results_directory).result()
