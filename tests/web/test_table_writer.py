"""Interleavings of the server's table writes with verdicts and with `annotate` runs."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from birdmiml.report.csv_tables import write_tables
from birdmiml.storage.locks import ResultsBusyError, acquire_write_lock
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.web.table_writer import DebouncedTableWriter
from birdmiml.workflow.outputs import refresh_outputs
from tests.support.fixtures import CapturingProgress
from tests.support.review_factory import N_FILES, add_robin_verdicts, count_table_verdicts

TIMEOUT_S = 30
WARNING_TEXT = "not yet in the tables"


@pytest.fixture
def progress():
    return CapturingProgress()


@pytest.fixture
def table_writer(results_directory, progress):
    """A writer with a short delay, and verdicts that are not yet in the tables."""
    with closing(DebouncedTableWriter(results_directory, progress)) as table_writer:
        table_writer.delay_s = 0.01
        add_robin_verdicts(results_directory)
        yield table_writer


@pytest.fixture
def write_barrier(monkeypatch):
    """Pause the next table write after its files are written, while it holds the write lock.

    The first `wait` returns when the write has paused, and the second resumes it.
    """
    barrier = threading.Barrier(2, timeout=TIMEOUT_S)

    def write_and_pause(*arguments):
        monkeypatch.setattr("birdmiml.workflow.outputs.write_tables", write_tables)
        write_tables(*arguments)
        barrier.wait()
        barrier.wait()

    monkeypatch.setattr("birdmiml.workflow.outputs.write_tables", write_and_pause)
    return barrier


def test_write_during_run_warns_once_and_retries_until_run_ends(
    table_writer, results_directory, progress, monkeypatch
):
    busy_attempts, write_finished = threading.Semaphore(0), threading.Event()

    def refresh_and_signal(*arguments):
        try:
            was_stale = refresh_outputs(*arguments)
        except ResultsBusyError:
            busy_attempts.release()
            raise
        write_finished.set()
        return was_stale

    monkeypatch.setattr("birdmiml.web.table_writer.refresh_outputs", refresh_and_signal)
    with ResultsWriter(results_directory):
        table_writer.schedule_write()
        assert all(busy_attempts.acquire(timeout=TIMEOUT_S) for _ in range(3))
        assert count_table_verdicts(results_directory) == 0
    assert write_finished.wait(TIMEOUT_S)
    assert count_table_verdicts(results_directory) == N_FILES
    assert progress.text.count(WARNING_TEXT) == 1


def test_run_during_write_waits_for_write_lock(table_writer, results_directory, write_barrier):
    def open_results_writer():
        with ResultsWriter(results_directory):
            pass

    table_writer.schedule_write()
    write_barrier.wait()
    with pytest.raises(ResultsBusyError), acquire_write_lock(results_directory):
        pass
    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(open_results_writer)
        is_blocked = not wait([run], timeout=0.2).done
        write_barrier.wait()
        run.result(TIMEOUT_S)
    assert is_blocked
    assert count_table_verdicts(results_directory) == N_FILES


def test_verdict_change_during_write_is_included_in_next_write(
    table_writer, results_directory, write_barrier
):
    table_writer.schedule_write()
    write_barrier.wait()
    VerdictStore(results_directory).undo_last_step()
    # The tables are now newer than the change, although they do not include it.
    (results_directory / "syllables.csv").touch()
    write_barrier.wait()
    table_writer.close()
    assert count_table_verdicts(results_directory) == 0


def test_close_during_run_warns_and_leaves_tables_unchanged(
    table_writer, results_directory, progress
):
    with ResultsWriter(results_directory):
        table_writer.close()
    assert WARNING_TEXT in progress.text
    assert count_table_verdicts(results_directory) == 0


def test_large_results_are_written_by_another_process(table_writer, results_directory, monkeypatch):
    monkeypatch.setattr("birdmiml.web.table_writer.MAX_IN_PROCESS_DATABASE_BYTES", 0)
    monkeypatch.setattr("birdmiml.workflow.outputs.write_tables", None)  # In this process only.
    table_writer.write_tables()
    assert count_table_verdicts(results_directory) == N_FILES
