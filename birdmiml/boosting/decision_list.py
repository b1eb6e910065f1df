"""Decision lists (Rivest 1987), fitted by sequential covering."""

from dataclasses import replace

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier, build_leaf
from birdmiml.boosting.controllers import Always, ByCuts
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.stumps import Stumps, scores_to_classes


class DecisionList(GraphClassifier):
    """An ordered list of conjunctive rules; the first rule that matches determines the scores.

    Each rule targets the most frequent class among the rows that no earlier rule covers. A node is
    one condition, and routes to the next rule if the condition is false.

    Args:
        n_rules: The maximum number of rules.
        max_conditions: The maximum number of cuts in a rule.
    """

    n_rules: int = 100
    max_conditions: int = 6

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        nodes = [Node(Stumps.constant(np.zeros(dataset.targets.shape[1])), Always((1,)))]
        for _ in range(self.n_rules):
            conditions, covered_rows = self._fit_rule(dataset)
            if not conditions:
                break
            next_rule = len(nodes) + len(conditions) + 1
            for stump, matches_above in conditions:
                successors = (next_rule, len(nodes) + 1)
                controller = ByCuts(successors if matches_above else successors[::-1])
                nodes.append(Node(stump, controller, silent=True))
            nodes.append(build_leaf(dataset.targets[covered_rows]))
            dataset = dataset[np.delete(np.arange(len(dataset)), covered_rows)]
        return Graph((*nodes, build_leaf(dataset.targets)))

    def _fit_rule(self, dataset: BinnedDataset) -> tuple[list[tuple[Stumps, bool]], np.ndarray]:
        """Return the conditions, as (stump, matches above the cut), and the rows they cover."""
        labels = scores_to_classes(dataset.targets)
        binary_dataset = replace(dataset, targets=labels[:, None] == np.bincount(labels).argmax())
        conditions: list[tuple[Stumps, bool]] = []
        rows = np.arange(len(dataset))
        while len(conditions) < self.max_conditions and not binary_dataset.targets[rows].all():
            stump = boost_stumps(binary_dataset[rows], 1)
            matches_above = bool(stump.votes[0, 0] > 0)
            match_mask = stump.cuts(dataset.features, rows)[:, 0] == matches_above
            if match_mask.all() or not match_mask.any():
                break
            conditions.append((stump, matches_above))
            rows = rows[match_mask]
        return conditions, rows
