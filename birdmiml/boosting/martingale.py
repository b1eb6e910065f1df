"""Martingale boosting (Long and Servedio 2005)."""

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier, build_leaf
from birdmiml.boosting.controllers import BySign
from birdmiml.boosting.engine import Graph, Node


class MartingaleBoost(GraphClassifier):
    """A branching program whose node in each layer is the input's count of positive decisions.

    Each node weights the two classes that reach it equally, so the count drifts up for positive
    inputs and down for negative ones. A node that only one class reaches is a leaf.

    Args:
        n_layers: The number of layers before the final layer of leaves.
        stumps_per_node: The number of stumps in each node.
    """

    is_binary = True
    n_layers: int = 16
    stumps_per_node: int = 3

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        nodes = []
        next_states = np.zeros(len(dataset), int)
        for layer in range(self.n_layers + 1):
            # A row's state is its count of positive decisions, or -1 once it has reached a leaf.
            states, next_states = next_states, np.full_like(next_states, -1)
            for state in range(layer + 1):
                rows = np.flatnonzero(states == state)
                subset = dataset[rows]
                n_positive = subset.targets.sum()
                if layer == self.n_layers or n_positive in (0, len(rows)):
                    nodes.append(build_leaf(subset.targets))
                    continue
                stumps = boost_stumps(subset, self.stumps_per_node)
                prior_score = float(np.log(n_positive / (len(rows) - n_positive)) / 2)
                next_states[rows] = state + (stumps.scores(subset.features)[:, 0] > prior_score)
                negative_successor = len(nodes) + layer + 1
                controller = BySign((negative_successor, negative_successor + 1), prior_score)
                nodes.append(Node(stumps, controller, silent=True))
        return Graph(tuple(nodes))
