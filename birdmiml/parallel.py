"""An ordered parallel map over threads, processes or a Dask cluster."""

import gc
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any, Self, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from birdmiml.errors import UserError

Task = TypeVar("Task")
Result = TypeVar("Result")

PENDING_TASKS_PER_JOB = 4
PENDING_TASKS_ON_CLUSTER = 256
CONNECT_TIMEOUT_S = 10
SWITCH_INTERVAL_S = 1e-4
# A first run needs these kernels after those of the spectrogram and the segmentation.
_COMPILE_LATER_KERNELS = "from birdmiml.audio.analysis import compile_kernels; compile_kernels()"


def resolve_job_count(n_jobs: int | None) -> int:
    """Return a positive job count. None and -1 mean all cores, -2 all but one, and so on."""
    if n_jobs == 0:
        raise UserError(
            "--jobs 0: the job count cannot be 0. Pass 1 or more, or omit it to use every core"
        )
    if n_jobs is not None and n_jobs > 0:
        return min(n_jobs, max(2, os.cpu_count() or n_jobs))
    from loky import cpu_count

    return max(1, cpu_count() + 1 + (n_jobs or -1))


class WorkerPool:
    """A context manager that runs tasks with one BLAS thread each, so all backends round alike.

    Args:
        n_jobs: The number of local workers; see `resolve_job_count`.
        cluster: The address of a Dask scheduler, which replaces the local workers.
        use_processes: Make every worker but one a process, which starts slowly but avoids the GIL.
            The remaining worker is a thread, which works while the others start.

    Raises:
        UserError: `n_jobs` is 0, the scheduler is unreachable or a worker terminates.
    """

    def __init__(
        self, n_jobs: int | None = None, *, cluster: str | None = None, use_processes: bool = False
    ) -> None:
        self.n_jobs, self.cluster = resolve_job_count(n_jobs), cluster
        self.use_processes = use_processes
        self.max_pending_tasks = (
            PENDING_TASKS_ON_CLUSTER if cluster else PENDING_TASKS_PER_JOB * self.n_jobs
        )
        self._process_pool: Executor | None = None
        self._main_process_lock = threading.Lock()
        self._worker_errors: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            _raise_malloc_trim_threshold()
            stack.enter_context(threadpool_limits(1))
            self._executor = self._start_executor(stack)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _start_executor(self, stack: ExitStack) -> Executor | None:
        if self.cluster:
            executor, worker_error = _connect_cluster(self.cluster, stack)
            self._worker_errors += (worker_error,)
            return executor
        if self.n_jobs == 1:
            return None
        from birdmiml.compiled import compile_concurrently  # Imports numba, which is slow.

        stack.enter_context(compile_concurrently(_COMPILE_LATER_KERNELS))
        if self.use_processes:
            self._process_pool = _start_process_pool(self.n_jobs - 1, stack)
        # A thread that returns from a kernel would otherwise wait up to 5 ms for the GIL.
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        thread_pool = ThreadPoolExecutor(self.n_jobs)
        stack.callback(thread_pool.shutdown, cancel_futures=True)
        return thread_pool

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield results in task order, with at most `max_pending_tasks` submitted at a time."""
        if self._executor is None:
            yield from map(function, tasks)
            return
        run_task = _run_single_threaded if self.cluster else self._run_locally
        pending_futures: deque[Future] = deque()
        try:
            for task in tasks:
                pending_futures.append(self._executor.submit(partial(run_task, function, task)))
                if len(pending_futures) >= self.max_pending_tasks:
                    yield pending_futures.popleft().result()
            while pending_futures:
                yield pending_futures.popleft().result()
        except self._worker_errors as error:
            raise UserError(
                f"a worker terminated unexpectedly ({type(error).__name__}), possibly out of "
                "memory. Completed results are saved: run the same command again"
            ) from error

    def _run_locally(self, function: Callable[[Task], Result], task: Task) -> Result:
        """Run `task` in this thread, or in a worker process if another thread is running one."""
        if self._process_pool is None:
            return function(task)
        if not self._main_process_lock.acquire(blocking=False):
            return self._process_pool.submit(_run_single_threaded, function, task).result()
        try:
            return function(task)
        finally:
            self._main_process_lock.release()


def _start_process_pool(n_processes: int, stack: ExitStack) -> Executor:
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    parent_pipe, _ = map(stack.enter_context, Pipe(duplex=False))
    arguments = parent_pipe, gc.get_threshold()
    executor = ProcessPoolExecutor(n_processes, initializer=_start_worker, initargs=arguments)
    # No task is running by then, and an interpreter that has imported numba exits slowly.
    stack.callback(executor.shutdown, kill_workers=True)
    return executor


def _connect_cluster(address: str, stack: ExitStack) -> tuple[Executor, type[Exception]]:
    """Return the cluster's executor and the exception type for a task that kills workers."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError(
            '--cluster requires Dask. In the birdmiml directory, run: pip install ".[cluster]"'
        ) from None
    try:
        client = stack.enter_context(
            Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"--cluster {address}: cannot connect to a Dask scheduler "
            f"(timeout {CONNECT_TIMEOUT_S} s): {error}. "
            "Pass the address printed by `dask scheduler`"
        ) from error
    if not client.nthreads():
        logging.getLogger("birdmiml").info("The cluster has no workers yet; waiting for one.")
    return client.get_executor(pure=False), KilledWorker


def _run_single_threaded(function: Callable[[Task], Result], task: Task) -> Result:
    _initialise_process()
    return function(task)


@cache
def _initialise_process() -> None:
    _raise_malloc_trim_threshold()
    threadpool_limits(1)


def _raise_malloc_trim_threshold() -> None:
    """Stop glibc from unmapping each window's arrays, which costs a quarter of the run time.

    glibc retains free blocks up to the size of the largest block freed so far, if under 32 MB.
    """
    np.empty(31 * 2**20, np.uint8)


def _start_worker(parent_pipe: Any, gc_thresholds: tuple[int, ...]) -> None:
    """Ignore SIGINT in this worker, and exit when the parent process exits or is killed."""

    def exit_on_disconnect() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    gc.set_threshold(*gc_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_on_disconnect, daemon=True).start()
