import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import birdmiml
from birdmiml import UserError
from birdmiml.domain.verdicts import Verdict
from birdmiml.extraction import chunks
from birdmiml.inference import clustering
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from synthetic import SPECIES, compose_scene
from tests.support.fixtures import CapturingProgress, read_csv_rows, read_tables


@pytest.fixture
def audio_directory(small_survey, tmp_path, monkeypatch):
    """Four recordings of the survey, without a checklist, in the working directory."""
    monkeypatch.chdir(tmp_path)
    Path("field").mkdir()
    for file in list(small_survey.scenes)[:4]:
        shutil.copy(small_survey.audio_directory / file, "field")
    return Path("field")


@pytest.fixture
def run_annotate(trained_model):
    def run_with_defaults(audio_directory, **options):
        defaults = {"model": trained_model.path, "images": "none", "jobs": 1}
        return birdmiml.annotate(audio_directory, **defaults | options)

    return run_with_defaults


def test_annotate_with_checklist_trains_model_that_labels_correctly(small_survey):
    _, scenes, result = small_survey
    assert result.model.path.parent == result.folder
    syllable_rows = read_csv_rows(result.folder / "syllables.csv")
    labelled_rows = [row for row in syllable_rows if row["species"] != "unknown"]
    is_correct = [
        any(
            call.species == row["species"]
            and max(call.start_s, float(row["start_s"])) < min(call.end_s, float(row["end_s"]))
            for call in scenes[row["file"]].calls
        )
        for row in labelled_rows
    ]
    assert len(labelled_rows) > result.n_syllables / 2 and np.mean(is_correct) > 0.9
    assert len(read_csv_rows(result.folder / "species.csv")) == len(scenes) * 3


def test_annotate_constrains_labels_only_in_listed_recordings(small_survey):
    _, scenes, result = small_survey
    for row in read_csv_rows(result.folder / "syllables.csv"):
        is_listed = row["file"] not in list(scenes)[-2:]
        assert row["mode"] == ("listed" if is_listed else "free")
        assert row["species"] in (
            {*scenes[row["file"]].species, "unknown"} if is_listed else {row["free_species"]}
        )


def test_annotate_uses_held_out_scores_for_renamed_and_transcoded_training_file(
    small_survey, trained_model, run_annotate, audio_directory
):
    file = next(iter(small_survey.scenes))
    waveform, sample_rate_hz = soundfile.read(small_survey.audio_directory / file, dtype="int16")
    soundfile.write(audio_directory / "renamed.flac", waveform, sample_rate_hz)
    with Results(run_annotate(audio_directory).folder) as results:
        top_scores = results.syllables("renamed.flac").predictions.top_scores
    syllables = trained_model.load_training_set().recordings[file].syllables
    rows = trained_model.syllable_index.find_rows(syllables)
    held_out_scores, classifier = trained_model.held_out_scores[rows], trained_model.classifier
    assert not np.allclose(held_out_scores, classifier.predict_scores(syllables))
    expected = classifier.decision_model.assign_labels(syllables, held_out_scores, (), file)
    assert np.allclose(top_scores, expected.top_scores)


def test_annotate_with_unchanged_checklist_does_not_retrain(small_survey, tmp_path, analysed_files):
    results_directory = shutil.copytree(small_survey.result.folder, tmp_path / "out")
    progress = CapturingProgress()
    birdmiml.annotate(
        small_survey.audio_directory, out=results_directory, images="none", progress=progress
    )
    assert "same checklist" in progress.text and not list(results_directory.glob("*.previous.*"))
    assert not analysed_files
    assert read_tables(results_directory) == read_tables(small_survey.result.folder)


