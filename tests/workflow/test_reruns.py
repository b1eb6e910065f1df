"""The model, the verdicts and the outputs of a results directory across several commands."""

import os
import pickle
import shutil
from pathlib import Path

import pytest

import birdmiml
from birdmiml.domain.verdicts import OTHER, Verdict
from birdmiml.errors import UserError
from birdmiml.storage.locks import ResultsBusyError, acquire_write_lock
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.reading import ReadingOptions
from birdmiml.survey.results import Results
from birdmiml.workflow.outputs import refresh_outputs
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import CapturingProgress, read_csv_rows, read_tables

A, B, C = SPECIES[:3]
REVIEWED_MODEL = Path("out/reviewed.birdmiml")


def run_annotate(**options):
    progress = CapturingProgress()
    options = {"out": "out", "images": "none", "jobs": 1, "progress": progress} | options
    return birdmiml.annotate("field", **options).model, progress.text


def run_train(from_model, model=REVIEWED_MODEL, **options):
    options = {"reviewed": "out", "jobs": 1} | options
    return birdmiml.train("field", from_model=from_model, model=model, **options).model


def correct_recording(file, species):
    with Results(Path("out")) as results:
        rows = results.database.query_syllables_between(file, 0, 10)
    boxes = [(row.start_s, row.end_s, row.low_hz, row.high_hz) for row in rows]
    verdicts = [Verdict(file, *box, species, answer=OTHER) for box in boxes]
    VerdictStore(Path("out")).add_verdicts(verdicts)


def read_labels(file, column="species"):
    return {row[column] for row in read_csv_rows(Path("out/syllables.csv")) if row["file"] == file}


