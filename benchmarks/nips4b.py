"""Accuracy on NIPS4B, in five folds, through `birdmiml.train` and `birdmiml.annotate`."""

import numpy as np

from benchmarks.folds import Folds, create_parser, is_labelled
from benchmarks.tables import print_table

METRIC_NAMES = "auc", "map", "present", "f1", "calls", "touched", "on_call"
CONFIDENT_SCORE = 0.8


def measure_method(folds: Folds, lists_known: bool) -> list[object]:
    results = folds.annotate_folds(lists_known=lists_known)
    metrics, syllables = folds.score_results(results), folds.match_syllables(results)
    scores = syllables.loc[is_labelled(syllables), "score"]
    confident = syllables[is_labelled(syllables) & (syllables["score"] >= CONFIDENT_SCORE)]
    is_correct = [syllable.species in syllable.calls for syllable in confident.itertuples()]
    return [
        folds.work_directory.name + (", lists known" if lists_known else ""),
        *(metrics[name] for name in METRIC_NAMES),
        is_labelled(syllables).mean(),
        (scores >= CONFIDENT_SCORE).mean(),
        np.mean(is_correct) if is_correct else "",
    ]


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument(
        "--lists-known", action="store_true", help="add a row with the test clips' lists given"
    )
    options = parser.parse_args()
    folds = Folds.from_options(options)
    print_table(
        [
            "Method",
            *METRIC_NAMES,
            "Named",
            f"Of those, score {CONFIDENT_SCORE}+",
            "Of those, on its call",
        ],
        (
            measure_method(folds, lists_known)
            for lists_known in sorted({False, options.lists_known})
        ),
    )
