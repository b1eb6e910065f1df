"""Controllers, which route the inputs at a node to some of its `successors`."""

from dataclasses import dataclass

import numpy as np

from birdmiml.boosting.engine import Visit
from birdmiml.boosting.stumps import scores_to_probabilities
from birdmiml.compiled import kernel


@dataclass(frozen=True)
class Always:
    """Routes every input to every successor."""

    successors: tuple[int, ...]

    def choose(self, visit: Visit) -> np.ndarray:
        return np.ones((len(self.successors), len(visit.rows)), bool)


@dataclass(frozen=True)
class ByCuts:
    """Routes by each of the node's cuts, which has two successors: below, then above."""

    successors: tuple[int, ...]

    def choose(self, visit: Visit) -> np.ndarray:
        above_mask = visit.cuts.T
        return np.stack([~above_mask, above_mask], axis=1).reshape(len(self.successors), -1)


@dataclass(frozen=True)
class BySign:
    """Routes to the second successor if the node's score exceeds `threshold`, else to the first."""

    successors: tuple[int, int]
    threshold: float = 0.0

    def choose(self, visit: Visit) -> np.ndarray:
        above_mask = visit.scores[:, 0] > self.threshold
        return np.stack([~above_mask, above_mask])


@dataclass(frozen=True)
class ByProbability:
    """Like `BySign`, but a probability within `doubt` of 0.5 routes to both, with weights."""

    successors: tuple[int, int]
    doubt: float

    def choose(self, visit: Visit) -> np.ndarray:
        positive_weights = compute_positive_weights(visit.scores[:, 0], self.doubt)
        return np.stack([1 - positive_weights, positive_weights])


@dataclass(frozen=True)
class ByWinner:
    """Routes to the successor whose index is that of the node's highest score."""

    successors: tuple[int, ...]

    def choose(self, visit: Visit) -> np.ndarray:
        return np.arange(len(self.successors))[:, None] == visit.scores.argmax(axis=1)


@dataclass(frozen=True)
class ByMargin:
    """Routes to `targets[bucket]`, where `edges` buckets the margin of the cumulative scores."""

    edges: np.ndarray
    targets: np.ndarray

    @property
    def successors(self) -> tuple[int, ...]:
        return tuple(sorted(set(self.targets.tolist())))

    def choose(self, visit: Visit) -> np.ndarray:
        targets = self.targets[find_buckets(visit.totals, self.edges)]
        return np.array(self.successors)[:, None] == targets


@dataclass(frozen=True)
class UntilFound:
    """Routes to the first successor if the score is positive, else to the second if `has_more`."""

    successors: tuple[int, int]
    has_more: np.ndarray

    def choose(self, visit: Visit) -> np.ndarray:
        positive_mask = visit.scores[:, 0] > 0
        return np.stack([positive_mask, ~positive_mask & self.has_more[visit.rows]])


def compute_positive_weights(scores: np.ndarray, half_width: float) -> np.ndarray:
    """Return the probabilities of `scores`, rounded to 0 or 1 unless within `half_width` of 0.5."""
    probabilities = scores_to_probabilities(scores)
    return np.where(abs(probabilities - 0.5) > half_width, probabilities.round(), probabilities)


@kernel
def compute_margin(scores: np.ndarray, row: int) -> float:
    """Return the highest score of `row` minus the second highest, or its only score."""
    best, second = scores[row, 0], np.float32(-np.inf)
    if scores.shape[1] == 1:
        return best
    for score in range(1, scores.shape[1]):
        second = max(second, min(best, scores[row, score]))
        best = max(best, scores[row, score])
    return best - second


@kernel
def compute_margins(scores: np.ndarray) -> np.ndarray:
    """Apply `compute_margin` to every row."""
    margins = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        margins[row] = compute_margin(scores, row)
    return margins


@kernel
def find_bucket(scores: np.ndarray, row: int, edges: np.ndarray) -> int:
    """Return the number of `edges` below the margin of `row`."""
    margin, bucket = compute_margin(scores, row), 0
    for edge in range(len(edges)):
        bucket += edges[edge] < margin
    return bucket


@kernel
def find_buckets(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Apply `find_bucket` to every row."""
    buckets = np.empty(len(scores), np.int64)
    for row in range(len(scores)):
        buckets[row] = find_bucket(scores, row, edges)
    return buckets
