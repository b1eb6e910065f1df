"""Everything that users stored with release 22e8cce must open, extend and export.

`stores-1.zip` was written by that release from synthetic audio. Never regenerate it: if a test
fails, add a migration.
"""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import birdmiml
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import CapturingProgress, read_csv_rows

MODEL_NAMES = ("paper", "boost", "boost-budget", "embedder")
TABLE_NAMES = ("syllables.csv", "species.csv", "recordings.csv")
REVIEWED_FILE = "marsh/MARSH_20250512_070000.flac"
REVIEWER_SPECIES, EDITED_SPECIES = "Mésange rêvée", "Edited Bird"
EXPECTED_VERDICTS = [
    "Clockwork Triller",
    "not Clockwork Triller",
    REVIEWER_SPECIES,
    REVIEWER_SPECIES,
    "unknown",
    "unsure",
]


@pytest.fixture
def release_directory(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("stores-1.zip")) as archive:
        archive.extractall(tmp_path / "release")
    return tmp_path / "release"


def read_column(path, column_name):
    return [row[column_name] for row in read_csv_rows(path)]


def get_model_options(release_directory, model_name):
    if model_name != "embedder":
        return {}
    pytest.importorskip("ai_edge_litert")
    return {"embedder": release_directory / "sines.tflite"}


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_released_model_gives_released_labels(release_directory, tmp_path, model_name):
    results = birdmiml.annotate(
        release_directory / "audio",
        model=release_directory / f"models/{model_name}.birdmiml",
        out=tmp_path / "output",
        images="none",
        **get_model_options(release_directory, model_name),
    )
    expected_path = release_directory / f"models/{model_name}.syllables.csv"
    for column_name in "file", "start_s":
        actual = read_column(results.folder / "syllables.csv", column_name)
        assert actual == read_column(expected_path, column_name)
    # The model is refitted, so an uncertain label may change.
    actual = read_column(results.folder / "syllables.csv", "species")
    assert np.mean(np.equal(actual, read_column(expected_path, "species"))) >= 0.9


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_released_model_extends_without_its_audio(release_directory, tmp_path, model_name):
    audio_directory = tmp_path / "audio"
    compose_scene(SPECIES[3:4], 3).write_audio(audio_directory / "new.wav")
    (audio_directory / "checklist.csv").write_text(f"file,species\nnew.wav,{SPECIES[3]}\n", "utf-8")
    result = birdmiml.train(
        audio_directory,
        from_model=release_directory / f"models/{model_name}.birdmiml",
        model=tmp_path / "extended.birdmiml",
        **get_model_options(release_directory, model_name),
    )
    assert result.model.species == tuple(sorted(SPECIES[:4]))


def test_results_of_released_model_are_labelled_again_once(release_directory):
    results_directory = release_directory / "results"
    model_bytes = (results_directory / "model.birdmiml").read_bytes()
    for is_resumed in False, True:
        progress = CapturingProgress()
        birdmiml.annotate(
            release_directory / "audio", out=results_directory, images="none", progress=progress
        )
        assert ("12 of 12 recordings already" in progress.text) == is_resumed
    assert (results_directory / "model.birdmiml").read_bytes() == model_bytes
    verdicts = read_column(results_directory / "syllables.csv", "verdict")
    assert list(filter(None, verdicts)) == EXPECTED_VERDICTS


def test_unchanged_survey_without_model_is_not_analysed_again(release_directory):
    audio_name, results_directory = "unlisted-audio", release_directory / "sound-type-results"
    expected = {name: read_csv_rows(results_directory / name) for name in TABLE_NAMES}
    model_bytes = [path.read_bytes() for path in results_directory.glob("*.birdmiml")]
    progress = CapturingProgress()
    birdmiml.annotate(
        release_directory / audio_name, out=results_directory, images="none", progress=progress
    )
    recording_count = len(expected["recordings.csv"])
    assert f"{recording_count} of {recording_count} recordings already" in progress.text
    assert [path.read_bytes() for path in results_directory.glob("*.birdmiml")] == model_bytes
    for name, expected_rows in expected.items():
        actual_rows = read_csv_rows(results_directory / name)
        # Verdicts and the need for a syllable now change the final values, but not the model's.
        actual_rows = [row for row in actual_rows if row.get("model_score") != ""]
        for row in actual_rows:
            row |= {key.removeprefix("model_"): row[key] for key in row if key.startswith("model_")}
        for row in expected_rows:
            row.pop("present", None)
        assert len(actual_rows) == len(expected_rows)
        assert all(
            expected_row.items() <= actual_row.items()
            for expected_row, actual_row in zip(expected_rows, actual_rows, strict=True)
        )


def test_released_verdicts_apply_after_another_model_labels(release_directory):
    results = birdmiml.annotate(
        release_directory / "audio",
        model=release_directory / "models/boost.birdmiml",
        out=release_directory / "results",
        images="none",
    )
    rows = [row for row in read_csv_rows(results.folder / "syllables.csv") if row["verdict"]]
    assert {row["file"] for row in rows} == {REVIEWED_FILE}
    assert [row["verdict"] for row in rows] == EXPECTED_VERDICTS


def test_released_verdicts_and_edited_export_train_a_model(release_directory, tmp_path):
    result = birdmiml.train(
        release_directory / "audio",
        from_model=release_directory / "results/model.birdmiml",
        reviewed=release_directory / "results",
        model=tmp_path / "reviewed.birdmiml",
    )
    assert set(result.model.species) == {*SPECIES[:3], REVIEWER_SPECIES, EDITED_SPECIES}


@pytest.mark.parametrize("format_name", ["raven", "audacity", "birdnet", "occupancy"])
def test_released_results_export_with_verdicts(release_directory, format_name):
    directory = birdmiml.export(release_directory / "results", format_name)
    text = "".join(path.read_text("utf-8") for path in directory.rglob("*.*") if path.is_file())
    assert REVIEWER_SPECIES in text
    assert (EDITED_SPECIES in text) == (format_name == "audacity")
