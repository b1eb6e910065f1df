"""Classification as a graph walk: each node adds scores, and its controller selects successors."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

import numpy as np

from birdmiml.boosting.inputs import DenseInputs, Inputs
from birdmiml.boosting.stumps import Stumps
from birdmiml.compiled import kernel

TERMINAL = -1


@dataclass(frozen=True)
class Visit:
    """The state that a controller receives for the inputs at its node.

    Attributes:
        rows: (rows,) indices of the inputs.
        scores: (rows, scores) output of this node.
        totals: (rows, scores) cumulative scores, including this node's unless it is silent.
        stumps: The node's stumps.
        table, table_rows: `table[table_rows]` is the features of the inputs.
    """

    rows: np.ndarray
    scores: np.ndarray
    totals: np.ndarray
    stumps: Stumps
    table: np.ndarray
    table_rows: np.ndarray

    @property
    def cuts(self) -> np.ndarray:
        """A (rows, stumps) mask of the cuts that are +1."""
        return self.stumps.cuts(self.table, self.table_rows)


class Controller(Protocol):
    """Routes the inputs at a node."""

    @property
    def successors(self) -> tuple[int, ...]:
        """The indices of all nodes that `choose` can select, which may include TERMINAL."""

    def choose(self, visit: Visit) -> np.ndarray:
        """Return (successors, rows) booleans or weights that route each input to each successor."""


@dataclass(frozen=True)
class Node:
    """One node of a `Graph`.

    Attributes:
        stumps: The base classifiers.
        controller: Selects the successors. None routes every input to TERMINAL.
        group: The index of the feature group that `stumps` reads.
        silent: Whether the scores are used only by `controller`, and are not added to the sum.
    """

    stumps: Stumps
    controller: Controller | None = None
    group: int = 0
    silent: bool = False


@dataclass(frozen=True)
class Walk:
    """The result of `Graph.walk`.

    Attributes:
        scores: float32 (inputs, scores).
        evaluations: (inputs,) number of stumps evaluated.
        rows_by_node: The indices of the inputs that reached each visited node.
    """

    scores: np.ndarray
    evaluations: np.ndarray
    rows_by_node: dict[int, np.ndarray]


@dataclass(frozen=True)
class Graph:
    """A directed acyclic graph whose root is `nodes[0]`.

    Raises:
        ValueError: A successor is out of range, or the nodes form a cycle.
    """

    nodes: tuple[Node, ...]

    def __post_init__(self) -> None:
        self.get_topological_order()

    def get_topological_order(self) -> list[int]:
        """Return the node indices, each before all of its successors."""
        sorter: TopologicalSorter[int] = TopologicalSorter({0: ()})
        for index, node in enumerate(self.nodes):
            for successor in node.controller.successors if node.controller else ():
                if not TERMINAL <= successor < len(self.nodes):
                    raise ValueError(
                        f"successor {successor} of node {index} is out of range for "
                        f"{len(self.nodes)} nodes"
                    )
                sorter.add(successor, index)
        try:
            return [index for index in sorter.static_order() if index != TERMINAL]
        except CycleError as error:
            raise ValueError(f"nodes {error.args[1]} form a cycle") from None

    def walk(self, inputs: Inputs | np.ndarray) -> Walk:
        """Evaluate `f[0]`, where `f[j] = g[j] + sum(f[k] for k in controller[j])`.

        Each node is evaluated once, on all inputs that reach it. A node that an input reaches by
        two paths counts twice in the input's scores and once in its evaluations.

        Args:
            inputs: An (inputs, features) array, or a source of features such as `OnDemand`.
        """
        inputs = DenseInputs(inputs) if isinstance(inputs, np.ndarray) else inputs
        totals = np.zeros((len(inputs), len(self.nodes[0].stumps.bias)), np.float32)
        walk = Walk(totals, np.zeros(len(inputs), np.int64), {})
        # For each node, the rows and path weights of each incoming edge.
        incoming = {0: [(np.arange(len(inputs)), np.ones(len(inputs), np.float32))]}
        for index in self.get_topological_order():
            if index not in incoming:
                continue
            node = self.nodes[index]
            rows, path_weights = _merge_edges(incoming.pop(index))
            # A constant node must not trigger the computation of any feature.
            required_rows = rows if len(node.stumps) else rows[:0]
            table, table_rows = inputs.get_features(node.group, required_rows)
            scores = node.stumps.scores(table, table_rows if len(node.stumps) else rows)
            row_totals = _accumulate_scores(totals, rows, path_weights * (not node.silent), scores)
            walk.evaluations[rows] += len(node.stumps)
            walk.rows_by_node[index] = rows
            if node.controller is None:
                continue
            visit = Visit(rows, scores, row_totals, node.stumps, table, table_rows)
            edge_weights = node.controller.choose(visit) * path_weights
            for successor, weights in zip(node.controller.successors, edge_weights, strict=True):
                if successor != TERMINAL and len(selected := np.flatnonzero(weights)):
                    incoming.setdefault(successor, []).append((rows[selected], weights[selected]))
        return walk


def _merge_edges(edges: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the unique rows of the (rows, path weights) `edges`, and their summed weights."""
    if len(edges) == 1:
        return edges[0]
    path_weights = np.bincount(*(np.concatenate(arrays) for arrays in zip(*edges, strict=True)))
    rows = np.flatnonzero(path_weights)
    return rows, path_weights[rows].astype(np.float32)


@kernel
def _accumulate_scores(
    totals: np.ndarray, rows: np.ndarray, path_weights: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Add the weighted `scores` to `totals[rows]`, and return a copy of those rows."""
    row_totals = np.empty_like(scores)
    for index, row in enumerate(rows):
        for score in range(scores.shape[1]):
            row_totals[index, score] = (
                totals[row, score] + path_weights[index] * scores[index, score]
            )
            totals[row, score] = row_totals[index, score]
    return row_totals
