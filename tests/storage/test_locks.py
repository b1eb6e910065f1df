import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from birdmiml.files import write_atomically
from birdmiml.storage import locks
from birdmiml.storage.locks import ResultsBusyError, acquire_write_lock
from birdmiml.storage.results_writer import ResultsWriter

TIMEOUT_S = 30


@pytest.fixture
def lock_contended(monkeypatch):
    """An event that is set when a blocking acquisition finds its lock held."""
    event = threading.Event()

    class ObservedLock(FileLock):
        def __enter__(self):
            try:
                self.acquire(timeout=0)
            except TimeoutError:
                event.set()
                self.acquire(timeout=TIMEOUT_S)
            return self

    monkeypatch.setattr(locks, "FileLock", ObservedLock)
    return event


def open_and_close_writer(results_directory):
    with ResultsWriter(results_directory):
        pass


def test_run_started_during_table_write_blocks_and_keeps_temporary_file(tmp_path, lock_contended):
    table_path = tmp_path / "syllables.csv"
    with ThreadPoolExecutor(1) as executor:
        with acquire_write_lock(tmp_path), write_atomically(table_path) as temporary_path:
            temporary_path.write_bytes(b"rows")
            run = executor.submit(open_and_close_writer, tmp_path)
            assert lock_contended.wait(TIMEOUT_S)
            assert not run.done()
        run.result(TIMEOUT_S)
    assert table_path.read_bytes() == b"rows"


def test_write_lock_is_busy_during_run_and_free_afterwards(tmp_path):
    run_started, run_may_finish = threading.Event(), threading.Event()

    def hold_writer():
        with ResultsWriter(tmp_path):
            run_started.set()
            assert run_may_finish.wait(TIMEOUT_S)

    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(hold_writer)
        assert run_started.wait(TIMEOUT_S)
        with pytest.raises(ResultsBusyError, match="retry"), acquire_write_lock(tmp_path):
            pass
        run_may_finish.set()
        run.result(TIMEOUT_S)
    with acquire_write_lock(tmp_path):
        pass


def test_second_run_is_rejected_without_deleting_temporary_files(tmp_path):
    with ResultsWriter(tmp_path), write_atomically(tmp_path / "species.csv") as temporary_path:
        temporary_path.touch()
        with pytest.raises(ResultsBusyError, match="another run is writing"):
            ResultsWriter(tmp_path)
        assert temporary_path.exists()


def test_run_deletes_temporary_files_of_killed_process(tmp_path):
    temporary_path = tmp_path / ".species.csv.0123abcd.partial"
    temporary_path.touch()
    open_and_close_writer(tmp_path)
    assert not temporary_path.exists()


def test_run_keeps_temporary_file_of_model_that_train_is_saving(tmp_path):
    with write_atomically(tmp_path / "reviewed.birdmiml") as temporary_path:
        temporary_path.write_bytes(b"model")
        open_and_close_writer(tmp_path)
    assert (tmp_path / "reviewed.birdmiml").read_bytes() == b"model"
