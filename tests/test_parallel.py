import os
import time

import pytest

from birdmiml.errors import UserError
from birdmiml.parallel import WorkerPool, resolve_job_count


@pytest.mark.parametrize(("n_jobs", "use_processes"), [(1, False), (2, False), (2, True)])
def test_map_returns_results_in_task_order(n_jobs, use_processes):
    with WorkerPool(n_jobs, use_processes=use_processes) as pool:
        assert list(pool.map(abs, range(0, -30, -1))) == list(range(30))


def test_map_with_processes_shares_tasks_with_this_process():
    def get_pid(_):
        time.sleep(0.1)
        return os.getpid()

    with WorkerPool(2, use_processes=True) as pool:
        pids = set(pool.map(get_pid, range(4)))
    assert len(pids) == 2 and os.getpid() in pids


def test_map_bounds_pending_tasks():
    tasks = iter(range(100))
    with WorkerPool(2) as pool:
        assert next(pool.map(abs, tasks)) == 0
        assert next(tasks) == pool.max_pending_tasks


def test_map_raises_user_error_when_worker_process_exits():
    parent_pid = os.getpid()

    def exit_in_worker(_):
        if os.getpid() != parent_pid:
            os._exit(1)
        time.sleep(0.1)  # Otherwise this process could run every task.

    with (
        pytest.raises(UserError, match="worker terminated unexpectedly"),
        WorkerPool(2, use_processes=True) as pool,
    ):
        list(pool.map(exit_in_worker, range(3)))


def test_resolve_job_count_counts_negative_values_from_all_cores():
    assert resolve_job_count(None) == resolve_job_count(-1)
    assert resolve_job_count(-2) == max(1, resolve_job_count(-1) - 1)
    assert resolve_job_count(-10_000) == 1


def test_resolve_job_count_rejects_zero():
    with pytest.raises(UserError, match="--jobs 0"):
        resolve_job_count(0)
