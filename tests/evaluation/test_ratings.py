import numpy as np
import pytest

from birdmiml.evaluation import ratings
from birdmiml.evaluation.ratings import ConfusionCounts, SpeciesEvaluation


def test_confusion_counts_use_partial_lists_for_recall_only():
    counts = ConfusionCounts.from_arrays(
        actual=np.array([1, 1, 1, 0, 0], bool),
        predicted=np.array([1, 1, 0, 1, 1], bool),
        is_complete=np.array([1, 0, 0, 1, 0], bool),
    )
    assert (counts.support, counts.precision, counts.recall) == (3, 1 / 2, 2 / 3)


@pytest.mark.parametrize(
    "true_positives, false_negatives, false_positives, true_negatives, n_folds, expected",
    [
        (8, 2, 2, 50, 3, ratings.TRUST),
        (5, 9, 0, 50, 3, ratings.OFTEN_MISSED),
        (6, 0, 4, 50, 3, ratings.CHECK),
        (2, 4, 0, 50, 3, ratings.CHECK),
        (0, 9, 0, 50, 3, ratings.DISTRUST),
        (90, 0, 10, 0, 3, ratings.DISTRUST),
        (4, 0, 0, 50, 3, ratings.TOO_FEW_POSITIVES),
        (50, 0, 0, 4, 3, ratings.TOO_FEW_NEGATIVES),
        (0, 9, 0, 50, 1, ratings.SINGLE_FOLD),
    ],
)
def test_rating_follows_confusion_counts_and_fold_count(
    true_positives, false_negatives, false_positives, true_negatives, n_folds, expected
):
    counts = ConfusionCounts(
        true_positives, true_positives, false_negatives, false_positives, true_negatives
    )
    assert SpeciesEvaluation("Wren", counts, None, n_folds).rating == expected
