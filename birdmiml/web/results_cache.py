"""A cache of data that is derived from the results database."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from birdmiml.storage.results_database import read_store_version
from birdmiml.survey.results import Results
from birdmiml.web.jobs.manager import JobManager
from birdmiml.web.project import Project

# While a job writes the results, a cache is rebuilt for at most this fraction of the time.
MAX_REBUILD_DUTY_CYCLE = 0.02

Value = TypeVar("Value")


class ResultsCache(Generic[Value]):
    """A value that `build_value` derives from the results, rebuilt when they change."""

    def __init__(
        self, project: Project, jobs: JobManager, build_value: Callable[[Results], Value]
    ) -> None:
        self._directory = project.results_directory
        self._jobs = jobs
        self._build_value = build_value
        self._mutex = threading.Lock()
        self._value: Value | None = None
        self._store_version: tuple[int, ...] = ()
        self._model_identity: tuple[object, ...] = ()
        self._rebuild_time = 0.0

    @contextmanager
    def acquire_value(self) -> Iterator[tuple[Value, Results]]:
        """Yield exclusive access to the value, and the results opened for the calling thread.

        Raises:
            UserError: There are no readable results.
        """
        with self._mutex:
            store_version = read_store_version(self._directory)
            with Results(self._directory) as results:
                model_identity = results.model_id, results.species
                if model_identity != self._model_identity or self._is_stale(store_version):
                    self._value = None  # The old and the new value must not both be in memory.
                if self._value is None:
                    start_time = time.monotonic()
                    self._value = self._build_value(results)
                    build_s = time.monotonic() - start_time
                    self._rebuild_time = start_time + build_s / MAX_REBUILD_DUTY_CYCLE
                    self._store_version, self._model_identity = store_version, model_identity
                yield self._value, results

    def _is_stale(self, store_version: tuple[int, ...]) -> bool:
        return store_version != self._store_version and (
            time.monotonic() >= self._rebuild_time or not self._jobs.is_running()
        )
