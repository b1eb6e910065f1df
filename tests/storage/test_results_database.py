import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from birdmiml import UserError
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.hashing import compute_content_hash
from birdmiml.storage.locks import ResultsBusyError, acquire_write_lock
from birdmiml.storage.results_database import DATABASE_FILE, ResultsDatabase, is_same_row
from birdmiml.storage.results_writer import ResultsWriter, move_audio_directory
from birdmiml.survey.results import Results

RECORDING = StoredRecording(
    "fen/a.wav",
    duration_s=700,
    start_time=datetime(2025, 5, 12, 5, tzinfo=UTC),
    site="fen",
    n_syllables=700,
    lists=(SpeciesList((Span("fen/a.wav"),), frozenset({"Wren", "Owl"}), True, (("Jay", 0.3),)),),
)
FRONT_END = FrontEndConfig(min_frequency_hz=100.0)
TIMES = np.arange(700.0)
OUTLINES = np.random.default_rng(0).integers(256, size=(700, 128), dtype=np.uint8)
SYLLABLES = Syllables(TIMES, TIMES + 0.5, TIMES + 1000, TIMES + 2000, OUTLINES, np.empty((700, 0)))
LABELS = np.arange(700) % 3 - 1
PREDICTIONS = SyllablePredictions(
    species=LABELS,
    score=TIMES / 1000,
    listed=TIMES < 5,
    free_species=LABELS,
    top_species=np.tile([1, 0, 2], (700, 1)),
    top_scores=np.outer(TIMES[::-1], [3e-4, 2e-4, 1e-4]),
    sound_type=np.full(700, -1),
)


@pytest.fixture
def results_directory(tmp_path):
    with ResultsWriter(tmp_path) as writer:
        writer.reset_results(species=["Wren", "Robin", "Owl"], front_end=FRONT_END)
        for rows in (slice(333), slice(333, None)):
            writer.add_syllables(SYLLABLES[rows], PREDICTIONS[rows])
        writer.finish_recording(RECORDING, np.array([0.9, 0.8, 0.1]), np.array([1, 1, 0]))
    return tmp_path


@pytest.fixture
def database(results_directory):
    with closing(ResultsDatabase(results_directory)) as database:
        yield database


def test_recordings_and_syllables_round_trip(results_directory):
    with Results(results_directory) as results:
        assert list(results.recordings()) == [RECORDING]
        actual_tables = results.syllables(RECORDING.file, 300, 650)
        batches = results.iter_detections(RECORDING)
        assert sum(len(batch.predictions) for batch in batches) == 700
    expected_tables = SYLLABLES[300:650], PREDICTIONS[300:650]
    for actual, expected in zip(actual_tables, expected_tables, strict=True):
        np.testing.assert_equal(vars(actual), vars(expected))


def test_front_end_setting_round_trips_under_stored_names(database):
    assert database.front_end == FRONT_END
    assert database.settings["front_end"]["bottom_hz"] == 100


def test_ranking_queries_return_highest_scores_first(database):
    assert [row.start_s for row in database.query_top_syllables(0, 2)] == [697, 694]
    (occurrence,) = database.query_best_occurrences(0, "fen", 5)
    assert occurrence.n_syllables == 233
    assert database.get_syllable(occurrence.best_syllable_id).start_s == 697


@pytest.mark.parametrize(
    ("listed", "species", "expected"),
    [(True, None, [2]), (False, None, [1]), (True, 2, [2]), (True, 1, [])],
)
def test_query_disagreements_filters_by_listed_and_species(database, listed, species, expected):
    occurrences = database.query_disagreements(listed=listed, species=species, limit=5)
    assert [occurrence.species for occurrence in occurrences] == expected


def test_time_queries_use_half_open_interval(database):
    rows = database.query_syllables_between(RECORDING.file, 3, 6)
    assert [row.start_s for row in rows] == [3, 4, 5]
    assert database.count_syllables_between(RECORDING.file, 3, 7) == [(0, -1, 1), (1, -1, 1)]
    assert database.get_first_syllable(RECORDING.file).start_s == 0


def test_count_queries_exclude_unknown_syllables(database):
    assert database.count_syllables_by_species() == {0: 233, 1: 233}
    assert database.count_syllables_by_sound_type() == {}
    assert database.count_syllables_above(0, 0.694) == 2
    assert database.count_listed_species() == {RECORDING.file: 2}


def test_species_sample_includes_unknown_syllables_with_that_top_species(database):
    sampled_labels = [row.species for row in database.sample_species_syllables(1, 50)]
    assert set(sampled_labels) == {1, -1}
    assert sampled_labels.count(1) == pytest.approx(50, abs=10)
    assert {row.species for row in database.sample_species_syllables(0, 50)} == {0}


