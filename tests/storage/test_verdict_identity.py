"""Verdicts belong to audio content, in new stores and in those of format 1."""

import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import Verdict
from birdmiml.errors import UserError
from birdmiml.hashing import compute_content_hash
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from tests.support.results_factory import make_syllables

STARTS_BY_CONTENT = {"first": [1.0, 2.0], "second": [4.0, 5.0], "third": [7.0]}
FORMAT_1_SCHEMA = """
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, step INTEGER NOT NULL, made_at TEXT DEFAULT CURRENT_TIMESTAMP,
    file TEXT NOT NULL, start_s REAL, end_s REAL, low_hz REAL, high_hz REAL,
    species TEXT NOT NULL, holds INTEGER, answer TEXT NOT NULL,
    proposed TEXT, score REAL, model TEXT, queue TEXT
);
CREATE TABLE thresholds (model TEXT, species TEXT, score REAL, PRIMARY KEY (model, species));
INSERT INTO thresholds VALUES ('model', 'Wren', 0.7);
PRAGMA user_version = 1;
"""


@pytest.fixture
def store(tmp_path):
    return VerdictStore(tmp_path)


def store_recordings(store, content_by_file, modified_ns=0):
    """Replace the results beside `store`, as a run does."""
    with ResultsWriter(store.path.parent) as writer:
        writer.reset_results()
        writer.set_audio_directory(store.path.parent / "audio")
        for file, content in content_by_file.items():
            starts_s = STARTS_BY_CONTENT.get(content, [])
            zeros = np.zeros(len(starts_s), int)
            predictions = SyllablePredictions.from_sound_types(zeros, zeros)
            writer.add_syllables(make_syllables(starts_s), predictions)
            recording = StoredRecording(file, duration_s=1, content_hash=content)
            writer.finish_recording(replace(recording, modified_ns=modified_ns))


def make_verdict(file, start_s=1.0, species="Wren"):
    return Verdict(file, start_s, start_s + 0.25, 3000, 4000, species)


def write_format_1_store(store, verdicts):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.executescript(FORMAT_1_SCHEMA)
        connection.executemany(
            "INSERT INTO verdicts VALUES (NULL, ?, datetime('now'), ?, ?, ?, ?, ?, ?, 1, 'right', "
            "'unknown', 0, '', '')",
            [(step, item.file, *item.bounds, item.species) for step, item in enumerate(verdicts)],
        )


def test_verdict_follows_renamed_audio_and_not_its_file_name(store):
    store_recordings(store, {"a.wav": "first"})
    store.add_verdicts([make_verdict("a.wav")])
    store_recordings(store, {"a.wav": "second", "b.wav": "first"})
    assert store.get_verdicts("a.wav") == []
    assert store.get_verdicts("b.wav") == store.get_verdicts() == [make_verdict("b.wav")]
    assert store.undo_last_step() == [make_verdict("b.wav")]


def test_verdict_on_removed_audio_applies_again_when_it_returns(store):
    store_recordings(store, {"a.wav": "first"})
    store.add_verdicts([make_verdict("a.wav")])
    store_recordings(store, {"a.wav": "second"})
    assert store.get_verdicts() == []
    assert store.get_detached_verdicts() == [make_verdict("a.wav")]
    store_recordings(store, {"c.wav": "first"})
    assert store.get_verdicts() == [make_verdict("c.wav")]


def test_identical_copies_share_the_latest_verdict(store):
    store_recordings(store, {"a.wav": "first", "b.wav": "first"})
    store.add_verdicts([make_verdict("a.wav")])
    store.add_verdicts([correction := make_verdict("b.wav", species="Owl")])
    assert store.get_verdicts() == [replace(correction, file="a.wav"), correction]
    assert store.get_verdicts(distinct=True) == [correction]


@pytest.mark.parametrize(
    "verdict", [make_verdict("absent.wav"), replace(make_verdict("a.wav"), content_hash="second")]
)
def test_verdict_from_stale_page_is_refused(store, verdict):
    store_recordings(store, {"a.wav": "first"})
    with pytest.raises(UserError, match="not saved"):
        store.add_verdicts([verdict])
    assert store.get_stored_verdicts() == []


def test_verdict_follows_lossless_conversion_but_not_other_samples(store, tmp_path):
    (tmp_path / "audio").mkdir()

    def write_audio(seed_by_file):
        for file, seed in seed_by_file.items():
            samples = np.random.default_rng(seed).integers(-999, 999, 8000, np.int16)
            soundfile.write(tmp_path / "audio" / file, samples, 8000)
        hashes = {file: compute_content_hash(tmp_path / "audio" / file) for file in seed_by_file}
        store_recordings(store, hashes)

    write_audio({"a.wav": 1})
    store.add_verdicts([make_verdict("a.wav")])
    store.reattach_verdicts()
    write_audio({"a.wav": 2, "b.flac": 1})
    store.reattach_verdicts()
    assert store.get_verdicts() == [make_verdict("b.flac")]


def test_redo_restores_steps_in_order_until_a_new_verdict(store):
    first, second = make_verdict("a.wav", 1), make_verdict("a.wav", 2)
    store.add_verdicts([first])
    store.add_verdicts([second])
    revision = store.get_revision()
    assert [store.undo_last_step() for _ in range(3)] == [[second], [first], []]
    assert store.get_revision() != revision
    assert (store.can_undo(), store.can_redo()) == (False, True)
    assert store.redo_last_step() == [first]
    store.add_verdicts([third := make_verdict("a.wav", 3)])
    assert store.redo_last_step() == []
    assert store.get_verdicts() == [first, third]


def test_format_1_store_is_migrated_before_a_run_changes_the_file_names(store):
    store_recordings(store, {"a.wav": "first"})
    write_format_1_store(store, [make_verdict("a.wav"), make_verdict("a.wav", 9)])
    store_recordings(store, {"a.wav": "second", "b.wav": "first"})
    assert store.get_verdicts() == [make_verdict("b.wav"), make_verdict("b.wav", 9)]
    assert store.get_thresholds("model") == {"Wren": 0.7}
    assert store.undo_last_step() == [make_verdict("b.wav", 9)]


def test_format_1_verdicts_on_audio_renamed_or_replaced_earlier_are_matched_by_their_boxes(store):
    store_recordings(store, {"a.wav": "third", "c.wav": "second"}, time.time_ns() + 10**10)
    write_format_1_store(store, [make_verdict("a.wav", 1), make_verdict("b.wav", 4)])
    assert store.get_verdicts() == [make_verdict("c.wav", 4)]
    store_recordings(store, {"a.wav": "third", "c.wav": "second"})
    store.reattach_verdicts()
    assert store.get_verdicts("a.wav") == []
    store_recordings(store, {"d.wav": "first", "c.wav": "second"})
    store.reattach_verdicts()
    assert store.get_verdicts() == [make_verdict("d.wav", 1), make_verdict("c.wav", 4)]
