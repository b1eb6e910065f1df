"""Seeded random sequences of operations, checked after each step against a reference model.

Set BIRDMIML_SEQUENCE_COUNT to run more sequences.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager

import pytest

import birdmiml
from birdmiml.domain.verdicts import OTHER, RIGHT, UNSURE, WRONG, Verdict
from birdmiml.progress import Progress
from birdmiml.storage.model_file import load_model
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from birdmiml.workflow.outputs import refresh_outputs
from synthetic import SPECIES, compose_scene, write_survey
from tests.support.fixtures import CapturingProgress, read_csv_rows
from tests.support.index_page import read_script_data

SEQUENCE_COUNT = int(os.environ.get("BIRDMIML_SEQUENCE_COUNT", 3))
OPERATION_COUNTS = {
    **{"run_annotate": 5, "add_verdicts": 7, "undo_step": 3, "redo_step": 1, "retrain_model": 1},
    **{"rename_file": 2, "copy_file": 1, "replace_file": 1, "delete_file": 1, "restore_file": 1},
    **{"interrupt_run": 2, "export_results": 3},
}
NEW_SPECIES = "Zebra Owl"


class InterruptingProgress(Progress):
    def __init__(self, recording_count):
        self.remaining_count = recording_count

    @contextmanager
    def track_progress(self, title, total):
        def advance(_):
            self.remaining_count -= 1
            if self.remaining_count < 0:
                raise KeyboardInterrupt

        yield advance if title == "Labelling" else lambda _: None


class SurveyMachine:
    """Applies operations to a survey. The reference model identifies audio by its full bytes."""

    def __init__(self, root, seed):
        self.audio_directory, self.output_directory = root / "field", root / "out"
        self.store, self.rng = VerdictStore(self.output_directory), random.Random(seed)
        self.steps, self.undone_steps, self.removed_audio = [], [], []
        self.analysed_audio, self.expected_audio = self.read_audio(), self.read_audio()
        self.model_path = self.output_directory / "model.birdmiml"

    def read_audio(self):
        paths = filter(os.path.isfile, self.audio_directory.rglob("*"))
        return {p.relative_to(self.audio_directory).as_posix(): p.read_bytes() for p in paths}

    def read_table(self, name):
        return read_csv_rows(self.output_directory / name)

    def get_expected_verdicts(self):
        return {
            (audio, f"{item.start_s:.3f}", round(item.low_hz)): item
            for step in self.steps
            for audio, item in step
        }

    def select_file(self):
        """Return a file that the checklist does not name, preferring one with a verdict."""
        files = sorted(file for file in self.expected_audio if file.startswith("extra"))
        reviewed_audio = {audio for audio, *_ in self.get_expected_verdicts()}
        reviewed_files = [file for file in files if self.expected_audio[file] in reviewed_audio]
        return self.rng.choice(reviewed_files or files)

    def write_file(self, audio, file=None):
        file = file or f"extra{self.rng.getrandbits(32)}.wav"
        (self.audio_directory / file).write_bytes(audio)
        self.expected_audio[file] = audio

    def delete_file(self):
        file = self.select_file()
        (self.audio_directory / file).unlink()
        self.removed_audio.append(self.expected_audio.pop(file))
        return file

    def rename_file(self):
        self.delete_file()
        self.write_file(self.removed_audio.pop())

    def copy_file(self):
        self.write_file(self.expected_audio[self.select_file()])

    def replace_file(self):
        path = self.output_directory.parent / "replacement.wav"
        compose_scene(SPECIES[:2], 3, seed=self.rng.getrandbits(31)).write_audio(path)
        self.write_file(path.read_bytes(), self.delete_file())

    def restore_file(self):
        if self.removed_audio:
            self.write_file(self.removed_audio.pop())

    def run_annotate(self, **options):
        self.analysed_audio = dict(self.expected_audio)
        directories = {"field_dir": self.audio_directory, "out": self.output_directory}
        result = birdmiml.annotate(**directories, images="none", jobs=1, **options)
        assert result.model.path == self.model_path

    def interrupt_run(self):
        for file in self.expected_audio:
            os.utime(self.audio_directory / file, (0, self.rng.randrange(10**9)))
        with pytest.raises(KeyboardInterrupt):
            self.run_annotate(progress=InterruptingProgress(self.rng.randrange(2, 6)))

    def add_verdicts(self):
        with Results(self.output_directory) as results:
            files = [item.file for item in results.recordings() if item.n_syllables]
            file = self.rng.choice(files)
            rows = results.database.query_syllables_between(file, 0, 10)
        answer = self.rng.choice([RIGHT, WRONG, OTHER, OTHER, UNSURE])
        species = NEW_SPECIES if answer == OTHER else SPECIES[0]
        verdicts = [
            Verdict(
                file,
                row.start_s,
                row.end_s,
                row.low_hz,
                row.high_hz,
                species,
                answer != WRONG,
                answer,
            )
            for row in self.rng.sample(rows, self.rng.choice([1, len(rows)]))
        ]
        self.store.add_verdicts(verdicts)
        self.steps.append([(self.analysed_audio[file], verdict) for verdict in verdicts])
        self.undone_steps.clear()

    def undo_step(self):
        assert bool(self.store.undo_last_step()) == bool(self.steps)
        self.undone_steps += [self.steps.pop()] if self.steps else []

    def undo_all_steps(self):
        while self.steps:
            self.undo_step()

    def redo_step(self):
        assert bool(self.store.redo_last_step()) == bool(self.undone_steps)
        self.steps += [self.undone_steps.pop()] if self.undone_steps else []

    def retrain_model(self):
        base_path, self.model_path = self.model_path, self.output_directory / "reviewed.birdmiml"
        options = {"from_model": base_path, "reviewed": self.output_directory, "jobs": 1}
        birdmiml.train(self.audio_directory, model=self.model_path, **options)
        annotations = load_model(self.model_path).load_training_set().annotations
        learned = {(box.bounds, box.species, box.is_positive) for box in annotations}
        current, required = set(), set()
        for (audio, *_), verdict in self.get_expected_verdicts().items():
            if verdict.is_definite:
                current.add(label := (verdict.bounds, verdict.species, verdict.is_positive))
                required |= {label} if audio in self.expected_audio.values() else set()
        assert required <= learned <= current
        self.run_annotate(model=self.model_path)

    def export_results(self):
        progress, rows = CapturingProgress(), self.read_table("syllables.csv")
        directory = birdmiml.export(self.output_directory, "audacity", progress=progress)
        recordings = self.read_table("recordings.csv")
        analysed_files = [row["file"] for row in recordings if row["status"] == "ok"]
        assert ("incomplete" in progress.text) == (len(analysed_files) < len(recordings))
        for file in analysed_files:
            lines = (directory / file).with_suffix(".txt").read_text("utf-8").splitlines()
            labels = [line.split("\t")[2] for line in lines if not line.startswith("\\")]
            assert labels == [row["species"] for row in rows if row["file"] == file]

        directory = birdmiml.export(self.output_directory, "occupancy", visit="recording")
        actual = Counter()
        for row in read_csv_rows(directory / "histories.csv"):
            actual[row["species"]] += sum(row[key] == "1" for key in row if "visit" in key)
        present_rows = [row for row in self.read_table("species.csv") if row["present"] == "1"]
        assert actual == Counter(row["species"] for row in present_rows)

    def check_invariants(self):
        refresh_outputs(self.output_directory)
        assert self.read_audio() == self.expected_audio
        expected_verdicts, rows = self.get_expected_verdicts(), self.read_table("syllables.csv")
        assert len(self.store.get_stored_verdicts()) == len(expected_verdicts)
        for row in rows:
            key = self.analysed_audio[row["file"]], row["start_s"], int(row["low_hz"])
            verdict, expected_species = expected_verdicts.get(key), row["model_species"]
            assert row["verdict"] == (verdict.label_text if verdict else "")
            if verdict and verdict.answer in (RIGHT, OTHER):
                expected_species = verdict.species
            elif verdict and verdict.answer == WRONG and verdict.species == expected_species:
                expected_species = "unknown"
            assert row["species"] == expected_species
        self.check_tables_agree(rows)

    def check_tables_agree(self, rows):
        named = Counter(
            (row["file"], row["species"]) for row in rows if row["species"] != "unknown"
        )
        verified = {(row["file"], row["species"]) for row in rows if row["verified_species"]}
        species_rows, event_counts = self.read_table("species.csv"), Counter()
        present = {(row["file"], row["species"]) for row in species_rows if row["present"] == "1"}
        assert verified <= present <= named.keys()
        for row in self.read_table("events.csv"):
            event_counts[row["file"], row["species"]] += int(row["n_syllables"])
        assert event_counts == named
        counts = {row["file"]: int(row["n_syllables"]) for row in self.read_table("recordings.csv")}
        assert counts.keys() == self.analysed_audio.keys() - {"checklist.csv"}
        assert Counter(counts) == Counter(row["file"] for row in rows)
        index_data = read_script_data(self.output_directory)
        assert present == {
            (recording["file"], index_data["labels"][label_index]["name"])
            for recording in index_data["recordings"]
            for label_index in recording.get("present", ())
        }


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    root = tmp_path_factory.mktemp("sequences")
    write_survey(root / "field", n_listed=4, n_birdless=0, n_unlisted=0, duration_s=3)
    for seed in range(4):
        compose_scene(SPECIES[:2], 3, seed=seed).write_audio(root / f"field/extra{seed}.wav")
    birdmiml.annotate(root / "field", out=root / "out", images="none", jobs=1)
    return root


@pytest.mark.parametrize("seed", range(SEQUENCE_COUNT))
def test_no_verdict_is_lost_or_misattached_and_outputs_agree(template_directory, tmp_path, seed):
    machine = SurveyMachine(shutil.copytree(template_directory, tmp_path / "survey"), seed)
    operation_names = list(Counter(OPERATION_COUNTS).elements())
    machine.rng.shuffle(operation_names)
    first_names, last_names = ["run_annotate", "add_verdicts"], ["undo_all_steps", "retrain_model"]
    for operation_name in first_names + operation_names + last_names:
        print(operation_name)  # pytest shows the sequence if a check fails.
        getattr(machine, operation_name)()
        machine.check_invariants()
