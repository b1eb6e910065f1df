"""The training set that `train` builds and the file that it saves, with the learner stubbed."""

import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import birdmiml
from birdmiml import UserError
from birdmiml.domain.verdicts import Verdict
from birdmiml.extraction import chunks
from birdmiml.storage.model_file import get_backup_path, load_model
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.reading import ReadingOptions
from birdmiml.training import model_fitting
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import CapturingProgress

A, B, C = SPECIES[:3]


@pytest.fixture(autouse=True)
def _stub_learner(trained_model, tmp_path, monkeypatch):
    classifier = trained_model.classifier

    def fit_cross_validated(training_set, **_):
        scores = {
            file: classifier.predict_scores(recording.syllables)
            for file, recording in training_set.recordings.items()
        }
        return SimpleNamespace(classifier=classifier, held_out_scores=scores)

    monkeypatch.setattr(model_fitting, "fit_cross_validated", fit_cross_validated)
    monkeypatch.chdir(tmp_path)


def write_recordings(directory, first_seed=0, duration_s=2, **species_by_stem):
    Path(directory).mkdir(exist_ok=True)
    for seed, (stem, species) in enumerate(species_by_stem.items(), first_seed):
        scene = compose_scene([species], duration_s, seed=seed)
        scene.write_audio(Path(directory, f"{stem}.wav"), 24_000)


def write_checklist(path, **species_by_stem):
    lines = [f"{stem}.wav,{species}\n" for stem, species in species_by_stem.items()]
    Path(path).write_text("file,species\n" + "".join(lines), encoding="utf-8")
    return path


def read_species_by_file(result):
    return {
        species_list.spans[0].file: set(species_list.species)
        for species_list in result.model.load_training_set().lists
    }


def read_annotated_species(result):
    return [annotation.species for annotation in result.model.load_training_set().annotations]


@pytest.fixture
def base_result():
    write_recordings("old", a=A, b=B)
    checklist_paths = [write_checklist("1.csv", a=A), write_checklist("2.csv", b=B)]
    return birdmiml.train("old", checklist=checklist_paths)


def test_train_merges_checklists_and_saves_model_next_to_audio(base_result):
    assert base_result.model.path == Path("old.birdmiml")
    assert read_species_by_file(base_result) == {"a.wav": {A}, "b.wav": {B}}


def test_train_with_changed_list_uses_cache_and_backs_up_model(base_result, analysed_files):
    old_bytes, progress = base_result.model.path.read_bytes(), CapturingProgress()
    birdmiml.train("old", checklist=write_checklist("1.csv", a=A, b=A), progress=progress)
    assert not analysed_files
    assert get_backup_path(base_result.model.path).read_bytes() == old_bytes
    assert f"{A}: lists 1 -> 2" in progress.text


def test_train_from_model_corrects_list_without_its_audio(base_result):
    shutil.rmtree("old")
    write_recordings("new", first_seed=5, c=C)
    checklist_path = write_checklist("3.csv", c=C, b=A.upper())
    result = birdmiml.train("new", checklist=checklist_path, from_model=base_result)
    assert read_species_by_file(result) == {"a.wav": {A}, "b.wav": {A}, "c.wav": {C}}
    retained, original = (
        model.load_training_set().recordings["a.wav"].syllables
        for model in (result.model, base_result.model)
    )
    assert len(retained) and np.array_equal(retained.features, original.features)


def test_train_from_model_identifies_recordings_by_content(base_result):
    write_recordings("new", first_seed=5, a=C)
    shutil.copy("old/b.wav", "new/renamed.wav")
    checklist_path = write_checklist("3.csv", a=C, renamed=A)
    result = birdmiml.train("new", checklist=checklist_path, from_model=base_result)
    species_by_file = read_species_by_file(result)
    assert (species_by_file.pop("a.wav"), species_by_file.pop("renamed.wav")) == ({C}, {A})
    assert list(species_by_file.values()) == [{A}]