def test_iter_analysed_recordings_excludes_failed_ones(results_directory):
    with ResultsWriter(results_directory) as writer:
        writer.finish_recording(StoredRecording("b.wav", FAILED))
        assert list(writer.database.iter_analysed_recordings()) == [RECORDING]


def test_is_same_row_distinguishes_utc_offsets():
    local_time = RECORDING.start_time.astimezone(timezone(timedelta(hours=2)))
    assert is_same_row(RECORDING, replace(RECORDING))
    assert not is_same_row(RECORDING, replace(RECORDING, start_time=local_time))


def test_interrupted_writer_commits_only_finished_recordings(results_directory, database):
    with pytest.raises(KeyboardInterrupt), ResultsWriter(results_directory) as writer:
        writer.finish_recording(StoredRecording("b.wav"))
        writer.add_syllables(SYLLABLES, PREDICTIONS)
        raise KeyboardInterrupt
    assert [recording.file for recording in database.iter_recordings()] == ["b.wav", "fen/a.wav"]
    assert database.connection.execute("SELECT count(*) FROM syllables").fetchone() == (700,)


def test_writer_rejects_newer_or_damaged_database_and_releases_locks(results_directory):
    with closing(sqlite3.connect(results_directory / DATABASE_FILE)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer format 99"):
        ResultsWriter(results_directory)
    (results_directory / DATABASE_FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="cannot be read"):
        ResultsWriter(results_directory)


def test_move_audio_directory_requires_same_content_and_free_write_lock(tmp_path):
    results_directory, audio_directory = tmp_path / "results", tmp_path / "moved"
    audio_directory.mkdir()
    (audio_directory / "a.wav").write_bytes(b"audio")
    content_hash = compute_content_hash(audio_directory / "a.wav")
    with ResultsWriter(results_directory) as writer:
        writer.set_audio_directory(tmp_path / "original")
        writer.finish_recording(StoredRecording("a.wav", content_hash=content_hash))

    with pytest.raises(UserError, match="does not contain the recordings"):
        move_audio_directory(results_directory, tmp_path)
    with acquire_write_lock(results_directory), pytest.raises(ResultsBusyError):
        move_audio_directory(results_directory, audio_directory)
    move_audio_directory(results_directory, audio_directory)
    with Results(results_directory) as results:
        assert results.audio_directory == audio_directory.resolve()


def test_writer_needs_at_most_999_variables_in_a_statement(tmp_path):
    with ResultsWriter(tmp_path) as writer:
        writer.database.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        writer.reset_results(species=["Wren", "Robin", "Owl"])
        writer.set_pending_recordings(StoredRecording(f"{index}.wav") for index in range(1200))
        writer.add_syllables(SYLLABLES, PREDICTIONS)
        writer.finish_recording(RECORDING)
        writer.delete_recordings(f"{index}.wav" for index in range(1200))
        assert writer.database.count_syllables_by_species() == {0: 233, 1: 233}


def test_migrated_database_has_the_columns_and_indexes_of_a_new_one(results_directory, tmp_path):
    with ZipFile(Path(__file__).parents[1] / "released/stores-1.zip") as archive:
        released_path = Path(archive.extract(f"results/{DATABASE_FILE}", tmp_path / "release"))
    query = (
        "SELECT m.name, c.name, c.type FROM sqlite_master m "
        "LEFT JOIN pragma_table_info(m.name) c ORDER BY m.name, c.cid"
    )
    schemas = []
    for directory in results_directory, released_path.parent:
        with closing(ResultsDatabase(directory)) as database:
            schemas.append(database.connection.execute(query).fetchall())
            assert not database.is_interrupted
    assert schemas[0] == schemas[1]


@pytest.mark.parametrize("nonzero_count", [3, 6000])
def test_scores_of_thousands_of_species_round_trip_and_shrink(tmp_path, nonzero_count):
    scores = np.zeros(6000, np.float32)
    scores[:nonzero_count] = np.random.default_rng(0).random(nonzero_count)
    with ResultsWriter(tmp_path) as writer:
        writer.reset_results(species=list(map(str, range(6000))))
        writer.finish_recording(RECORDING, scores, scores > 0.5)
        actual = writer.database.get_species_scores(RECORDING.file)
        query = "SELECT length(scores) + length(present) FROM summaries"
        (size_bytes,) = writer.database.connection.execute(query).fetchone()
    np.testing.assert_equal(actual, (scores, scores > 0.5))
    assert size_bytes < 300 + 5 * nonzero_count
