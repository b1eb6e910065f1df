import shutil

import pytest
import soundfile

import birdmiml
from birdmiml.evaluation import ratings
from birdmiml.evaluation.comparison import BETTER, UNCLEAR
from birdmiml.evaluation.saved_models import compare_held_out
from synthetic import SPECIES, Scene, compose_scene, write_survey
from tests.support.fixtures import CapturingProgress, read_csv_rows
from tests.support.network_factory import write_voice_network

NEW_SPECIES = SPECIES[2]


@pytest.fixture(scope="module")
def old_model(small_survey, tmp_path_factory):
    """A model of those lists of `small_survey` that lack NEW_SPECIES."""
    directory = tmp_path_factory.mktemp("old")
    lines = (small_survey.audio_directory / "checklist.csv").read_text("utf-8").splitlines(True)
    checklist = directory / "lists.csv"
    checklist.write_text("".join(line for line in lines if NEW_SPECIES not in line), "utf-8")
    path = directory / "old.birdmiml"
    return birdmiml.train(small_survey.audio_directory, checklist=checklist, model=path).model


@pytest.fixture(scope="module")
def new_audio_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("new") / "field"
    write_survey(directory, n_listed=14, n_birdless=2, n_unlisted=0, seed=5)
    return directory


def test_two_models_are_compared_for_each_species(
    old_model, trained_model, new_audio_directory, tmp_path
):
    models = [old_model.path, trained_model.path]
    result = birdmiml.evaluate(new_audio_directory, model=models, out=tmp_path)
    rows = {row["species"]: row for row in read_csv_rows(tmp_path / "comparison.csv")}
    assert result.comparison.n_lists == 16
    assert (rows[NEW_SPECIES]["verdict"], float(rows[NEW_SPECIES]["old_f1"])) == (BETTER, 0)
    assert float(rows[NEW_SPECIES]["change_low"]) > 0.3
    assert [rows[name]["verdict"] for name in SPECIES[:2]] == [UNCLEAR] * 2
    assert (tmp_path / "comparison.png").is_file()


def test_saved_model_is_scored_as_annotate_labels(old_model, new_audio_directory, tmp_path):
    result = birdmiml.evaluate(new_audio_directory, model=old_model.path, out=tmp_path / "out")
    audio_directory = shutil.copytree(new_audio_directory, tmp_path / "field")
    (audio_directory / "checklist.csv").unlink()
    birdmiml.annotate(audio_directory, model=old_model.path, out=tmp_path / "run", images="none")
    rows = read_csv_rows(tmp_path / "run/species.csv")
    for evaluation in result.species:
        states = [row["present"] for row in rows if row["species"] == evaluation.species]
        assert evaluation.list_counts.n_predicted == states.count("1")
    assert (result.species[-1].species, result.species[-1].rating) == (
        NEW_SPECIES,
        ratings.UNTRAINED,
    )


def test_training_audio_is_left_out_even_if_renamed_or_converted(
    small_survey, trained_model, new_audio_directory, tmp_path
):
    with pytest.raises(birdmiml.UserError, match="trained on the audio of 20 lists"):
        birdmiml.evaluate(
            small_survey.audio_directory, model=trained_model.path, out=tmp_path / "x"
        )

    audio_directory = shutil.copytree(new_audio_directory, tmp_path / "field")
    first_path, second_path, *_ = (small_survey.audio_directory / f for f in small_survey.scenes)
    shutil.copy(first_path, audio_directory / "renamed.wav")
    soundfile.write(audio_directory / "converted.flac", *soundfile.read(second_path, dtype="int16"))
    with (audio_directory / "checklist.csv").open("a", encoding="utf-8") as stream:
        stream.write("renamed.wav,Ghost\nconverted.flac,Ghost\n")
    progress = CapturingProgress()
    result = birdmiml.evaluate(
        audio_directory, model=trained_model.path, out=tmp_path / "out", progress=progress
    )
    assert "left out 2 lists" in progress.text
    assert {evaluation.species for evaluation in result.species} == set(SPECIES[:3])


def test_held_out_comparison_uses_only_shared_lists(old_model, trained_model):
    comparison = compare_held_out(old_model, trained_model)
    assert comparison.n_lists == old_model.summary.n_lists < trained_model.summary.n_lists
    assert comparison.overall.new_f1 > 0.8
    assert compare_held_out(trained_model, trained_model).overall.change == 0


