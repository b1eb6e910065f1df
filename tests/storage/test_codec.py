import gc
import io
import json
import math
import weakref
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.storage.codec import decode_record, encode_record

BOX_FIELDS = {
    "file": "a.wav",
    "start_s": 1,
    "end_s": 2,
    "low_hz": 3,
    "high_hz": 4,
    "species": "Owl",
}


@pytest.fixture
def archive():
    with ZipFile(io.BytesIO(), "w") as archive:
        yield archive


def decode_json(archive, tag, stored_fields):
    archive.writestr("record.json", json.dumps({"class": tag, "fields": stored_fields}))
    return decode_record(archive, "record")


def test_nested_record_round_trips(archive):
    species_list = SpeciesList((Span("é/a.wav", 1.5, math.inf),), frozenset({"b", "a"}), False)
    record = {"class": species_list, "array": np.eye(2, 3).T, "count": np.int8(3)}
    encode_record(archive, "record", record)
    actual = decode_record(archive, "record")
    assert actual["class"] == species_list and actual["count"] == 3
    assert np.array_equal(actual["array"], np.eye(3, 2)) and actual["array"].flags.c_contiguous


def test_encode_writes_stored_names_instead_of_python_names(archive):
    encode_record(archive, "record", BoxAnnotation(**BOX_FIELDS, is_positive=False))
    expected = {"class": "survey.marks.Mark", "fields": BOX_FIELDS | {"holds": False}}
    assert archive.read("record.json").decode() == json.dumps(expected)


def test_encode_rejects_type_outside_record_table(archive):
    with pytest.raises(TypeError, match="Path is not a stored record type"):
        encode_record(archive, "record", Path("a.wav"))


def test_decode_uses_default_for_missing_field(archive):
    assert decode_json(archive, "survey.marks.Mark", BOX_FIELDS) == BoxAnnotation(**BOX_FIELDS)


def test_decode_rejects_unexpected_field(archive):
    with pytest.raises(ValueError, match=r"unexpected stored fields \['is_positive'\]"):
        decode_json(archive, "survey.marks.Mark", BOX_FIELDS | {"is_positive": True})


@pytest.mark.parametrize(
    "tag",
    ["pathlib.Path", "survey.files.Path", "survey.results.Results", "domain.species_lists.Span"],
)
def test_decode_rejects_tag_outside_record_table(archive, tag):
    with pytest.raises(ValueError, match="not a stored record type"):
        decode_json(archive, tag, {})


def test_encode_record_releases_arrays_without_garbage_collection(archive):
    array = np.zeros(3)
    reference = weakref.ref(array)
    gc.disable()
    try:
        encode_record(archive, "record", (array,))
        del array
        assert reference() is None
    finally:
        gc.enable()