@pytest.mark.parametrize("sampled_windows", [2, 360])
def test_annotate_without_model_or_checklist_clusters_and_writes_template(
    run_annotate, audio_directory, monkeypatch, analysed_files, sampled_windows
):
    monkeypatch.setattr(clustering, "SAMPLED_WINDOWS", sampled_windows)
    progress = CapturingProgress()
    results_directory = run_annotate(audio_directory, model=None, progress=progress).folder
    syllable_rows = read_csv_rows(results_directory / "syllables.csv")
    template_path = results_directory / "checklist.csv"
    assert {row["species"] for row in syllable_rows} == {"unknown"}
    assert len({row["sound_type"] for row in syllable_rows}) > 1
    assert [row["species"] for row in read_csv_rows(template_path)] == ["?"] * 4
    assert "birdmiml annotate field --checklist" in progress.text

    template_path.write_text("partly edited", encoding="utf-8")
    analysed_files.clear()
    run_annotate(audio_directory, model=None)
    assert template_path.read_text(encoding="utf-8") == "partly edited" and not analysed_files


def test_annotate_without_model_keeps_model_of_labelled_results(run_annotate, audio_directory):
    expected = read_tables(run_annotate(audio_directory).folder)
    assert read_tables(run_annotate(audio_directory, model=None).folder) == expected


