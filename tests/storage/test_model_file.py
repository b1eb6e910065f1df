import json
import shutil
from zipfile import ZipFile

import pytest

from birdmiml import UserError
from birdmiml.storage import model_file
from birdmiml.storage.model_file import load_model


@pytest.fixture
def model(small_survey):
    return small_survey.result.model


def test_model_file_contains_only_json_and_arrays_and_no_path(model):
    with ZipFile(model.path) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}
    assert model.path.parents[1].name.encode() not in model.path.read_bytes()


@pytest.mark.parametrize("damage", ["empty", "truncated", "bit_flip"])
def test_load_model_rejects_damaged_file_and_names_it(model, tmp_path, damage):
    content = bytearray(model.path.read_bytes())
    content[len(content) // 2] ^= 1
    path = tmp_path / "corrupt"
    path.write_bytes({"empty": b"", "truncated": content[:-200], "bit_flip": content}[damage])
    with pytest.raises(UserError, match="corrupt is damaged"):
        load_model(path)


def test_load_model_rejects_newer_format_and_names_the_file(tmp_path):
    with ZipFile(tmp_path / "future", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": model_file.FORMAT_VERSION + 1}))
    with pytest.raises(UserError, match="future has the newer format"):
        load_model(tmp_path / "future")


def test_load_model_rejects_file_over_size_limit(model, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="over the limit"):
        load_model(model.path)


def test_member_access_fails_after_file_is_replaced(model, tmp_path):
    loaded_model = load_model(shutil.copy(model.path, tmp_path / "copy.birdmiml"))
    with ZipFile(loaded_model.path, "a") as archive:
        archive.writestr("extra.json", "null")
    with pytest.raises(UserError, match="replaced while in use"):
        loaded_model.load_training_set()
