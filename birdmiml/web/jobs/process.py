"""The process of a job: `python -m birdmiml.web.jobs.process RESULTS_DIR`."""

import _thread
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from filelock import FileLock

from birdmiml.errors import EXPECTED_ERRORS, describe_error
from birdmiml.progress import Progress
from birdmiml.web.jobs.records import JobFiles, JobMessage, JobRequest, JobStatus
from birdmiml.web.messages import reword_message
from birdmiml.web.project import STATE_DIRECTORY, Project, write_json

REPORT_INTERVAL_S = 0.25
CANCEL_TIMEOUT_S = 3.0
LOCK_TIMEOUT_S = 10.0
MIN_ESTIMATE_INTERVAL_S = 1.0
MAX_MESSAGES = 200
NICENESS = 10


class StatusProgress(Progress):
    """Records messages and the current stage in `status`."""

    def __init__(self, status: JobStatus) -> None:
        self.status = status

    def log_info(self, message: str) -> None:
        self._add_message(message, is_warning=False)

    def log_warning(self, message: str) -> None:
        self._add_message(message, is_warning=True)

    @contextmanager
    def track_progress(self, title: str, total: float) -> Iterator[Callable[[float], None]]:
        status, completed = self.status, 0.0
        first_sample: tuple[float, float] | None = None

        def advance(increment: float) -> None:
            nonlocal completed, first_sample
            completed += increment
            status.fraction = min(completed / total, 1) if total else None
            # The rate excludes the first increment, which includes loading and compilation.
            first_sample = first_sample or (monotonic(), completed)
            first_time, first_completed = first_sample
            elapsed_s = monotonic() - first_time
            if elapsed_s >= MIN_ESTIMATE_INTERVAL_S and completed > first_completed:
                rate = (completed - first_completed) / elapsed_s
                status.remaining_s = max(total - completed, 0) / rate

        status.stage, status.fraction, status.remaining_s = title, 0.0, None
        try:
            yield advance
        finally:
            status.stage, status.fraction, status.remaining_s = "Working", None, None

    def _add_message(self, raw_text: str, *, is_warning: bool) -> None:
        message = JobMessage(text=reword_message(raw_text), is_warning=is_warning)
        if message.text and message not in self.status.messages:
            self.status.messages = [*self.status.messages, message][-MAX_MESSAGES:]


def run_job(results_directory: Path) -> None:
    """Run the saved request of `results_directory`, and save its status until it ends."""
    files = JobFiles(results_directory / STATE_DIRECTORY)
    with FileLock(files.lock, timeout=LOCK_TIMEOUT_S):
        status = JobStatus.model_validate_json(files.status.read_bytes())
        stop_event = threading.Event()
        reporter = threading.Thread(target=_report_status, args=(files, status, stop_event))
        try:
            reporter.start()
            _execute_request(results_directory, files, StatusProgress(status))
            status.state = "finished"
        except KeyboardInterrupt:
            status.state = "cancelled"
        except EXPECTED_ERRORS as error:
            status.state, status.error = "failed", reword_message(describe_error(error))
        except Exception as error:
            traceback.print_exc()
            status.state = "failed"
            status.error = f"unexpected error ({error!r}); the traceback is in {files.log}"
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            stop_event.set()
        reporter.join()
        write_json(files.status, status)


def _execute_request(results_directory: Path, files: JobFiles, progress: Progress) -> None:
    # Imported here so that a job reports its status, and can be cancelled, while this loads.
    from birdmiml.web.jobs.tasks import TASKS

    request = JobRequest.model_validate_json(files.request.read_bytes())
    project = Project(results_directory)
    project.inputs = request.inputs
    TASKS[request.kind](project, request, progress)


def _report_status(files: JobFiles, status: JobStatus, stop_event: threading.Event) -> None:
    """Save `status` periodically until `stop_event`, and interrupt the job if it is cancelled."""
    while not stop_event.wait(REPORT_INTERVAL_S):
        with suppress(OSError):  # Windows cannot replace a file while the server reads it.
            write_json(files.status, status)
        if files.cancellation.exists():
            _thread.interrupt_main()
            # Compiled code does not see the interrupt. The stores tolerate an abrupt exit.
            if not stop_event.wait(CANCEL_TIMEOUT_S):
                os._exit(1)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(NICENESS)
    # A server that was started in the background passes on an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logging.basicConfig()
    run_job(Path(sys.argv[1]))