def write_aliases(text):
    Path("aliases.csv").write_text(f"alias,species\n{text}\n", "utf-8")
    return ReadingOptions(aliases=Path("aliases.csv"))


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """Results in which every syllable of 0.wav, listed as A, is corrected to Owl and learned."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root := tmp_path_factory.mktemp("reruns"))
        for seed, species in enumerate([A, A, A, B, B, C]):
            compose_scene([species], 3, seed=seed).write_audio(Path(f"field/{seed}.wav"))
        rows = f"0.wav,{A}\n1.wav,{A}\n2.wav,{A}\n3.wav,{B}\n4.wav,{B}\n"
        Path("field/checklist.csv").write_text(f"file,species\n{rows}", "utf-8")
        model, _ = run_annotate()
        correct_recording("0.wav", "Owl")
        run_annotate(model=run_train(model.path).path)
    return root


@pytest.fixture(autouse=True)
def working_directory(template_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template_directory, tmp_path / "copy"))


def test_rerun_keeps_retrained_model_and_correction_overrides_list():
    expected = read_tables(Path("out"))
    model, text = run_annotate()
    assert model.path == REVIEWED_MODEL and "6 of 6 recordings already done" in text
    assert read_tables(Path("out")) == expected
    assert read_labels("0.wav") == {"Owl"}


def test_rerun_without_keep_model_returns_to_model_of_lists():
    assert run_annotate(keep_model=False)[0].species == tuple(sorted([A, B]))
    assert REVIEWED_MODEL.exists()


def test_rerun_keeps_model_retrained_under_the_default_name():
    expected_bytes = REVIEWED_MODEL.read_bytes()
    run_annotate(model=shutil.copy(REVIEWED_MODEL, "out/model.birdmiml"))
    model, _ = run_annotate()
    assert model.path.read_bytes() == expected_bytes


@pytest.mark.parametrize(
    ("file", "line"), [("checklist.csv", f"5.wav,{C}"), ("5.txt", f"0.1\t2.9\t{C}")]
)
def test_rerun_with_new_label_extends_retrained_model_once(file, line):
    with Path("field", file).open("a", encoding="utf-8") as stream:
        stream.write(f"{line}\n")
    assert set(run_annotate()[0].species) == {A, B, C, "Owl"}
    assert "Keeping the model" in run_annotate()[1]


def test_run_on_other_audio_is_refused_before_the_model_is_extended():
    compose_scene([C], 4, seed=9).write_audio(Path("other/new.wav"))
    Path("other/checklist.csv").write_text(f"file,species\nnew.wav,{C}\n", "utf-8")
    expected_bytes = REVIEWED_MODEL.read_bytes()
    with pytest.raises(UserError, match="results of other recordings"):
        birdmiml.annotate("other", out="out", jobs=1)
    assert REVIEWED_MODEL.read_bytes() == expected_bytes


def test_rerun_stops_if_retrained_model_is_unreadable():
    run_annotate(model=REVIEWED_MODEL)
    REVIEWED_MODEL.unlink()
    with pytest.raises(UserError, match=r"were labelled with reviewed\.birdmiml"):
        run_annotate()


def test_explicit_older_model_names_the_retrained_one():
    _, text = run_annotate(model="out/model.birdmiml")
    assert f"is older than {REVIEWED_MODEL}" in text


def test_undone_verdict_is_removed_from_next_model_even_without_its_audio():
    Path("field/0.wav").unlink()
    run_annotate()
    assert "Owl" in run_train(REVIEWED_MODEL).species
    VerdictStore(Path("out")).undo_last_step()
    assert "Owl" not in run_train(REVIEWED_MODEL).species


def test_verdicts_follow_renaming_of_every_file():
    Path("field/checklist.csv").unlink()
    for path in list(Path("field").iterdir()):
        path.rename(path.with_stem(f"fen-{path.stem}"))
    run_annotate()
    assert read_labels("fen-0.wav", "verdict") == {"Owl"}


def test_verdicts_follow_exchange_of_files_with_equal_size_and_time():
    for file in "0.wav", "1.wav":
        os.utime(f"field/{file}", (0, 10**9))
    run_annotate()
    for source, target in ("0", "x"), ("1", "0"), ("x", "1"):
        Path(f"field/{source}.wav").rename(f"field/{target}.wav")
    run_annotate()
    assert (read_labels("0.wav", "verdict"), read_labels("1.wav", "verdict")) == ({""}, {"Owl"})


def test_aliases_rename_species_of_saved_model_and_verdicts():
    run_annotate()
    expected = {"Fen Bird" if name == B else name for name in read_labels("3.wav")}
    reading = write_aliases(f"{B},Fen Bird\nOwl,Strix")
    model, text = run_annotate(model=REVIEWED_MODEL, reading=reading)
    assert "not trained on" not in text
    assert (read_labels("3.wav"), read_labels("0.wav")) == (expected, {"Strix"})
    assert pickle.loads(pickle.dumps(model)).classifier.species == model.species
    assert set(run_train(REVIEWED_MODEL, reading=reading).species) == {A, "Fen Bird", "Strix"}


def test_aliases_that_merge_species_give_one_species():
    model, _ = run_annotate(model=REVIEWED_MODEL, reading=write_aliases(f"Owl,{A}"))
    assert set(model.species) == {A, B}
    assert read_labels("0.wav") == {A}


def test_refresh_updates_images_and_index_only_under_the_write_lock():
    run_annotate(images="all")
    (image_path,) = Path("out/images").glob("5.wav*")
    original_bytes = image_path.read_bytes()
    assert not refresh_outputs(Path("out"))
    correct_recording("5.wav", "Wryneck")
    with acquire_write_lock(Path("out")), pytest.raises(ResultsBusyError):
        refresh_outputs(Path("out"))
    assert refresh_outputs(Path("out"))
    assert image_path.read_bytes() != original_bytes
    assert "Wryneck" in Path("out/index.html").read_text("utf-8")
    VerdictStore(Path("out")).undo_last_step()
    assert refresh_outputs(Path("out"))
    assert image_path.read_bytes() == original_bytes
