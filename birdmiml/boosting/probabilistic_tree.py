"""Probabilistic boosting trees (Tu 2005)."""

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier, build_leaf
from birdmiml.boosting.controllers import ByProbability, compute_positive_weights
from birdmiml.boosting.engine import Graph, Node


class ProbabilisticTree(GraphClassifier):
    """A binary tree of boosted classifiers, with soft routing of uncertain inputs.

    The score is `2 p - 1`, where `p` is the mean of the leaves' positive fractions, weighted by
    path probability.

    Args:
        max_depth: The maximum number of classifiers on a path.
        stumps_per_node: The number of stumps in each classifier.
        doubt: An input whose probability is within this distance of 0.5 visits both children.
    """

    is_binary = True
    max_depth: int = 4
    stumps_per_node: int = 20
    doubt: float = 0.2

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        nodes: list[Node] = []
        queue = [(dataset, 0)]
        for subset, depth in queue:
            if depth == self.max_depth or len(np.unique(subset.targets)) < 2:
                nodes.append(build_leaf(subset.targets))
                continue
            stumps = boost_stumps(subset, self.stumps_per_node)
            weights = compute_positive_weights(stumps.scores(subset.features)[:, 0], self.doubt)
            controller = ByProbability((len(queue), len(queue) + 1), self.doubt)
            nodes.append(Node(stumps, controller, silent=True))
            queue += [(subset[weights < 1], depth + 1), (subset[weights > 0], depth + 1)]
        return Graph(tuple(nodes))