def test_annotate_reports_bad_files_and_labels_the_others(run_annotate, audio_directory):
    wav_bytes = min(audio_directory.iterdir()).read_bytes()
    (audio_directory / "=empty.wav").touch()
    (audio_directory / "truncated.wav").write_bytes(wav_bytes[: len(wav_bytes) // 2])
    soundfile.write(audio_directory / "silent.wav", np.zeros(48_000), 24_000)
    compose_scene(SPECIES[:1], 3).write_audio(audio_directory / "narrow.wav", 16_000)
    result = run_annotate(audio_directory)
    rows = {row["file"]: row for row in read_csv_rows(result.folder / "recordings.csv")}
    assert set(result.faults) == {"=empty.wav", "truncated.wav"} and len(rows) == 8
    assert (rows["'=empty.wav"]["status"], rows["truncated.wav"]["status"]) == ("failed", "damaged")
    assert rows["truncated.wav"]["reason"].count("cut short") == 1
    assert rows["narrow.wav"]["status"] == "ok" and "8 kHz" in rows["narrow.wav"]["reason"]
    species_rows = read_csv_rows(result.folder / "species.csv")
    assert {row["present"] for row in species_rows if row["file"] == "silent.wav"} == {""}
    assert len(species_rows) == 7 * 3


def test_annotate_rerun_analyses_only_changes_and_matches_first_run(
    run_annotate, audio_directory, analysed_files
):
    run_annotate(audio_directory)
    changed_path, removed_path, listed_path, _ = sorted(audio_directory.iterdir())
    compose_scene(SPECIES[:1], 3, seed=5).write_audio(changed_path, 24_000)
    compose_scene(SPECIES[1:2], 3, seed=6).write_audio(audio_directory / "0-new.wav", 24_000)
    removed_path.unlink()
    checklist_text = f"file,species\n{listed_path.name},{SPECIES[0]}\n"
    Path("lists.csv").write_text(checklist_text, encoding="utf-8")
    analysed_files.clear()
    rerun = run_annotate(audio_directory, checklist="lists.csv", seed=3)
    assert sorted(analysed_files) == ["0-new.wav", changed_path.name, listed_path.name]
    first_run = run_annotate(audio_directory, checklist="lists.csv", out="new")
    assert read_tables(rerun.folder) == read_tables(first_run.folder)


def test_annotate_reanalyses_for_new_channel_or_site_but_not_for_images(
    run_annotate, audio_directory, analysed_files
):
    run_annotate(audio_directory)
    analysed_files.clear()
    results_directory = run_annotate(audio_directory, images="all").folder
    assert not analysed_files and len(list(results_directory.glob("images/**/*.png"))) == 4
    deployments_text = "recorder,site\nMARSH,Long Fen\n"
    (audio_directory / "deployments.csv").write_text(deployments_text, encoding="utf-8")
    run_annotate(audio_directory)
    assert [name[:5] for name in analysed_files] == ["MARSH"] * 2
    analysed_files.clear()
    recording_rows = read_csv_rows(results_directory / "recordings.csv")
    assert "Long Fen" in {row["site"] for row in recording_rows}
    run_annotate(audio_directory, channel=1)
    assert len(analysed_files) == 4


def test_annotate_accepts_moved_audio_directory_and_rejects_other_audio(
    run_annotate, audio_directory, analysed_files
):
    expected = read_tables(run_annotate(audio_directory, out="out").folder)
    shutil.copytree(audio_directory, "moved", copy_function=shutil.copyfile)
    analysed_files.clear()
    assert read_tables(run_annotate("moved", out="out").folder) == expected and not analysed_files

    for directory in (audio_directory, Path("moved")):
        for seed, path in enumerate(directory.iterdir()):
            compose_scene(SPECIES[:1], 2, seed=seed).write_audio(path, 24_000)
        with pytest.raises(UserError, match="other recordings"):
            run_annotate(directory, out="out")
    assert read_tables(Path("out")) == expected


def test_annotate_never_writes_to_audio_directory(run_annotate, audio_directory):
    expected_names = sorted(path.name for path in audio_directory.iterdir())
    with pytest.raises(UserError, match="read-only"):
        run_annotate(audio_directory, out=audio_directory / "results")
    os.chdir(audio_directory)
    assert run_annotate(".").folder == Path.cwd().with_name("field-results")
    assert sorted(path.name for path in Path().iterdir()) == expected_names


def test_annotate_rejects_results_locked_by_another_run(run_annotate, audio_directory):
    with ResultsWriter(Path("out")), pytest.raises(UserError, match="another run"):
        run_annotate(audio_directory, out="out")


def test_annotate_finds_same_syllables_for_any_chunk_size(
    run_annotate, audio_directory, monkeypatch
):
    def read_boxes(result):
        return [list(row.values())[:5] for row in read_csv_rows(result.folder / "syllables.csv")]

    compose_scene(SPECIES[:3], 45).write_audio(audio_directory / "long.wav", 24_000)
    expected = run_annotate(audio_directory, out="one-chunk")
    monkeypatch.setattr(chunks, "CHUNK_WINDOWS", 2)
    assert read_boxes(run_annotate(audio_directory, out="chunks", jobs=2)) == read_boxes(expected)
    syllable_rows = read_csv_rows(expected.folder / "syllables.csv")
    assert max(float(row["start_s"]) for row in syllable_rows) > 30


def test_annotate_rerun_writes_verdicts_to_separate_column(run_annotate, audio_directory):
    results_directory = run_annotate(audio_directory).folder
    first_row = read_csv_rows(results_directory / "syllables.csv")[0]
    box = [float(first_row[column]) for column in ("start_s", "end_s", "low_hz", "high_hz")]
    verdict = Verdict(first_row["file"], *box, '=1+1, "rare"', answer="other")
    VerdictStore(results_directory).add_verdicts([verdict])
    reviewed_row = read_csv_rows(run_annotate(audio_directory, channel=1).folder / "syllables.csv")[
        0
    ]
    assert reviewed_row["model_species"] == first_row["species"]
    assert reviewed_row["species"] == reviewed_row["verified_species"]
    assert reviewed_row["verified_species"] == '\'=1+1, "rare"'


def test_annotate_does_not_overwrite_unrelated_table(run_annotate, audio_directory):
    Path("species.csv").write_text("user data", encoding="utf-8")
    with pytest.raises(UserError, match=r"would replace species\.csv"):
        run_annotate(audio_directory, out=".")
    assert Path("species.csv").read_text(encoding="utf-8") == "user data"


def test_annotate_suggests_train_for_annotations_without_lists(run_annotate, audio_directory):
    label_path = next(audio_directory.iterdir()).with_suffix(".txt")
    label_path.write_text("1\t2\tWren\n", encoding="utf-8")
    run_annotate(audio_directory, model=None, progress=(progress := CapturingProgress()))
    expected = "1 Raven or Audacity label in the audio directory:\n  birdmiml train field"
    assert expected in progress.text