def test_conflicting_options_are_rejected(trained_model, new_audio_directory):
    with pytest.raises(birdmiml.UserError, match="3 times"):
        birdmiml.evaluate(new_audio_directory, model=[trained_model.path] * 3)
    with pytest.raises(birdmiml.UserError, match="only to cross-validation"):
        birdmiml.evaluate(new_audio_directory, model=trained_model.path, method="paper")


def test_next_checklist_starts_with_new_sound_and_is_kept_once_filled(
    small_survey, trained_model, new_audio_directory, tmp_path
):
    audio_directory = shutil.copytree(new_audio_directory, tmp_path / "field")
    for index, species in enumerate([SPECIES[0], SPECIES[1], SPECIES[4], SPECIES[2]]):
        compose_scene([species], 5, seed=index).write_audio(audio_directory / f"é{index}.wav")
    trained_path = small_survey.audio_directory / next(iter(small_survey.scenes))
    shutil.copy(trained_path, audio_directory / "trained.wav")
    options = {"model": trained_model.path, "out": tmp_path / "out"}
    path = birdmiml.evaluate(audio_directory, **options).next_checklist
    header, *lines = path.read_text("utf-8-sig").splitlines()
    assert (header, lines[0]) == ("file,species", "é2.wav,?")
    assert sorted(lines) == [f"é{index}.wav,?" for index in range(4)]

    path.write_text(filled_text := f"{header}\né2.wav,{SPECIES[4]}\n", "utf-8")
    checklists = [audio_directory / "checklist.csv", path]
    next_path = birdmiml.evaluate(audio_directory, checklist=checklists, **options).next_checklist
    assert path.read_text("utf-8") == filled_text
    assert "é2.wav" not in next_path.read_text("utf-8-sig")


def test_one_long_file_is_evaluated_by_time_blocks(tmp_path):
    scenes = [compose_scene([SPECIES[index % 2]], 5, seed=index) for index in range(28)]
    audio_directory = tmp_path / "field"
    audio_directory.mkdir()
    with soundfile.SoundFile(audio_directory / "long.wav", "w", 24_000, 1) as stream:
        for scene in [*scenes, Scene(5)]:
            stream.write(scene.render_waveform())
    lines = [f"long.wav,{5 * index},{5 * index + 5},{SPECIES[index % 2]}\n" for index in range(24)]
    checklist = audio_directory / "checklist.csv"
    checklist.write_text("".join(["file,start (s),end (s),species\n", *lines]), "utf-8")
    progress = CapturingProgress()
    result = birdmiml.evaluate(audio_directory, out=tmp_path / "out", progress=progress)
    assert "24 lists in 5 folds, by time blocks" in progress.text
    assert [evaluation.rating for evaluation in result.species] == [ratings.TRUST] * 2

    (row,) = read_csv_rows(result.next_checklist)
    assert (float(row["start (s)"]), float(row["end (s)"])) == (120, 145)
    filled_text = result.next_checklist.read_text("utf-8").replace("?", ";".join(SPECIES[:2]))
    result.next_checklist.write_text(filled_text, "utf-8")
    model = birdmiml.train(audio_directory, model=tmp_path / "long.birdmiml").model
    checklists = [checklist, result.next_checklist]
    birdmiml.evaluate(
        audio_directory,
        checklist=checklists,
        model=model.path,
        out=result.folder,
        progress=progress,
    )
    assert "left out 24 lists" in progress.text
    assert "on 1 list that it never saw" in progress.text


def test_model_with_network_is_compared_with_one_without(
    small_survey, old_model, new_audio_directory, tmp_path
):
    network_path, model_path = write_voice_network(tmp_path), tmp_path / "network.birdmiml"
    birdmiml.train(small_survey.audio_directory, model=model_path, embedder=network_path)
    result = birdmiml.evaluate(
        new_audio_directory,
        model=[old_model.path, model_path],
        embedder=network_path,
        out=tmp_path / "out",
    )
    changes = {change.species: change for change in result.comparison.species}
    assert changes[NEW_SPECIES].verdict == BETTER
    assert result.comparison.overall.new_f1 > result.comparison.overall.old_f1
