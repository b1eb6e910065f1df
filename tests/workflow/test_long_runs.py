"""Parallel, distributed and interrupted runs of `annotate` must write identical tables."""

import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import pytest

import birdmiml
from birdmiml import parallel
from birdmiml.extraction import chunks, extractor
from birdmiml.progress import Progress
from birdmiml.storage.results_database import DATABASE_FILE
from birdmiml.survey.results import Results
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import read_tables, start_cli_process

COMMIT_EVERY_RECORDING_PROGRAM = (
    "-c",
    "import birdmiml.cli, birdmiml.storage.results_writer as writer\n"
    "writer.COMMIT_INTERVAL_S = 0\n"
    "birdmiml.cli.main()",
)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


class InterruptingProgress(Progress):
    """Calls `callback` once, after the sixth chunk has been labelled."""

    def __init__(self, callback):
        self.callback, self.chunk_count = callback, 0

    @contextmanager
    def track_progress(self, title, total):
        yield self.count_chunk

    def count_chunk(self, _):
        self.chunk_count += 1
        if self.chunk_count == 6:
            self.callback()


def query_database(results_directory, statement):
    with closing(sqlite3.connect(results_directory / DATABASE_FILE)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture(scope="module")
def large_survey(small_survey, tmp_path_factory):
    """An audio directory with the small survey, a long recording and an empty file."""
    audio_directory = tmp_path_factory.mktemp("large-survey") / "field"
    shutil.copytree(small_survey.audio_directory, audio_directory)
    compose_scene(SPECIES[:3], 60, seed=9).write_audio(audio_directory / "long.wav", 16_000)
    (audio_directory / "empty.wav").touch()
    return audio_directory


@pytest.fixture(scope="module")
def run_annotate(large_survey, trained_model):
    def run_and_read_tables(results_directory, **options):
        birdmiml.annotate(
            large_survey, model=trained_model.path, out=results_directory, images="none", **options
        )
        return read_tables(results_directory)

    return run_and_read_tables


@pytest.fixture(scope="module")
def uninterrupted_tables(run_annotate, tmp_path_factory):
    return run_annotate(tmp_path_factory.mktemp("uninterrupted"), jobs=1)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_WINDOWS", 6)


@pytest.fixture
def cli_arguments(large_survey, trained_model, tmp_path):
    options = "--model", trained_model.path, "--out", tmp_path, "--images", "none"
    return "annotate", large_survey, *options


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("threshold_s", [0, 1e9], ids=["processes", "threads"])
def test_annotate_with_two_jobs_writes_same_tables(
    run_annotate, uninterrupted_tables, tmp_path, monkeypatch, threshold_s
):
    monkeypatch.setattr(extractor, "PROCESS_POOL_THRESHOLD_S", threshold_s)
    assert run_annotate(tmp_path, jobs=2) == uninterrupted_tables


@pytest.mark.usefixtures("small_chunks")
def test_annotate_on_cluster_that_loses_worker_writes_same_tables(
    run_annotate, uninterrupted_tables, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "PENDING_TASKS_ON_CLUSTER", 2)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path / "dask",
    ) as cluster:
        worker_process = cluster.workers[0].process.process
        progress = InterruptingProgress(lambda: cluster.sync(worker_process.kill))
        actual = run_annotate(
            tmp_path / "out", cluster=cluster.scheduler_address, progress=progress
        )
        assert not worker_process.is_alive()
    assert actual == uninterrupted_tables


def test_annotate_with_unreachable_cluster_raises_user_error(run_annotate, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        with pytest.raises(birdmiml.UserError, match="cannot connect to a Dask scheduler"):
            run_annotate(tmp_path, cluster=address)


@pytest.mark.usefixtures("small_chunks")
def test_annotate_after_sigint_keeps_only_complete_recordings_and_resumes(
    run_annotate, uninterrupted_tables, tmp_path, request
):
    # A shell ignores SIGINT in its background jobs.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    progress = InterruptingProgress(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        run_annotate(tmp_path, jobs=2, progress=progress)
    with Results(tmp_path) as results:
        recordings = list(results.recordings())
    syllable_counts = [item.n_syllables for item in recordings if not item.is_pending]
    assert (len(syllable_counts), len(recordings)) == (6, 24)
    assert query_database(tmp_path, "SELECT count(*) FROM syllables") == [(sum(syllable_counts),)]
    assert run_annotate(tmp_path) == uninterrupted_tables
    assert query_database(tmp_path, "PRAGMA index_info(named_syllables)")


def test_annotate_killed_at_random_times_resumes_to_same_tables(
    run_annotate, uninterrupted_tables, cli_arguments, tmp_path
):
    def run_until_timeout(timeout_s):
        with start_cli_process(*cli_arguments, program=COMMIT_EVERY_RECORDING_PROGRAM) as process:
            # The timeout starts once the database is open, so that the kill interrupts inference.
            assert any("Labelling" in line for line in process.stdout), process.stderr.read()
            start_time = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout_s)
            process.kill()
        return time.monotonic() - start_time

    full_duration_s = run_until_timeout(None)
    shutil.rmtree(tmp_path)
    rng = random.Random(0)
    run_until_timeout(0)
    assert not (tmp_path / "syllables.csv").exists()
    for _ in range(4):
        run_until_timeout(rng.uniform(0, full_duration_s / 2))
    assert run_annotate(tmp_path) == uninterrupted_tables
    assert not list(tmp_path.glob(".*.partial"))


@posix_only
def test_annotate_on_full_disk_exits_with_one_line_and_resumes(
    run_annotate, uninterrupted_tables, cli_arguments, tmp_path
):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    with start_cli_process(*cli_arguments, preexec_fn=limit_file_size) as process:
        stderr_text = process.communicate()[1]
    assert process.returncode == 2
    assert stderr_text.splitlines()[-1].startswith("Error: the disk is full")
    assert run_annotate(tmp_path) == uninterrupted_tables
