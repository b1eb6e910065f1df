"""Decision DAGs of pairwise classifiers (Platt and others 2000)."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier, build_leaf
from birdmiml.boosting.controllers import Always, BySign
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.stumps import Stumps, scores_to_classes


class DecisionDAG(GraphClassifier):
    """Each node compares the first and the last remaining class, and eliminates one of them.

    Paths with the same remaining classes share a node, so `k` classes need `k (k - 1) / 2`
    pairwise nodes, of which an input visits `k - 1`.

    Args:
        stumps_per_node: The number of stumps in each pairwise classifier.
    """

    stumps_per_node: int = 10

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        labels, n_scores = scores_to_classes(dataset.targets), dataset.targets.shape[1]
        class_ranges = sorted(
            combinations_with_replacement(range(len(self.classes_)), 2),
            key=lambda class_range: class_range[0] - class_range[1],
        )
        node_indices = {class_range: index for index, class_range in enumerate(class_ranges, 1)}
        nodes = [Node(Stumps.constant(np.zeros(n_scores)), Always((1,)))]
        for first, last in class_ranges:
            if first == last:
                nodes.append(build_leaf(dataset.targets[labels == first]))
                continue
            rows = np.flatnonzero((labels == first) | (labels == last))
            pair_dataset = replace(dataset[rows], targets=labels[rows, None] == last)
            stumps = boost_stumps(pair_dataset, self.stumps_per_node)
            controller = BySign((node_indices[first, last - 1], node_indices[first + 1, last]))
            nodes.append(Node(stumps, controller, silent=True))
        return Graph(tuple(nodes))
