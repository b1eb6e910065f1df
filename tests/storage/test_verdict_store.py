import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.verdicts import Verdict
from birdmiml.errors import UserError
from birdmiml.storage.verdict_store import VerdictStore

FILE = "a/é.wav"
CRASH_SCRIPT = """
import os, sys
from birdmiml.domain.verdicts import Verdict
from birdmiml.storage.verdict_store import VerdictStore
VerdictStore(sys.argv[1]).add_verdicts([Verdict('a.wav', 1, 2, 3, 4, 'Wren')])
os._exit(9)
"""


@pytest.fixture
def store(tmp_path):
    return VerdictStore(tmp_path)


def make_verdict(start_s, species="Wren", is_positive=True, answer="right"):
    return Verdict(FILE, start_s, start_s + 0.5, 2000, 4000, species, is_positive, answer)


def test_reading_empty_store_creates_no_file(store, tmp_path):
    assert store.get_verdicts() == []
    assert store.get_thresholds("model") == {}
    assert not any(tmp_path.iterdir())


def test_latest_verdict_on_a_box_applies_until_undone(store, tmp_path):
    correction = make_verdict(1, "Robin", answer="other")
    store.add_verdicts([make_verdict(1), make_verdict(2)])
    store.add_verdicts([correction])
    assert [verdict.species for verdict in store.get_verdicts()] == ["Wren", "Robin"]
    assert store.undo_last_step() == [correction]
    assert VerdictStore(tmp_path).get_verdicts(FILE) == [make_verdict(1), make_verdict(2)]
    assert store.get_verdicts("b.wav") == []


def test_unsure_and_not_unknown_verdicts_are_not_definite(store):
    store.add_verdicts([make_verdict(1), make_verdict(2, is_positive=False, answer="wrong")])
    store.add_verdicts(
        [make_verdict(1, answer="unsure"), make_verdict(3, "unknown", False, "wrong")]
    )
    actual = [verdict.to_annotation() for verdict in store.get_verdicts() if verdict.is_definite]
    assert actual == [BoxAnnotation(FILE, 2, 2.5, 2000, 4000, "Wren", False)]
    assert actual[0].is_positive is False


def test_verdict_persists_if_process_exits_immediately_after_saving(store, tmp_path):
    assert subprocess.run([sys.executable, "-c", CRASH_SCRIPT, tmp_path]).returncode == 9
    assert [verdict.species for verdict in store.get_verdicts()] == ["Wren"]


def test_thresholds_are_scoped_to_model_id(store):
    store.set_thresholds("old", {"Wren": 0.7})
    assert store.get_thresholds("old") == {"Wren": 0.7}
    assert store.get_thresholds("new") == {}


def test_newer_or_damaged_file_is_rejected_and_unchanged(store):
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="format 99"):
        store.add_verdicts([make_verdict(1)])
    store.path.write_bytes(b"not a database" * 20)
    with pytest.raises(UserError, match="restore a copy"):
        store.add_verdicts([make_verdict(1)])
    assert store.path.read_bytes() == b"not a database" * 20
