"""Confusion counts for each species, and the reliability rating derived from them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MIN_CASES = 5
GOOD_PRECISION, FAIR_PRECISION, GOOD_RECALL = 0.8, 0.5, 0.6

# The values of the `verdict` column of evaluation.csv.
TRUST = "trust"
OFTEN_MISSED = "trust when found; often missed"
CHECK = "check by ear"
DISTRUST = "do not trust"
TOO_FEW_POSITIVES = "cannot tell: too few lists"
TOO_FEW_NEGATIVES = "cannot tell: too few lists without it"
SINGLE_FOLD = "cannot tell: listed in too few places"
UNTRAINED = "not in the model"
RATINGS = (
    *(TRUST, OFTEN_MISSED, CHECK, DISTRUST),
    *(TOO_FEW_POSITIVES, TOO_FEW_NEGATIVES, SINGLE_FOLD, UNTRAINED),
)


@dataclass(frozen=True)
class ConfusionCounts:
    """A binary confusion matrix in which some cases are only partially labelled.

    A partial list can confirm a detection but never refute one, so it would inflate precision.
    Precision therefore uses `complete_true_positives`, the true positives in complete lists, and
    only complete lists give false positives and true negatives.
    """

    true_positives: int
    complete_true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def from_arrays(
        cls, actual: np.ndarray, predicted: np.ndarray, is_complete: np.ndarray | bool = True
    ) -> Self:
        """Count the cases of three bool (cases,) arrays."""
        is_negative = ~actual & is_complete
        return cls(
            true_positives=int((actual & predicted).sum()),
            complete_true_positives=int((actual & predicted & is_complete).sum()),
            false_negatives=int((actual & ~predicted).sum()),
            false_positives=int((is_negative & predicted).sum()),
            true_negatives=int((is_negative & ~predicted).sum()),
        )

    @property
    def support(self) -> int:
        """The number of positive cases."""
        return self.true_positives + self.false_negatives

    @property
    def n_predicted(self) -> int:
        """The number of complete cases predicted positive."""
        return self.complete_true_positives + self.false_positives

    @property
    def precision(self) -> float | None:
        return self.complete_true_positives / self.n_predicted if self.n_predicted else None

    @property
    def recall(self) -> float | None:
        return self.true_positives / self.support if self.support else None


@dataclass(frozen=True)
class SpeciesEvaluation:
    """The held-out results of one species.

    Attributes:
        list_counts: one case for each species list.
        syllable_counts: one case for each annotated syllable; None without annotations.
        n_folds: the number of folds that list the species. With one, it is never in both the
            training set and the test set. None for a saved model.
        is_trained: false for a species that a saved model lacks.
    """

    species: str
    list_counts: ConfusionCounts
    syllable_counts: ConfusionCounts | None
    n_folds: int | None
    is_trained: bool = True

    @property
    def rating(self) -> str:
        """One of RATINGS."""
        counts = self.list_counts
        if not self.is_trained:
            return UNTRAINED
        if counts.support < MIN_CASES:
            return TOO_FEW_POSITIVES
        if self.n_folds is not None and self.n_folds < 2:
            return SINGLE_FOLD
        if counts.false_positives + counts.true_negatives < MIN_CASES:
            return TOO_FEW_NEGATIVES
        precision = counts.precision or 0
        # Always predicting a common species gives a high precision, so check specificity too.
        if precision < FAIR_PRECISION or counts.false_positives > counts.true_negatives:
            return DISTRUST
        if precision < GOOD_PRECISION or counts.n_predicted < MIN_CASES:
            return CHECK
        return TRUST if (counts.recall or 0) >= GOOD_RECALL else OFTEN_MISSED