def test_train_analyses_only_chunks_that_a_list_covers(analysed_files, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_WINDOWS", 2)
    write_recordings("long", duration_s=60, a=A)
    Path("1.csv").write_text(f"file,start_s,end_s,species\na.wav,32,38,{A}\n", encoding="utf-8")
    model = birdmiml.train("long", checklist="1.csv").model
    recording = model.load_training_set().recordings["a.wav"]
    assert analysed_files == ["a.wav"] and recording.windows == (3,)
    assert set(recording.syllables.start_s // 10) == {3}


def test_train_adds_and_withdraws_verdicts_on_other_audio(base_result):
    write_recordings("new", first_seed=5, a=C)
    results_directory = birdmiml.annotate("new", model=base_result, images="none").folder
    verdict = Verdict("a.wav", 0.5, 1.0, 2000, 4000, A.lower())
    VerdictStore(results_directory).add_verdicts([verdict])
    reviewed_result = birdmiml.train(
        "old", from_model=base_result, reviewed=results_directory, model="2.birdmiml"
    )
    training_set = reviewed_result.model.load_training_set()
    assert read_annotated_species(reviewed_result) == [A] and len(training_set.recordings) == 3
    assert training_set.annotations[0].file != "a.wav"

    VerdictStore(results_directory).add_verdicts([replace(verdict, answer="unsure")])
    result = birdmiml.train("old", from_model=reviewed_result, reviewed=results_directory)
    assert not read_annotated_species(result)


def test_train_applies_aliases_option_to_checklists_annotations_and_verdicts(base_result):
    results_directory = birdmiml.annotate("old", model=base_result, images="none").folder
    VerdictStore(results_directory).add_verdicts([Verdict("b.wav", 0.5, 1.0, 2000, 4000, "XX")])
    Path("old/a.txt").write_text("0.1\t1.9\tXX\n", encoding="utf-8")
    Path("old/aliases.csv").write_text(f"alias,species\nXX,{B}\n", encoding="utf-8")
    Path("codes.csv").write_text(f"alias,species\nXX,{A}\n", encoding="utf-8")
    result = birdmiml.train(
        "old",
        checklist=write_checklist("3.csv", a="XX"),
        reviewed=results_directory,
        reading=ReadingOptions(aliases=Path("codes.csv")),
    )
    assert read_species_by_file(result) == {"a.wav": {A}}
    assert read_annotated_species(result) == [A, A]


def test_train_accepts_annotations_without_lists_and_warns():
    write_recordings("field", a=A)
    Path("field/a.txt").write_text(f"0.1\t1.9\t{A}\n", encoding="utf-8")
    result = birdmiml.train("field", progress=(progress := CapturingProgress()))
    assert read_annotated_species(result) == [A]
    assert "no negative examples" in progress.text


def test_train_reports_list_that_disagrees_with_audio():
    write_recordings("field", duration_s=5, a=A)
    progress = CapturingProgress()
    birdmiml.train("field", checklist=write_checklist("1.csv", a=B), progress=progress)
    assert f"Listed but not found: {B} in a.wav" in progress.text
    assert f"Found but not listed: {A} in a.wav" in progress.text


def test_training_in_annotate_reports_disagreement_with_its_span():
    write_recordings("field", duration_s=20, a=A)
    Path("1.csv").write_text(f"file,start (s),end (s),species\na,10,20,{A};{B}", encoding="utf-8")
    progress = CapturingProgress()
    birdmiml.annotate("field", checklist="1.csv", images="none", progress=progress)
    assert f"Listed but not found: {B} in a.wav from 10 s\n" in progress.text


def test_train_from_model_accepts_empty_audio_directory(base_result):
    Path("empty").mkdir()
    checklist_path = write_checklist("3.csv", b=C)
    result = birdmiml.train("empty", checklist=checklist_path, from_model=base_result)
    assert read_species_by_file(result) == {"a.wav": {A}, "b.wav": {C}}


def test_train_interrupted_during_save_leaves_old_model_unchanged(base_result, monkeypatch):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        birdmiml.train("old", checklist="1.csv")
    assert load_model(base_result.model.path).id == base_result.model.id
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"checklist": None}, "no species lists"),
        ({"method": "magic"}, "refined, paper, boost"),
        ({"budget": 5}, "only to --method boost"),
        ({"method": "boost", "budget": 0}, "--budget 0: must be at least 1"),
        ({"method": "paper", "embedder": "1.csv"}, "Omit --embedder"),
        ({"model": "."}, "is a directory"),
        ({"model": "old/m.birdmiml"}, "read-only"),
        ({"model": "1.csv/m.birdmiml"}, "cannot be written"),
        ({"model": "1.csv"}, "exists and is not a model"),
        ({"reviewed": "missing"}, "--reviewed missing: no such directory"),
        ({"from_model": "1.csv"}, "not a birdmiml model"),
        ({"reviewed": "old"}, "no results"),
        ({"jobs": 0}, "--jobs"),
    ],
)
def test_train_rejects_invalid_options_before_analysis(analysed_files, options, expected_message):
    write_recordings("old", a=A)
    with pytest.raises(UserError, match=expected_message):
        birdmiml.train("old", **{"checklist": write_checklist("1.csv", a=A)} | options)
    assert not analysed_files
