"""Decision stumps with vector-valued votes: the base classifiers of every architecture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from birdmiml.compiled import kernel

_PER_STUMP_FIELDS = "columns", "thresholds", "votes", "offsets"


@dataclass(frozen=True)
class Stumps:
    """The score vector `bias + sum(offsets[t] + votes[t] * cut[t](x))`.

    `cut[t](x)` is +1 if `x[columns[t]] > thresholds[t]`, and -1 otherwise. Scores are half log
    odds: one per class, or a single one for two classes.

    Attributes:
        columns: int64 (stumps,) feature indices.
        thresholds: float32 (stumps,).
        votes: float32 (stumps, scores).
        offsets: float32 (stumps, scores) constant term fitted together with each stump.
        bias: float32 (scores,).
    """

    columns: np.ndarray
    thresholds: np.ndarray
    votes: np.ndarray
    offsets: np.ndarray
    bias: np.ndarray

    @classmethod
    def constant(cls, bias: np.ndarray | Sequence[float]) -> Self:
        """Return zero stumps, which give every input the scores `bias`."""
        empty = np.empty((0, len(bias)), np.float32)
        scores = np.array(bias, np.float32)
        return cls(np.empty(0, np.int64), np.empty(0, np.float32), empty, empty, scores)

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        """Return the stumps of all `blocks`, with the sum of their biases."""
        arrays = {
            name: np.concatenate([getattr(block, name) for block in blocks])
            for name in _PER_STUMP_FIELDS
        }
        return cls(**arrays, bias=np.sum([block.bias for block in blocks], axis=0))

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        """Select stumps, keeping the bias."""
        return replace(self, **{name: getattr(self, name)[index] for name in _PER_STUMP_FIELDS})

    def blocks(self, ends: Sequence[int] | np.ndarray) -> list[Self]:
        """Split into consecutive blocks that stop at `ends`. Only the first has the bias."""
        first, *others = (self[start:end] for start, end in zip([0, *ends], ends, strict=False))
        return [first, *(replace(block, bias=np.zeros_like(self.bias)) for block in others)]

    def cuts(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return a (rows, stumps) mask of the cuts that are +1 for `features[rows]`."""
        return features[rows[:, None], self.columns] > self.thresholds

    def scores(self, features: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Return float32 (rows, scores) for `features[rows]`, by default for all rows."""
        if len(self) and self.columns.max() >= features.shape[1]:
            raise ValueError(
                f"a stump reads column {self.columns.max()}, but features has "
                f"{features.shape[1]} columns"
            )
        rows = np.arange(len(features)) if rows is None else rows
        scores = np.tile(self.bias + self.offsets.sum(axis=0), (len(rows), 1))
        _add_votes(features, rows, self.columns, self.thresholds, self.votes, scores)
        return scores


def scores_to_probabilities(scores: np.ndarray) -> np.ndarray:
    """Convert half log odds, which AdaBoost's scores estimate, to probabilities."""
    return (1 + np.tanh(scores)) / 2


def scores_to_classes(scores: np.ndarray) -> np.ndarray:
    """Return the class index of each row of scores or of boolean targets."""
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)


@kernel
def _add_votes(
    features: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    votes: np.ndarray,
    scores: np.ndarray,
) -> None:
    cuts = np.empty(len(columns), np.float32)
    votes_by_score = np.ascontiguousarray(votes.T)
    for index, row in enumerate(rows):
        for stump in range(len(cuts)):
            cuts[stump] = 2 * (features[row, np.uintp(columns[stump])] > thresholds[stump]) - 1
        for score in range(scores.shape[1]):
            total = np.float32(0)
            for stump in range(len(cuts)):
                total += votes_by_score[score, stump] * cuts[stump]
            scores[index, score] += total
