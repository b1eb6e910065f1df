import io

import numpy as np
import pytest
from PIL import Image

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.species import MAX_NAME_LENGTH
from birdmiml.domain.verdicts import Verdict
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.web.spectrogram_images import render_spectrogram, render_thumbnail
from synthetic import Call, Scene
from tests.support.review_factory import (
    BOXES,
    N_FILES,
    add_robin_verdicts,
    get_file_name,
    read_verdict_texts,
    write_results,
)


def get_syllables(client):
    return client.get("/api/window", file=get_file_name(0), start_s=0).json["syllables"]


def post_verdict(client, syllable_overrides=(), **overrides):
    """Relabel the first syllable as Robin, with `overrides` replacing keys of the request."""
    syllable = get_syllables(client)[0] | dict(syllable_overrides)
    body = {"answer": "other", "species": "Robin", "model": "first", "syllables": [syllable]}
    return client.post("/api/verdicts", body | overrides)


def get_media(client, route, **overrides):
    query = {"file": get_file_name(0), "start_s": 0, "end_s": 2, "analysed": True}
    return client.get(route, **query | overrides)


def test_media_route_rejects_invalid_interval_or_band_and_names_it(client):
    for route, overrides in (
        *(("/spectrogram", {"end_s": end_s}) for end_s in ("nan", "inf", "-1", "1e9", "soon")),
        ("/spectrogram", {"start_s": 5, "end_s": 6}),
        ("/audio", {"end_s": 600}),
        ("/audio", {"low_hz": "inf"}),
        ("/audio", {"high_hz": "nan"}),
        ("/audio", {"low_hz": 2000, "high_hz": 1000}),
    ):
        response = get_media(client, route, **overrides)
        assert response.status_code == 400
        assert next(iter(overrides)) in response.json["error"]


def test_media_route_rejects_modified_recording(client, tmp_path):
    with (tmp_path / "field" / get_file_name(0)).open("ab") as stream:
        stream.write(b"more")
    assert "has changed" in get_media(client, "/spectrogram").json["error"]
    tiles = client.get("/api/grid", label="Robin").json["items"]
    errors = {tile["recording"]["file"]: tile["error"] for tile in tiles if not tile["image"]}
    assert (list(errors), len(tiles)) == ([get_file_name(0)], N_FILES)
    assert "has changed" in errors[get_file_name(0)]


@pytest.mark.parametrize("end_s", [60, 128])
def test_detailed_and_sampled_images_show_call_at_its_time_and_frequency(tmp_path, end_s):
    path = tmp_path / "call.wav"
    Scene(40.0, (Call("", 31.5, 33.5, pitch_hz=(3000, 3000)),)).write_audio(path, 16_000)
    png_bytes = render_spectrogram(path, FrontEndConfig(), 0, end_s, None)
    brightness = np.asarray(Image.open(io.BytesIO(png_bytes)).convert("L"))
    row, column = np.unravel_index(brightness.argmin(), brightness.shape)
    assert 12_000 * (1 - row / brightness.shape[0]) == pytest.approx(3000, abs=150)
    assert end_s * column / brightness.shape[1] == pytest.approx(32.5, abs=1.1)
    assert brightness[:, -1].min() == 255


@pytest.mark.parametrize("call_s", [0.3, 19.95, 39.8])
def test_thumbnail_shows_call_at_its_time_and_frequency(tmp_path, call_s):
    path, start_s = tmp_path / "call.wav", call_s - 0.3
    Scene(40.0, (Call("", call_s, call_s + 0.1, pitch_hz=(3000, 3000)),)).write_audio(path, 16_000)
    jpeg_bytes = render_thumbnail(path, FrontEndConfig(), start_s, start_s + 1.2, None, 7000)
    brightness = np.asarray(Image.open(io.BytesIO(jpeg_bytes)))
    row, column = np.unravel_index(brightness.argmin(), brightness.shape)
    assert 7000 * (1 - row / brightness.shape[0]) == pytest.approx(3000, abs=150)
    assert 1.2 * column / brightness.shape[1] == pytest.approx(0.35, abs=0.06)


def test_overview_pages_have_each_label_once(client):
    pages = [client.get("/api/overview", offset=offset, limit=1).json for offset in (0, 1)]
    actual = [([tile["label"] for tile in page["items"]], page["has_more"]) for page in pages]
    assert actual == [(["Robin"], True), (["Wren"], False)]


