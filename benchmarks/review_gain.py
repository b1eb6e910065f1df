"""What verdicts add to f1 on NIPS4B, from the doubtful queue and from a random one.

A simulated reviewer answers from the marked calls of the training clips, the model is trained
again with `--reviewed`, and the test clips are scored. Each fold costs four more trainings.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

import birdmiml
from benchmarks.folds import MIN_CALL_OVERLAP, Folds, create_parser, read_csv
from benchmarks.tables import print_table
from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.result_rows import SyllableRow
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import OTHER, RIGHT, Verdict
from birdmiml.review.candidates import ReviewCandidates
from birdmiml.review.queues import ReviewQueues
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results

MIN_SONG_FRACTION = 0.8


def get_annotated_species(syllable_rows: list[SyllableRow], calls: pd.DataFrame) -> str | None:
    """The one species, or `unknown` for none, that fills most of these syllables; else None."""
    durations_s: dict[str | None, float] = {}
    for syllable_row in syllable_rows:
        length_s = syllable_row.end_s - syllable_row.start_s
        shared_s = calls["end_s"].clip(upper=syllable_row.end_s) - calls["start_s"].clip(
            lower=syllable_row.start_s
        )
        overlapping = calls[
            (shared_s >= MIN_CALL_OVERLAP * length_s) & calls["kind"].isin(["bird", "unknown"])
        ]
        for name in set(overlapping["species"].where(overlapping["kind"] == "bird", "")) or {
            UNKNOWN
        }:
            durations_s[name or None] = durations_s.get(name or None, 0) + length_s
    total_s = sum(syllable_row.end_s - syllable_row.start_s for syllable_row in syllable_rows)
    dominant_species = [
        name for name, seconds in durations_s.items() if seconds >= MIN_SONG_FRACTION * total_s
    ]
    return dominant_species[0] if len(dominant_species) == 1 else None


def simulate_verdicts(
    folds: Folds, fold: int, results: Results, queue: str
) -> Iterator[list[Verdict]]:
    """One key press after another: for the whole song if it is one bird's, else for the syllable.

    The calls have no frequencies, so a question is passed over where two birds overlap, as it is
    in a clip whose calls nobody marked.
    """
    clips, calls = folds.get_training_clips(fold), read_csv(folds.source / "calls.csv")
    calls = calls[calls["file"].isin(clips["file"])]
    annotated_files = {*calls["file"], *clips.loc[clips["species"] == "", "file"]}
    for syllable_row, label, score, _ in ReviewQueues(results).select_items(
        results, queue, None, (), limit=10_000
    ):
        start_s, proposed = syllable_row.start_s // WINDOW_S * WINDOW_S, results.species[label]
        page = results.database.query_syllables_between(
            syllable_row.file, start_s, start_s + WINDOW_S
        )
        songs = ReviewCandidates.from_rows(page).group_songs()
        song = [
            other
            for other, n in zip(page, songs, strict=True)
            if n == songs[page.index(syllable_row)]
        ]
        for syllable_rows in (song, [syllable_row]) if syllable_row.file in annotated_files else ():
            if species := get_annotated_species(
                syllable_rows, calls[calls["file"] == syllable_row.file]
            ):
                fields = (species, True, RIGHT if species == proposed else OTHER, proposed, score)
                yield [
                    Verdict(row.file, row.start_s, row.end_s, row.low_hz, row.high_hz, *fields)
                    for row in syllable_rows
                ]
                break


def review_fold(folds: Folds, queue: str, n_verdicts: int, fold: int) -> tuple[Path, Path]:
    """Return the fold's training audio, and its results with `n_verdicts` simulated key presses."""
    clips = folds.get_training_clips(fold)
    audio = folds.copy_clips(f"training-audio-{fold}", clips)
    labelled = folds.annotate(
        audio, folds.train_fold(fold), folds.write_checklist(f"fold-{fold}", clips)
    )

    def add_review(directory: Path) -> None:
        shutil.copytree(labelled, directory, dirs_exist_ok=True)
        with Results(directory) as results:
            steps = islice(simulate_verdicts(folds, fold, results, queue), n_verdicts)
            VerdictStore(directory).add_verdicts([verdict for step in steps for verdict in step])

    return audio, folds.get_or_create_directory(f"{queue}-{n_verdicts}-{fold}", add_review)


def retrain_model(folds: Folds, queue: str, n_verdicts: int, fold: int) -> Path:
    audio, reviewed = review_fold(folds, queue, n_verdicts, fold)
    if not (model := folds.work_directory / f"{reviewed.name}.birdmiml").exists():
        birdmiml.train(
            audio,
            from_model=folds.train_fold(fold),
            reviewed=reviewed,
            model=model,
            embedder=folds.embedder,
            jobs=folds.jobs,
        )
    return model


def measure_queue(folds: Folds, queue: str, counts: list[int]) -> list[object]:
    models = [folds.train_fold, *(partial(retrain_model, folds, queue, n) for n in counts)]
    f1 = [folds.score_results(folds.annotate_folds(get_model))["f1"] for get_model in models]
    return [queue, *f1, f"{f1[-1] - f1[0]:+.3f}"]


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("--verdicts", nargs="+", type=int, default=[100, 300])
    parser.add_argument("--queues", nargs="+", default=["doubtful", "random"])
    options = parser.parse_args()
    folds = Folds.from_options(options)
    print_table(
        ["Queue", *(f"f1 after {n}" for n in (0, *options.verdicts)), "Gain"],
        (measure_queue(folds, queue, options.verdicts) for queue in options.queues),
    )
