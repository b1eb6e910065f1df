"""A model saved by each released format must keep opening, labelling and extending.

A model's meaning also rests on the features and on the learners' constants. If this fails, add a
migration and raise the format; never replace a stored file.
"""

from pathlib import Path

import pytest

import birdmiml
from birdmiml.decision.decision_model import SCORE_THRESHOLD
from birdmiml.storage.model_file import load_model
from birdmiml.survey.results import Results
from birdmiml.training.migration import upgrade_model
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import CapturingProgress, read_csv_rows

MODEL_PATH = Path(__file__).with_name("format-1.birdmiml")


@pytest.fixture
def audio_directory(tmp_path):
    compose_scene(SPECIES[:2], 3, seed=99).write_audio(tmp_path / "audio" / "new.wav")
    return tmp_path / "audio"


def test_released_model_gives_released_labels_and_is_not_modified(audio_directory, tmp_path):
    compose_scene(SPECIES[3:], 3, seed=99).write_audio(audio_directory / "unknown-species.wav")
    model_bytes = MODEL_PATH.read_bytes()
    results = birdmiml.annotate(
        audio_directory, model=MODEL_PATH, out=tmp_path / "out", images="none"
    )
    actual_rows = [
        row for row in read_csv_rows(results.folder / "syllables.csv") if row["file"] == "new.wav"
    ]
    assert [row["species"] for row in actual_rows] == ["Clockwork Triller"] * 10 + ["Toy Whistler"]
    with Results(results.folder) as store:
        _, predictions = store.syllables("unknown-species.wav")
    assert predictions.score.max() < SCORE_THRESHOLD
    assert MODEL_PATH.read_bytes() == model_bytes


def test_released_model_is_refitted_only_once(tmp_path, monkeypatch):
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path))
    progress, model = CapturingProgress(), load_model(MODEL_PATH)
    for _ in range(2):
        upgrade_model(model, progress=progress)
    assert progress.text.count("refitted") == 1
    assert model.classifier.species == model.species


def test_released_model_extends_with_new_species(audio_directory, tmp_path):
    compose_scene(SPECIES[2:3], 3).write_audio(audio_directory / "third.wav")
    (audio_directory / "checklist.csv").write_text(
        f"file,species\nthird.wav,{SPECIES[2]}\n", "utf-8"
    )
    extended = birdmiml.train(
        audio_directory, from_model=MODEL_PATH, model=tmp_path / "new.birdmiml"
    ).model
    assert extended.species == tuple(sorted(SPECIES[:3]))
