"""What the lists that `evaluate` suggests gain over a random choice, by simulation on NIPS4B."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import ttest_rel

from benchmarks.folds import N_FOLDS, read_csv
from benchmarks.tables import get_data_directory, print_table
from birdmiml.domain.training_set import TrainingSet
from birdmiml.evaluation.comparison import compare_outcomes
from birdmiml.evaluation.cross_validation import fit_fold_predictor
from birdmiml.evaluation.outcomes import Outcomes, predict_outcomes
from birdmiml.extraction.extractor import build_extractor
from birdmiml.progress import NULL_PROGRESS
from birdmiml.similarity.coverage import select_by_coverage
from birdmiml.survey.loader import open_survey
from birdmiml.training.dataset import build_training_set
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.pipeline import build_model_config
from birdmiml.training.sources import add_checklist_labels
from birdmiml.workflow.next_lists import N_SUGGESTIONS

CONFIG = build_model_config(None, None)
EXTRACTOR = build_extractor(CONFIG, None, None)


def load_clips() -> TrainingSet:
    source = get_data_directory() / "nips4b"
    survey = open_survey(source / "audio")
    labels = TrainingLabels.from_recordings(survey.recordings)
    labels = add_checklist_labels(
        labels, survey, [source / "checklist.csv"], progress=NULL_PROGRESS
    )
    return build_training_set(labels, EXTRACTOR)[0]


def choose_files(clips: TrainingSet, pool: list[str], n_listed: int) -> list[list[str]]:
    """The first `n_listed` of a shuffled `pool`, plus a random or the suggested further files."""
    syllables = [clips.recordings[file].syllables for file in pool]
    indices = select_by_coverage(syllables[:n_listed], syllables[n_listed:], N_SUGGESTIONS)
    suggested_files = [pool[n_listed + index] for index in indices]
    return [pool[: n_listed + N_SUGGESTIONS], pool[:n_listed] + suggested_files]


def predict_fold(clips: TrainingSet, files: list[str], test_files: list[str]) -> Outcomes:
    with TemporaryDirectory() as directory:
        predictor = fit_fold_predictor(
            clips.select_recordings(files),
            config=CONFIG,
            extractor=EXTRACTOR,
            model_path=Path(directory, "model"),
            n_jobs=1,
        )
        return predict_outcomes(clips.select_recordings(test_files), predictor)


def simulate_choice(clips: TrainingSet, folds_name: str, n_listed: int, seed: int) -> list[object]:
    folds = read_csv(get_data_directory() / "nips4b" / folds_name).set_index("file")["fold"]
    rng, f1_pairs = np.random.default_rng(seed), []
    for fold in range(N_FOLDS):
        pool = rng.permutation(list(folds.index[folds != fold])).tolist()
        random, suggested = (
            predict_fold(clips, files, list(folds.index[folds == fold]))
            for files in choose_files(clips, pool, n_listed)
        )
        overall = compare_outcomes(random, suggested, clips.species).overall
        f1_pairs.append((overall.old_f1, overall.new_f1))
    random_f1, suggested_f1 = np.transpose(f1_pairs)
    low, high = ttest_rel(suggested_f1, random_f1).confidence_interval()
    gain_text = f"{np.mean(suggested_f1 - random_f1):+.3f} ({low:+.3f} to {high:+.3f})"
    win_count = int((suggested_f1 > random_f1).sum())
    return [folds_name, n_listed, random_f1.mean(), suggested_f1.mean(), gain_text, win_count]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listed", nargs="+", type=int, default=[60], metavar="N")
    parser.add_argument("--sites", action="store_true", help="test at other sites")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    all_clips, name = load_clips(), "site_folds.csv" if options.sites else "folds.csv"
    print_table(
        ["Folds", "Listed", "Random F1", "Suggested F1", "Gain (95%)", "Folds won"],
        (simulate_choice(all_clips, name, count, options.seed) for count in options.listed),
    )
