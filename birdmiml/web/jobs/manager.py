"""Starting, observing and cancelling a survey's job, from the server."""

import subprocess
import sys
import threading
import time
from typing import Any

from filelock import FileLock, Timeout

from birdmiml.storage.locks import ResultsBusyError
from birdmiml.web.jobs.records import JobFiles, JobRequest, JobStatus, read_record
from birdmiml.web.project import Project, write_json

# The job must not receive the terminal's Ctrl-C or hang-up, and yields the CPU to the server.
# Linux schedules sessions equally, so in a new session its niceness would have no effect.
_DETACH_OPTIONS: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    _DETACH_OPTIONS = {
        "creationflags": subprocess.CREATE_NO_WINDOW
        | subprocess.CREATE_NEW_PROCESS_GROUP
        | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    }


class JobManager:
    """The one job of `project`, which an earlier server may have started. Thread-safe."""

    def __init__(self, project: Project) -> None:
        self.files = JobFiles(project.state_directory)
        self._project = project
        self._mutex = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        with self._mutex:
            if self._process and self._process.poll() is None:
                return True
            if not self.files.request.exists():
                return False
            try:
                with FileLock(self.files.lock, timeout=0):
                    return False
            except Timeout:
                return True

    def get_job(self) -> tuple[JobRequest, JobStatus] | None:
        """Return the latest job. Its state is `running` exactly while its process lives."""
        with self._mutex:
            is_running = self.is_running()
            request = read_record(self.files.request, JobRequest)
            status = read_record(self.files.status, JobStatus)
        if not (request and status):
            return None
        if is_running:
            status.state = "running"
        elif status.state == "running":
            status.state = "cancelled" if self.files.cancellation.exists() else "interrupted"
        return request, status

    def start_job(self, request: JobRequest) -> None:
        """Start the process for `request`.

        Raises:
            ResultsBusyError: A job is running.
        """
        with self._mutex:
            if self.is_running():
                raise ResultsBusyError("a job is running; wait for it to finish, or cancel it")
            self._project.update_inputs()
            self.files.cancellation.unlink(missing_ok=True)
            write_json(self.files.request, request)
            write_json(self.files.status, JobStatus(start_time=time.time()))
            # -P keeps the working directory, which may contain any file, off the module path.
            command = [sys.executable, "-P", "-m", "birdmiml.web.jobs.process"]
            with self.files.log.open("wb") as log_stream:
                self._process = subprocess.Popen(
                    [*command, str(self._project.results_directory)],
                    stdin=subprocess.DEVNULL,
                    stdout=log_stream,
                    stderr=log_stream,
                    **_DETACH_OPTIONS,
                )

    def resume_job(self) -> None:
        """Start the latest job again. The workflows skip the work that it finished."""
        if job := self.get_job():
            request = job[0]
            request.inputs.audio_directory = self._project.inputs.audio_directory
            self.start_job(request)

    def resume_if_interrupted(self) -> None:
        if (job := self.get_job()) and job[1].state == "interrupted":
            self.resume_job()

    def cancel_job(self) -> None:
        if self.is_running():
            self.files.cancellation.touch()
