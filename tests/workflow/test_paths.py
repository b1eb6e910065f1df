import pytest

from birdmiml.errors import UserError
from birdmiml.workflow.paths import resolve_output_path


@pytest.mark.parametrize("audio_name", ["clips", "images", "exports", "exports/raven", "clips/fen"])
def test_output_directory_whose_subdirectory_contains_the_audio_is_refused(tmp_path, audio_name):
    (tmp_path / audio_name).mkdir(parents=True)
    with pytest.raises(UserError, match="would overlap the audio directory"):
        resolve_output_path(tmp_path / audio_name, tmp_path, "-results", "--out")


def test_output_directory_may_be_the_parent_of_other_audio_directories(tmp_path):
    (tmp_path / "field").mkdir()
    assert resolve_output_path(tmp_path / "field", tmp_path, "-results", "--out") == tmp_path


def test_cache_inside_audio_directory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path / "cache"))
    with pytest.raises(UserError, match="Set BIRDMIML_CACHE"):
        resolve_output_path(tmp_path, None, "-results", "--out")
