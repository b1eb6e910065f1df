"""The time and f1 of updating a NIPS4B model with a few labels, against a fit from the start."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.folds import Folds, create_parser
from benchmarks.processes import run_command
from benchmarks.review_gain import review_fold
from benchmarks.tables import print_table

N_LISTS, N_VERDICTS = 10, 100


def prepare_lists(folds: Folds, fold: int) -> tuple[list[object], Path]:
    """Return the arguments of `train` with all lists, and the model that lacks some of them."""
    clips = folds.get_training_clips(fold)
    new_clips = clips.sample(N_LISTS, random_state=0)
    base_model = folds.train(f"fewer-lists-{fold}", clips.drop(new_clips.index))
    checklist = folds.write_checklist(f"fold-{fold}", clips)
    return [folds.source / "audio", "--checklist", checklist], base_model


def prepare_verdicts(folds: Folds, fold: int) -> tuple[list[object], Path]:
    """Return the arguments of `train` with verdicts, and the model that was reviewed."""
    audio, reviewed = review_fold(folds, "doubtful", N_VERDICTS, fold)
    checklist = folds.write_checklist(f"fold-{fold}", folds.get_training_clips(fold))
    return [audio, "--checklist", checklist, "--reviewed", reviewed], folds.train_fold(fold)


def measure_case(folds: Folds, title: str, prepare) -> list[object]:
    """The full fit starts with an empty feature cache, which the update then finds filled."""

    def get_model_path(kind: str, fold: int) -> Path:
        return folds.work_directory / f"{prepare.__name__}-{kind}-{fold}.birdmiml"

    times_s = []
    for fold in folds.folds:
        arguments, base_model = prepare(folds, fold)
        arguments += ["--jobs", folds.jobs or -1]
        with TemporaryDirectory(dir=folds.work_directory) as cache:
            run_train = partial(run_command, "train", cache=Path(cache), measure_memory=False)
            # The first command writes the bytecode that an installed package would have.
            if not Path(cache).with_name("bytecode").exists():
                run_train(*arguments, "--model", Path(cache, "unused.birdmiml"))
                shutil.rmtree(cache)
            full = run_train(*arguments, "--model", get_model_path("full", fold))
            arguments += ["--from", base_model]
            update = run_train(*arguments, "--model", get_model_path("update", fold))
        times_s.append([full.wall_s, update.wall_s])
    full_s, update_s = np.mean(times_s, axis=0)
    f1_scores = [
        folds.score_results(folds.annotate_folds(partial(get_model_path, kind)))["f1"]
        for kind in ("full", "update")
    ]
    return [title, f"{full_s:.1f}", f"{update_s:.1f}", update_s / full_s, *f1_scores]


if __name__ == "__main__":
    all_folds = Folds.from_options(create_parser(__doc__).parse_args())
    cases = {f"{N_LISTS} lists": prepare_lists, f"{N_VERDICTS} verdicts": prepare_verdicts}
    print_table(
        ["New labels", "Full (s)", "Update (s)", "Ratio", "Full f1", "Update f1"],
        (measure_case(all_folds, *case) for case in cases.items()),
    )
