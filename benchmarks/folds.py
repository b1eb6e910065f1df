"""NIPS4B's five folds: a model and results for each, kept between runs, and the scorer."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import birdmiml
from benchmarks.tables import get_data_directory
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.files import get_cache_directory

N_FOLDS = 5
MIN_CALL_OVERLAP = 0.3  # The scorer's rule for a syllable that lies on a call.


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False)


def read_result_rows(table: str, results: Iterable[Path]) -> pd.DataFrame:
    return pd.concat(
        [read_csv(directory / f"{table}.csv") for directory in results], ignore_index=True
    )


def is_labelled(syllables: pd.DataFrame) -> pd.Series:
    return syllables["species"] != UNKNOWN


def compute_code_digest() -> str:
    """Changes with the code that a model's accuracy depends on."""
    root = Path(birdmiml.__file__).parent
    packages = "audio", "boosting", "decision", "miml", "model", "training"
    paths = sorted(path for package in packages for path in (root / package).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:8]


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    all_folds = range(N_FOLDS)
    parser.add_argument("--folds", nargs="+", type=int, choices=all_folds, default=list(all_folds))
    parser.add_argument("--method", default="refined")
    parser.add_argument("--budget", type=float, metavar="N", help="for --method boost")
    parser.add_argument("--embedder", type=Path, metavar="FILE")
    parser.add_argument("--jobs", type=int)
    parser.add_argument(
        "--work",
        type=Path,
        metavar="DIR",
        help="where models and results are kept, and reused as they are. Default: a directory in "
        "birdmiml's cache that changes with the code",
    )
    return parser


@dataclass(frozen=True)
class Folds:
    """Only `clips` reaches a learner. The marked calls are read for scoring alone."""

    folds: Sequence[int]
    method: str
    budget: float | None
    embedder: Path | None
    jobs: int | None
    work_directory: Path

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "Folds":
        work = options.work or get_cache_directory() / "benchmarks" / compute_code_digest()
        budget = options.budget and f"{options.budget:g}"
        embedder = options.embedder and options.embedder.stem
        work /= "+".join(filter(None, [options.method, budget, embedder]))
        work.mkdir(parents=True, exist_ok=True)
        print(f"Models and results are in {work}", file=sys.stderr)
        return cls(
            options.folds, options.method, options.budget, options.embedder, options.jobs, work
        )

    @property
    def source(self) -> Path:
        return get_data_directory() / "nips4b"

    @cached_property
    def clips(self) -> pd.DataFrame:
        """Each clip's file, species and fold."""
        return read_csv(self.source / "checklist.csv").merge(read_csv(self.source / "folds.csv"))

    def get_training_clips(self, fold: int) -> pd.DataFrame:
        return self.clips[self.clips["fold"] != fold]

    def get_test_clips(self, fold: int) -> pd.DataFrame:
        return self.clips[self.clips["fold"] == fold]

    def get_or_create_directory(self, name: str, populate: Callable[[Path], object]) -> Path:
        """A directory of the work directory, filled the first time that it is asked for."""
        if not (directory := self.work_directory / name).exists():
            temporary_directory = directory.with_name(f"{name}.partial")
            shutil.rmtree(temporary_directory, ignore_errors=True)
            temporary_directory.mkdir()
            populate(temporary_directory)
            temporary_directory.rename(directory)
        return directory

    def copy_clips(self, name: str, clips: pd.DataFrame) -> Path:
        audio = self.source / "audio"
        return self.get_or_create_directory(
            name, lambda target: [shutil.copy2(audio / f, target) for f in clips["file"]]
        )

    def copy_test_audio(self, fold: int) -> Path:
        return self.copy_clips(f"audio-{fold}", self.get_test_clips(fold))

    def write_checklist(self, name: str, clips: pd.DataFrame) -> Path:
        clips[["file", "species"]].to_csv(path := self.work_directory / f"{name}.csv", index=False)
        return path

    def train(
        self,
        name: str,
        clips: pd.DataFrame,
        audio: Path | None = None,
        base_model: Path | None = None,
    ) -> Path:
        """A model of these clips' lists. Training never analyses audio that has no list."""
        if not (model := self.work_directory / f"{name}.birdmiml").exists():
            birdmiml.train(
                audio or self.source / "audio",
                checklist=self.write_checklist(name, clips),
                model=model,
                from_model=base_model,
                method=self.method,
                budget=self.budget,
                embedder=self.embedder,
                jobs=self.jobs,
            )
        return model

    def train_fold(self, fold: int) -> Path:
        return self.train(f"fold-{fold}", self.get_training_clips(fold))

    def annotate(self, audio: Path, model: Path, checklist: Path | None = None) -> Path:
        """The results directory."""
        name = f"{audio.name}-by-{model.stem}{'-listed' if checklist else ''}"
        options = {"images": "none", "embedder": self.embedder, "jobs": self.jobs}
        return self.get_or_create_directory(
            name,
            lambda output_directory: birdmiml.annotate(
                audio, model=model, checklist=checklist, out=output_directory, **options
            ),
        )

    def annotate_folds(
        self, get_model: Callable[[int], Path] | None = None, *, lists_known: bool = False
    ) -> list[Path]:
        """Each fold's test clips, labelled by its own model unless another is given."""
        return [
            self.annotate(
                self.copy_test_audio(fold),
                (get_model or self.train_fold)(fold),
                self.write_checklist(f"test-{fold}", self.get_test_clips(fold))
                if lists_known
                else None,
            )
            for fold in self.folds
        ]

    def score_results(
        self, results: Sequence[Path], clips: pd.DataFrame | None = None
    ) -> dict[str, float]:
        """The scorer's figures for the chosen folds, against the lists of `clips` if given."""
        clips = self.clips if clips is None else clips
        clips, calls = clips[clips["fold"].isin(self.folds)], read_csv(self.source / "calls.csv")
        scorer = get_data_directory().parent / "tools" / "score.py"
        with TemporaryDirectory() as truth_directory:
            clips[["file", "species"]].to_csv(Path(truth_directory, "checklist.csv"), index=False)
            calls[calls["file"].isin(clips["file"])].to_csv(
                Path(truth_directory, "calls.csv"), index=False
            )
            return json.loads(
                subprocess.check_output([sys.executable, scorer, truth_directory, *results])
            )

    def match_syllables(self, results: Iterable[Path]) -> pd.DataFrame:
        """The syllables that the scorer counts, each with the species of the `calls` it lies on."""
        calls, syllables = (
            read_csv(self.source / "calls.csv"),
            read_result_rows("syllables", results),
        )
        birdless = self.clips.loc[self.clips["species"] == "", "file"]
        syllables = syllables[syllables["file"].isin({*calls["file"], *birdless})]
        birds = calls[calls["kind"] == "bird"].add_prefix("call_")
        pairs = syllables.reset_index().merge(birds, left_on="file", right_on="call_file")
        shared_s = pairs[["end_s", "call_end_s"]].min(axis=1)
        shared_s -= pairs[["start_s", "call_start_s"]].max(axis=1)
        on_call = pairs[shared_s >= MIN_CALL_OVERLAP * (pairs["end_s"] - pairs["start_s"])]
        species = on_call.groupby("index")["call_species"].agg(set).to_dict()
        return syllables.assign(calls=[species.get(row, set()) for row in syllables.index])
