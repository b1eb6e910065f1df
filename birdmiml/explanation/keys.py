"""Identification keys: an alternating decision tree as conditions with integer points."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset
from birdmiml.boosting.alternating_tree import grow_alternating_tree
from birdmiml.boosting.engine import TERMINAL, Graph
from birdmiml.boosting.stumps import Stumps
from birdmiml.explanation.measures import FALL, MEASURES, RISE
from birdmiml.miml.binning import bin_features

MAX_CONDITIONS, MAX_DEPTH = 8, 2
POINTS_PER_SCORE = 4
Split = tuple[int, float]  # (column index, threshold)


class Condition(NamedTuple):
    """A threshold test on one measure.

    Attributes:
        measure: an index into MEASURES.
        is_above: whether the test is `value > threshold` rather than `value <= threshold`.
        points: added to the total if the test is true.
        after, outcome: unless `after` is None, the condition applies only if the test at index
            `after` evaluated to `outcome`.
    """

    measure: int
    is_above: bool
    threshold: float
    points: int
    after: int | None = None
    outcome: bool = True

    def __str__(self) -> str:
        name, unit = MEASURES[self.measure]
        is_above, threshold = self.is_above, self.threshold
        if name == RISE and threshold < 0:
            name, is_above, threshold = FALL, not is_above, -threshold
        text = f"{name} {'over' if is_above else 'up to'} {abs(threshold):,.0f} {unit}"
        if self.after is None:
            return text
        return f"if {'' if self.outcome else 'not '}{self.after + 1}: {text}"


@dataclass(frozen=True)
class Key:
    """A binary classifier: a syllable is positive if it scores at least `pass_mark` points."""

    conditions: tuple[Condition, ...]
    pass_mark: int = 0

    def points(self, measures: np.ndarray) -> np.ndarray:
        """Return the total points of each row of `measures`, which is (syllables, MEASURES)."""
        total_points = np.zeros(len(measures), int)
        outcomes: list[np.ndarray] = []
        for condition in self.conditions:
            is_true = (measures[:, condition.measure] > condition.threshold) == condition.is_above
            parent_outcome = True if condition.after is None else outcomes[condition.after]
            outcomes.append(is_true)
            total_points += condition.points * (is_true & (parent_outcome == condition.outcome))
        return total_points

    def matches(self, measures: np.ndarray) -> np.ndarray:
        """Return whether each row of `measures` reaches `pass_mark`."""
        return self.points(measures) >= self.pass_mark

    def lines(self) -> list[str]:
        """Return the numbered conditions as text."""
        return [
            f"{number}. {condition}  (+{condition.points})"
            for number, condition in enumerate(self.conditions, start=1)
        ]


def fit_key(dataset: BinnedDataset) -> Key:
    """Fit a key to the single target column of `dataset`, choosing `pass_mark` to maximise F1."""
    tree = grow_alternating_tree(dataset, MAX_CONDITIONS, MAX_DEPTH)
    key = Key(tuple(_extract_conditions(tree)))
    points, target_mask = key.points(dataset.features), dataset.targets[:, 0]
    thresholds = np.unique(points)
    half_f1_scores = [
        np.sum(target_mask[points >= threshold]) / np.sum([target_mask, points >= threshold])
        for threshold in thresholds
    ]
    return replace(key, pass_mark=int(thresholds[np.argmax(half_f1_scores)]))


def round_edges(dataset: BinnedDataset) -> BinnedDataset:
    """Return `dataset` rebinned at edges that are integers of two significant figures."""
    finite_edges = np.minimum(dataset.edges, dataset.features.max(axis=0)[:, None])
    edges = np.char.mod("%.2g", finite_edges).astype(np.float32).round()
    return replace(dataset, edges=edges, bins=bin_features(dataset.features, edges))


def _extract_conditions(tree: Graph) -> list[Condition]:
    """Convert a tree of depth 2 to conditions with non-negative points.

    The lower-scoring branch of each split becomes 0, by adding its score to the parent split.
    """
    root = tree.nodes[0]
    children = np.reshape(root.controller.successors if root.controller else (), (-1, 2))
    conditions: list[Condition] = []
    for split, margin in _sum_margins(root.stumps).items():
        stump_mask = (root.stumps.columns == split[0]) & (root.stumps.thresholds == split[1])
        branches = [
            Stumps.concatenate(
                [root.stumps[:0], *(tree.nodes[node].stumps for node in nodes if node != TERMINAL)]
            )
            for nodes in children[stump_mask].T
        ]
        min_score_below, min_score_above = map(_compute_min_score, branches)
        parent = _build_condition(split, margin + min_score_above - min_score_below)
        dependants = [
            condition._replace(after=len(conditions), outcome=is_above == parent.is_above)
            for is_above, branch in zip((False, True), branches, strict=True)
            for condition in starmap(_build_condition, _sum_margins(branch).items())
            if condition.points
        ]
        if parent.points or dependants:
            conditions += [parent, *dependants]
    return conditions


def _compute_min_score(stumps: Stumps) -> float:
    """Return the score of `stumps` when every split takes its lower-scoring branch."""
    return stumps.offsets.sum() - sum(map(abs, _sum_margins(stumps).values())) / 2


def _sum_margins(stumps: Stumps) -> dict[Split, float]:
    """Return each split's score above minus its score below, summed over repeats of the split."""
    margins: dict[Split, float] = defaultdict(float)
    for column, threshold, votes in zip(
        stumps.columns, stumps.thresholds, stumps.votes, strict=True
    ):
        margins[int(column), float(threshold)] += 2 * float(votes[0])
    return margins


def _build_condition(split: Split, margin: float) -> Condition:
    column, threshold = split
    points = round(POINTS_PER_SCORE * abs(float(margin)))
    return Condition(column, bool(margin > 0), threshold, points)
