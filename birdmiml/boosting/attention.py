"""Attentional boosting: each node reads one group of features."""

from collections.abc import Sequence

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.policy import DecisionProcess, build_expected_error_loss


class AttentionalBoost(GraphClassifier):
    """Each node uses the feature group that lowers the loss most; the controller stops early.

    With `OnDemand` inputs, a group is computed only for the inputs that visit one of its nodes.

    Args:
        groups: The column indices of each group. By default each column is a group.
        n_nodes: The number of nodes.
        stumps_per_node: The number of stumps in each node.
        price: The cost of one stump evaluation, as an error rate.
    """

    groups: Sequence[Sequence[int]] | None = None
    n_nodes: int = 12
    stumps_per_node: int = 20
    price: float = 1e-4

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        features = dataset.features
        groups = self.groups or [[column] for column in range(features.shape[1])]
        scores = np.zeros(dataset.targets.shape, np.float32)
        nodes = []
        for _ in range(self.n_nodes):
            candidates = [
                boost_stumps(dataset, self.stumps_per_node, scores=scores, columns=columns)
                for columns in groups
            ]
            losses = [
                dataset.compute_losses(scores + stumps.scores(features)).sum()
                for stumps in candidates
            ]
            group = int(np.argmin(losses))
            nodes.append(Node(candidates[group], group=group))
            scores += candidates[group].scores(features)
        process = DecisionProcess(nodes, features, build_expected_error_loss(scores))
        return process.build_graph(process.solve_for_price(self.price))
