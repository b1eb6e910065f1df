"""Every expected value is stored in users' files by a released version, and must not change."""

import math

import pytest

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.verdicts import Verdict
from birdmiml.model.config import ModelConfig
from birdmiml.storage import keys
from birdmiml.storage.front_end_fields import decode_front_end
from birdmiml.storage.verdict_store import VerdictStore

RELEASED_FRONT_END = decode_front_end({})
FILE = "a/é.wav"
LISTS = (
    SpeciesList((Span(FILE),), frozenset({"Wren", "Owl"})),
    SpeciesList((Span(FILE, 1.5, 20.0), Span(FILE, 30.0, 40.0)), frozenset(), False),
)
ANNOTATION = BoxAnnotation(FILE, 1.0, 2.0, 0.0, math.inf, "Wren", False)


def test_extractor_key_equals_released_value():
    default_key = keys.compute_extractor_key(RELEASED_FRONT_END, None, "")
    custom_key = keys.compute_extractor_key(decode_front_end({"bottom_hz": 100.0}), 2, "digest")
    assert default_key == "9dfdbc5ffd1634f0726c111adba5c829"
    assert custom_key == "edc08c89753fed4d2fd2d68b401a99a4"


def test_extractor_key_changes_with_feature_version(monkeypatch):
    original_key = keys.compute_extractor_key(FrontEndConfig(), None, "")
    monkeypatch.setattr(keys, "FEATURE_VERSION", "next")
    assert keys.compute_extractor_key(FrontEndConfig(), None, "") != original_key


def test_chunk_key_equals_released_value():
    actual = keys.compute_chunk_key("extractor", "é.wav", "content", 123, range(30, 60))
    assert actual == "cbc60e594cd79369d50e9593fe521d21"


@pytest.mark.parametrize(
    ("predictor_id", "expected"),
    [("model", "790a522b70ca85301c52398c44c38a96"), (b"\0\1", "696e35986755184131f26306df850994")],
)
def test_predictor_key_equals_released_value(predictor_id, expected):
    assert keys.compute_predictor_key("extractor", predictor_id) == expected


def test_recording_fingerprint_equals_released_value():
    actual = keys.compute_recording_fingerprint("predictor", "content", 123, LISTS)
    assert actual == "7bb06ba56e97acf4d91c9a2a4bb12e6f"


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [([ANNOTATION], "c252641f114c2b522afbb59aaf7b197e"), ([], "a06cf023ef2f9d29cbed8f7ca98f296a")],
)
def test_training_key_equals_released_value(annotations, expected):
    config = ModelConfig(RELEASED_FRONT_END, "boost", 3, 50)
    actual = keys.compute_training_key(config, "extractor", LISTS, annotations, ["content"])
    assert actual == expected


def test_page_key_of_stored_verdicts_equals_released_value(tmp_path):
    store = VerdictStore(tmp_path)
    verdict = Verdict(FILE, 1, 2, 3000, 4000, "Wren", False, "wrong", "Wren", 0.5, "model", "grid")
    store.add_verdicts([verdict])
    thresholds = {"Wren": 0.7, "Owl": 0.2}
    actual = keys.compute_page_key(1, "fingerprint", ("fen", ""), store.get_verdicts(), thresholds)
    assert actual == "6e78e9f179f449947b85ab3294e9b79d"
