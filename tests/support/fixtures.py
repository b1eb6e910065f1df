"""A small synthetic survey with its model, and helpers that inspect the output of a run."""

import csv
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

import birdmiml
from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.progress import Progress
from birdmiml.report.csv_tables import TABLE_FILENAMES
from synthetic import Scene, compose_scene, write_survey

if TYPE_CHECKING:
    from birdmiml.workflow.annotate import AnnotateResult


class SmallSurvey(NamedTuple):
    audio_directory: Path
    scenes: dict[str, Scene]
    result: "AnnotateResult"


class CapturingProgress(Progress):
    """Appends every message and warning to `text`."""

    text = ""

    def log_info(self, message):
        self.text += f"{message}\n"

    log_warning = log_info


def read_csv_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def read_tables(results_directory):
    """Return the bytes of each CSV table, by file name."""
    return {name: (results_directory / name).read_bytes() for name in TABLE_FILENAMES}


def start_cli_process(*arguments, program=("-m", "birdmiml"), **options):
    command = [sys.executable, *program, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes, **options)


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIRDMIML_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def small_survey(tmp_path_factory):
    """A survey and the result of `annotate` on it. Tests must not modify either directory."""
    root = tmp_path_factory.mktemp("survey")
    scenes = write_survey(root / "field", n_listed=18, n_birdless=2, n_unlisted=2)
    result = birdmiml.annotate(root / "field", out=root / "out", images="none")
    return SmallSurvey(root / "field", scenes, result)


@pytest.fixture(scope="session")
def trained_model(small_survey):
    """The model that was trained on `small_survey`."""
    return small_survey.result.model


@pytest.fixture(scope="session")
def extract_song_syllables(tmp_path_factory):
    """A function that returns the syllables of a new 10 s recording of one species."""
    path = tmp_path_factory.mktemp("song") / "song.wav"

    def extract_syllables(species):
        compose_scene([species], seed=77).write_audio(path)
        return analyse_audio(path, FrontEndConfig()).syllables

    return extract_syllables


@pytest.fixture
def analysed_files(monkeypatch):
    """The name of the file in each call of `analyse_audio` by the extractor."""
    file_names = []

    def record_call(path, *args, **kwargs):
        file_names.append(path.name)
        return analyse_audio(path, *args, **kwargs)

    monkeypatch.setattr("birdmiml.extraction.extractor.analyse_audio", record_call)
    return file_names
