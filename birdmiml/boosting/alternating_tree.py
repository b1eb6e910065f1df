"""Multi-class alternating decision trees (Freund and Mason 1999)."""

from dataclasses import dataclass, field

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, Booster
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.controllers import ByCuts
from birdmiml.boosting.engine import TERMINAL, Graph, Node
from birdmiml.boosting.stumps import Stumps

_MAX_CANDIDATE_NODES = 16


@dataclass
class _NodeBuilder:
    """A node under construction: the `rows` that reach it, and its most recently computed gain."""

    rows: np.ndarray
    stumps: Stumps
    depth: int = 0
    gain: float = np.inf
    children: list[int] = field(default_factory=list)


class AlternatingTree(GraphClassifier):
    """A tree in which each stump votes and has two children, one for each side of its cut.

    Each round adds the best stump among the nodes with the highest previous gains.

    Args:
        n_stumps: The total number of stumps.
        max_depth: The maximum number of cuts on a path.
    """

    n_stumps: int = 300
    max_depth: int = 8

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        return grow_alternating_tree(dataset, self.n_stumps, self.max_depth)


def grow_alternating_tree(dataset: BinnedDataset, n_stumps: int, max_depth: int) -> Graph:
    """Fit the graph of an `AlternatingTree`. Every node has a `ByCuts` controller."""
    booster = Booster(dataset)
    builders = [_NodeBuilder(booster.all_rows, Stumps.constant(booster.bias))]
    for _ in range(n_stumps):
        expandable = [builder for builder in builders if builder.depth < max_depth]
        candidates = []
        for builder in sorted(expandable, key=lambda builder: -builder.gain)[:_MAX_CANDIDATE_NODES]:
            builder.gain, stump = booster.find_best_stump(builder.rows)
            candidates.append((builder, stump))
        parent, stump = max(candidates, key=lambda candidate: candidate[0].gain)
        booster.update_weights(stump, parent.rows)
        parent.stumps = Stumps.concatenate([parent.stumps, stump])
        above_mask = stump.cuts(dataset.features, parent.rows)[:, 0]
        for side_mask in (~above_mask, above_mask):
            parent.children.append(len(builders))
            builders.append(_NodeBuilder(parent.rows[side_mask], stump[:0], parent.depth + 1))

    # A builder without stumps becomes the terminal node.
    used_indices = [index for index, builder in enumerate(builders) if len(builder.stumps)]
    node_indices = {builder_index: index for index, builder_index in enumerate(used_indices)}
    nodes = []
    for builder in (builders[index] for index in used_indices):
        successors = tuple(node_indices.get(child, TERMINAL) for child in builder.children)
        nodes.append(Node(builder.stumps, ByCuts(successors)))
    return Graph(tuple(nodes))