def test_cached_timeline_follows_verdicts_and_thresholds(client, results_directory, monkeypatch):
    def count_syllables():
        rows = client.get("/api/timeline", file=get_file_name(0)).json["rows"]
        return {row["label"]: sum(row["counts"]) for row in rows}

    monkeypatch.setattr("birdmiml.web.timelines.MIN_CACHED_SYLLABLES", 1)
    client.context.session.fill_caches()
    post_verdict(client, species="Owl")
    assert count_syllables() == {"Wren": 3, "Robin": 1, "Owl": 1}
    client.post("/api/undo")
    assert count_syllables() == {"Wren": 4, "Robin": 1}
    VerdictStore(results_directory).set_thresholds("first", {"Robin": 0.9})
    assert count_syllables() == {"Wren": 4}


def test_verdict_route_rejects_invalid_field_and_names_it(client, results_directory):
    for overrides, expected_text in (
        ({"answer": "maybe"}, "answer"),
        *(({"species": name}, "species") for name in (" ", "a\0b", 3)),
        ({"species": "a" * (MAX_NAME_LENGTH + 1)}, "species"),
        ({"syllables": []}, "syllables"),
        ({"syllables": [7]}, "syllables"),
        ({"syllable_overrides": {"file": "other.wav"}}, "file"),
        ({"syllable_overrides": {"start_s": "nan"}}, "start_s"),
        ({"syllable_overrides": {"end_s": 0}}, "end_s"),
        ({"syllable_overrides": {"start_s": 8, "end_s": 9}}, "start_s"),
        ({"syllable_overrides": {"queue": "worst"}}, "queue"),
        ({"syllable_overrides": {"version": "other audio"}}, get_file_name(0)),
    ):
        response = post_verdict(client, **overrides)
        assert response.status_code == 400
        assert expected_text in response.json["error"]
    assert read_verdict_texts(results_directory) == []


def test_verdict_route_accepts_stored_species_above_length_limit(client, results_directory):
    long_name = "a" * (MAX_NAME_LENGTH + 1)
    VerdictStore(results_directory).add_verdicts([Verdict(get_file_name(1), *BOXES[0], long_name)])
    assert post_verdict(client, species=long_name).json["label_text"] == long_name


def test_verdict_route_normalises_species_to_known_spelling(client):
    raw_names = (" robin ", "Tawny  Owl", "tawny owl")
    actual = [post_verdict(client, species=name).json["label_text"] for name in raw_names]
    assert actual == ["Robin", "Tawny Owl", "Tawny Owl"]


def test_rejection_replaces_name_only_if_it_is_of_that_name(client, results_directory):
    post_verdict(client)
    for answer in ("wrong", "unsure"):
        assert post_verdict(client, answer=answer, species="Wren").json["n_kept"] == 1
    assert read_verdict_texts(results_directory) == ["Robin"]
    post_verdict(client, answer="wrong")
    assert read_verdict_texts(results_directory) == ["not Robin"]


def test_window_route_after_reanalysis_matches_verdict_to_shifted_syllable(client, tmp_path):
    post_verdict(client)
    assert client.get("/api/labels").json["model"] == "first"
    write_results(tmp_path, model_id="second", shift_s=0.03)
    assert client.get("/api/labels").json["model"] == "second"
    assert [syllable["verdict"] for syllable in get_syllables(client)] == ["Robin", "", "", "", ""]


def test_explore_counts_follow_verdicts_and_undo(client, results_directory):
    def count_recordings():
        return dict(client.get("/api/explore").json["labels"])

    assert count_recordings() == {"Wren": N_FILES, "Robin": N_FILES}
    post_verdict(client, species="Owl")
    assert count_recordings()["Owl"] == 1
    client.post("/api/undo")
    assert "Owl" not in count_recordings()
    add_robin_verdicts(results_directory)
    assert count_recordings()["Robin"] == N_FILES - 2


def test_audio_directory_route_fails_until_run_ends(client, results_directory, tmp_path):
    body = {"path": str((tmp_path / "field").rename(tmp_path / "moved"))}
    with ResultsWriter(results_directory):
        assert "another run" in client.post("/api/audio-directory", body).json["error"]
    assert client.get("/api/state").json["survey"]["is_audio_missing"]
    assert client.post("/api/audio-directory", body).status_code == 200
    assert not client.get("/api/state").json["survey"]["is_audio_missing"]
