import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

import birdmiml
from birdmiml.ecology.events import get_events
from birdmiml.survey.results import Results
from synthetic import SPECIES, Scene, compose_scene, write_survey
from tests.support.fixtures import CapturingProgress, start_cli_process


@pytest.fixture(scope="module")
def clip_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clips")
    return {
        name: compose_scene([name], 3, seed=91).write_audio(directory / f"{index}.flac", 44_100)
        for index, name in enumerate(SPECIES[:3])
    }


@pytest.fixture
def unlisted_survey(tmp_path):
    """The scenes and the results directory of a survey without a model."""
    scenes = write_survey(tmp_path / "field", n_listed=0, n_birdless=0, n_unlisted=6)
    (tmp_path / "field/checklist.csv").unlink()
    return scenes, birdmiml.annotate(tmp_path / "field", out=tmp_path / "out", images="none").folder


def get_true_species(scenes, song):
    calls = scenes[song.file].calls
    return {
        call.species for call in calls if song.start_s < call.end_s and call.start_s < song.end_s
    }


def execute_sql(results_directory, statement):
    with closing(sqlite3.connect(results_directory / "results.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def test_outside_clip_finds_its_species_without_model_or_audio(unlisted_survey, clip_paths):
    scenes, results_directory = unlisted_survey
    shutil.rmtree(results_directory.parent / "field")
    for species, clip_path in clip_paths.items():
        songs = birdmiml.search(results_directory, like=clip_path, limit=3)
        assert [species in get_true_species(scenes, song) for song in songs] == [True] * 3
        assert songs[0].similarity >= songs[1].similarity >= songs[2].similarity


def test_clip_cut_to_one_syllable_finds_its_species(small_survey, tmp_path):
    for species in SPECIES[:3]:
        scene = compose_scene([species], 3, seed=92)
        start, stop = (round(24_000 * s) for s in (scene.calls[0].start_s, scene.calls[0].end_s))
        soundfile.write(tmp_path / "clip.wav", scene.render_waveform()[start:stop], 24_000)
        assert birdmiml.search(small_survey.result, tmp_path / "clip.wav")[0].species == species


def test_stored_syllable_finds_other_events_of_its_species(small_survey):
    _, scenes, result = small_survey
    file, scene = next(iter(scenes.items()))
    call = scene.calls[0]
    songs = birdmiml.search(result, file, start_s=call.start_s, end_s=call.end_s, limit=8)
    assert [song.species for song in songs] == [call.species] * 8
    assert not any(song.file == file and song.start_s < call.end_s for song in songs)
    with Results(result.folder) as results:
        for song in songs:
            events = get_events(results, song.file)
            assert (song.start_s, song.end_s) in zip(events.start_s, events.end_s, strict=True)


def test_other_files_omits_the_recording_that_a_copy_matches(small_survey, tmp_path):
    audio_directory, scenes, result = small_survey
    file = next(iter(scenes))
    copy_path = shutil.copy(audio_directory / file, tmp_path / "copy.wav")
    assert file in {song.file for song in birdmiml.search(result, copy_path, limit=200)}
    songs = birdmiml.search(result, copy_path, limit=200, other_files=True)
    assert songs and file not in {song.file for song in songs}


def test_vectors_follow_replaced_and_deleted_recordings(unlisted_survey, clip_paths):
    scenes, results_directory = unlisted_survey
    audio_directory, (deleted_file, replaced_file, *_) = results_directory.parent / "field", scenes
    (audio_directory / deleted_file).unlink()
    compose_scene(SPECIES[3:4], 4, seed=1).write_audio(audio_directory / replaced_file)
    birdmiml.annotate(audio_directory, out=results_directory, images="none")
    clip_path = compose_scene(SPECIES[3:4], 4, seed=2).write_audio(results_directory / "clip.wav")
    songs = birdmiml.search(results_directory, clip_path, limit=500)
    assert songs[0].file == replaced_file
    assert {song.file for song in songs} == set(scenes) - {deleted_file}


def test_index_built_from_audio_equals_that_of_annotate(unlisted_survey, clip_paths):
    scenes, results_directory = unlisted_survey
    expected_rows = execute_sql(results_directory, "SELECT * FROM vectors")
    execute_sql(results_directory, "DELETE FROM vectors")
    audio_directory, progress = results_directory.parent / "field", CapturingProgress()
    moved_directory = audio_directory.rename(audio_directory.with_name("moved"))
    with pytest.raises(birdmiml.UserError, match=r"6 recordings.*missing or has changed"):
        birdmiml.search(results_directory, clip_paths[SPECIES[0]])

    moved_directory.rename(audio_directory)
    file = next(iter(scenes))
    hidden_path = (audio_directory / file).rename(audio_directory / "hidden")
    assert birdmiml.search(results_directory, clip_paths[SPECIES[0]], progress=progress)
    assert f"1 recording, such as {file}, cannot be indexed" in progress.text
    hidden_path.rename(audio_directory / file)
    birdmiml.search(results_directory, file)
    assert execute_sql(results_directory, "SELECT * FROM vectors") == expected_rows


def test_released_results_are_indexed_once(tmp_path, clip_paths, analysed_files):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released/stores-1.zip") as archive:
        archive.extractall(tmp_path)
    songs = birdmiml.search(tmp_path / "results", clip_paths[SPECIES[0]], limit=3)
    assert songs[0].species == SPECIES[0]
    assert analysed_files
    analysed_files.clear()
    assert birdmiml.search(tmp_path / "results", clip_paths[SPECIES[0]], limit=3) == songs
    assert not analysed_files


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent.wav", {}, "expected an audio file"),
        ("text.wav", {}, "cannot be read"),
        ("silence.wav", {}, "no syllable was found"),
        ("noise.wav", {"start_s": 9}, "only 2 s long"),
        ("noise.wav", {"start_s": 1, "end_s": 0.5}, "start < end"),
        ("noise.wav", {"low_hz": float("nan")}, "low < high"),
        ("noise.wav", {"limit": 0}, "--limit 0"),
        ("long.wav", {}, "longer than 600 s"),
    ],
)
def test_search_rejects_invalid_query(small_survey, tmp_path, name, options, message):
    (tmp_path / "text.wav").write_text("not audio", encoding="utf-8")
    soundfile.write(tmp_path / "silence.wav", np.zeros(10), 8000)
    Scene(2).write_audio(tmp_path / "noise.wav", 8000)
    if name == "long.wav":
        soundfile.write(tmp_path / name, np.zeros(601 * 8000, np.int16), 8000)
    with pytest.raises(birdmiml.UserError, match=message):
        birdmiml.search(small_survey.result, tmp_path / name, **options)


def test_command_prints_file_and_time_of_each_song(small_survey):
    file = next(iter(small_survey.scenes))
    arguments = "--like", file, "--end", 1, "--limit", 3
    process = start_cli_process("search", small_survey.result.folder, *arguments)
    lines = process.communicate()[0].splitlines()
    songs = birdmiml.search(small_survey.result, file, end_s=1, limit=3)
    assert [line.split()[1:3] for line in lines[1:]] == [
        [song.file, f"{song.start_s:.2f}"] for song in songs
    ]
    assert (process.returncode, len(songs)) == (0, 3)
