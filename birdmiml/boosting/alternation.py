"""Alternating optimisation of the controller and the nodes."""

from dataclasses import replace

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.policy import DecisionProcess, compute_block_ends
from birdmiml.boosting.stumps import Stumps, scores_to_classes


class AlternatingControl(GraphClassifier):
    """Starts from a boosted pool, then alternately refits the nodes and the controller.

    The objective is the training error rate plus `price` times the mean number of evaluations. A
    round is accepted only if it lowers the objective.

    Args:
        n_stumps: The size of the pool.
        n_nodes: The maximum number of blocks into which the pool is split.
        price: The cost of one stump evaluation, as an error rate.
        max_rounds: The maximum number of alternations.

    Attributes:
        objectives_: The objective at the start and after each accepted round.
        stopped_by_: "max_rounds" or "no_gain".
    """

    n_stumps: int = 300
    n_nodes: int = 8
    price: float = 1e-4
    max_rounds: int = 3

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        labels = scores_to_classes(dataset.targets)

        def compute_errors(scores: np.ndarray) -> np.ndarray:
            return scores_to_classes(scores) != labels

        def compute_objective(graph: Graph) -> float:
            walk = graph.walk(dataset.features)
            return float(np.mean(compute_errors(walk.scores) + self.price * walk.evaluations))

        def fit_controller(nodes: tuple[Node, ...]) -> Graph:
            process = DecisionProcess(nodes, dataset.features, compute_errors)
            return process.build_graph(process.solve_for_price(self.price))

        block_ends = compute_block_ends(self.n_stumps / 16, self.n_stumps, self.n_nodes)
        pool = boost_stumps(dataset, self.n_stumps)
        graph = fit_controller(tuple(map(Node, pool.blocks(block_ends))))
        self.objectives_, self.stopped_by_ = [compute_objective(graph)], "max_rounds"
        for _ in range(self.max_rounds):
            refitted = boost_nodes(graph, dataset)
            candidate = min(refitted, fit_controller(refitted.nodes), key=compute_objective)
            if (objective := compute_objective(candidate)) >= self.objectives_[-1]:
                self.stopped_by_ = "no_gain"
                break
            graph = candidate
            self.objectives_.append(objective)
        return graph


def boost_nodes(graph: Graph, dataset: BinnedDataset) -> Graph:
    """Refit each node on the rows of `dataset` that reach it, keeping the controllers."""
    nodes = list(graph.nodes)
    for index in graph.get_topological_order():
        node = nodes[index]
        nodes[index] = Node(Stumps.constant(np.zeros_like(node.stumps.bias)))
        walk = Graph(tuple(nodes)).walk(dataset.features)
        if (rows := walk.rows_by_node.get(index)) is not None:
            stumps = boost_stumps(dataset[rows], len(node.stumps), scores=walk.scores[rows])
            node = replace(node, stumps=stumps)
        nodes[index] = node
    return Graph(tuple(nodes))
