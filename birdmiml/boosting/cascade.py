"""Cascades (Viola and Jones 2001), optionally with a different feature group for each stage."""

from collections.abc import Sequence

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.controllers import BySign
from birdmiml.boosting.engine import TERMINAL, Graph, Node
from birdmiml.boosting.stumps import Stumps


class Cascade(GraphClassifier):
    """A sequence of stages. The score is 1 if every stage accepts the input, and otherwise 0.

    Each stage is fitted on the training rows that the earlier stages accept.

    Args:
        stage_sizes: The number of stumps in each stage.
        recall: The fraction of its positive training rows that a stage accepts.
        groups: The column indices that each stage may read. By default, all columns.
        is_filter: Whether `recall` also sets the last stage's threshold, which is otherwise a
            probability of 0.5.
    """

    is_binary = True
    stage_sizes: Sequence[int] = (4, 12, 36, 108)
    recall: float = 0.995
    groups: Sequence[Sequence[int]] | None = None
    is_filter: bool = False

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        n_stages = len(self.stage_sizes)
        if self.groups is not None and len(self.groups) != n_stages:
            raise ValueError(
                f"groups must have an entry for each of {n_stages} stages, got {len(self.groups)}"
            )
        nodes = []
        for stage, n_stumps in enumerate(self.stage_sizes):
            columns = self.groups[stage] if self.groups else None
            stumps = boost_stumps(dataset, n_stumps, columns=columns)
            scores = stumps.scores(dataset.features)[:, 0]
            threshold = 0.0
            if self.is_filter or stage < n_stages - 1:
                positive_scores = scores[dataset.targets[:, 0]]
                min_accepted = np.quantile(positive_scores, 1 - self.recall, method="lower")
                # The midpoint ensures that a rounding error cannot reject `min_accepted`.
                max_rejected = scores[scores < min_accepted].max(initial=min_accepted - 1)
                threshold = float(min_accepted + max_rejected) / 2
            controller = BySign((TERMINAL, stage + 1), threshold)
            nodes.append(Node(stumps, controller, group=stage, silent=True))
            dataset = dataset[scores > threshold]
        return Graph((*nodes, Node(Stumps.constant([1]))))
