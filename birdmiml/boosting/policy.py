"""A controller fitted as a Markov decision process over a sequence of nodes.

The state is the node just evaluated and the margin bucket of the cumulative scores. The actions are
to evaluate the next node, to skip it, or to stop. The objective is the final loss plus a price per
stump evaluation. A policy is a (nodes, buckets) array of next node indices.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from birdmiml.boosting.controllers import ByMargin, compute_margins, find_bucket, find_buckets
from birdmiml.boosting.engine import TERMINAL, Graph, Node
from birdmiml.boosting.stumps import Stumps, scores_to_classes, scores_to_probabilities
from birdmiml.compiled import kernel

# Maps (rows, scores) final scores to (rows,) losses.
Loss = Callable[[np.ndarray], np.ndarray]
N_BUCKETS = 32
_PRICE_RANGE = (1e-8, 1.0)
_N_BISECTION_STEPS = 12


class DecisionProcess:
    """Fits a policy for `nodes`, visited in order, that minimises `loss` on sample `features`."""

    def __init__(self, nodes: Sequence[Node], features: np.ndarray, loss: Loss) -> None:
        self.nodes, self.loss = nodes, loss
        self.node_costs = np.array([len(node.stumps) for node in nodes], float)
        self.node_scores = np.stack([node.stumps.scores(features) for node in nodes])
        self.totals = self.node_scores.cumsum(axis=0)
        margins = compute_margins(self.totals.reshape(-1, self.totals.shape[2]))
        self.edges = np.quantile(margins, np.arange(1, N_BUCKETS) / N_BUCKETS).astype(np.float32)
        self.buckets = [find_buckets(totals, self.edges) for totals in self.totals]

    def solve_for_price(self, price: float) -> np.ndarray:
        """Return the policy for `price` per evaluation, by backward induction over rollouts."""
        policy = np.full((len(self.nodes), N_BUCKETS), TERMINAL)
        for node in reversed(range(len(self.nodes) - 1)):
            buckets = self.buckets[node]
            actions = np.array([[node + 1] * N_BUCKETS, policy[node + 1], [TERMINAL] * N_BUCKETS])
            rollouts = (self._simulate_from(node, action[buckets], policy) for action in actions)
            evaluate_loss, skip_loss, stop_loss = (
                self.loss(totals) + price * costs for totals, costs in rollouts
            )
            # After a skip, the cumulative scores differ from those that the later policy was
            # fitted on, so the gain of skipping must exceed two standard errors.
            skip_gains = evaluate_loss - skip_loss
            standard_errors = np.sqrt(_sum_by_bucket(buckets, skip_gains**2))
            action_gains = [
                np.zeros(N_BUCKETS),
                _sum_by_bucket(buckets, skip_gains) - 2 * standard_errors,
                _sum_by_bucket(buckets, evaluate_loss - stop_loss),
            ]
            policy[node] = np.choose(np.argmax(action_gains, axis=0), actions)
        return policy

    def solve_for_budget(self, budget: float) -> np.ndarray:
        """Return the policy for the lowest price at which the mean cost is at most `budget`."""
        if budget < self.node_costs[0]:
            raise ValueError(
                f"budget must be at least {self.node_costs[0]:g}, the size of the first node, "
                f"got {budget}"
            )
        best_policy = np.full((len(self.nodes), N_BUCKETS), TERMINAL)
        low, high = _PRICE_RANGE
        for _ in range(_N_BISECTION_STEPS):
            price = (low * high) ** 0.5
            if self.compute_mean_cost(policy := self.solve_for_price(price)) <= budget:
                best_policy, high = policy, price
            else:
                low = price
        return best_policy

    def compute_mean_cost(self, policy: np.ndarray) -> float:
        """Return the mean number of stump evaluations per sample input under `policy`."""
        _, costs = self._simulate_from(0, policy[0, self.buckets[0]], policy)
        return self.node_costs[0] + costs.mean()

    def build_graph(self, policy: np.ndarray) -> Graph:
        """Return the nodes with `ByMargin` controllers that implement `policy`."""
        return Graph(
            tuple(
                replace(node, controller=ByMargin(self.edges, targets))
                for node, targets in zip(self.nodes, policy, strict=True)
            )
        )

    def _simulate_from(
        self, node: int, next_nodes: np.ndarray, policy: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the final scores and added costs of going from `node` to `next_nodes`."""
        totals = self.totals[node].copy()
        costs = _simulate_policy(
            self.node_scores, self.node_costs, self.edges, policy, next_nodes, totals
        )
        return totals, costs


def build_sparse_graph(
    pool: Stumps, features: np.ndarray, budget: float, *, n_nodes: int = 8, loss: Loss | None = None
) -> Graph:
    """Split `pool` into nodes, and fit a controller that meets `budget`.

    Args:
        pool: The boosted stumps, in the order of fitting.
        features: float32 (rows, features) sample inputs.
        budget: The maximum mean number of stump evaluations per row of `features`.
        n_nodes: The maximum number of nodes.
        loss: By default, the expected error under the probabilities of the full pool.
    """
    block_ends = compute_block_ends(budget / 3, len(pool), n_nodes)
    nodes = [Node(block) for block in pool.blocks(block_ends)]
    loss = loss or build_expected_error_loss(pool.scores(features))
    process = DecisionProcess(nodes, features, loss)
    return process.build_graph(process.solve_for_budget(budget))


def build_expected_error_loss(final_scores: np.ndarray) -> Loss:
    """Return a loss: the probability under `final_scores` that the predicted class is wrong.

    It has a much lower variance than the training error, which boosting has already minimised.
    """
    probabilities = scores_to_probabilities(final_scores)
    if probabilities.shape[1] == 1:
        probabilities = np.hstack([1 - probabilities, probabilities])
    rows = np.arange(len(probabilities))
    return lambda scores: 1 - probabilities[rows, scores_to_classes(scores)]


def compute_block_ends(first_block_size: float, n_stumps: int, n_nodes: int) -> np.ndarray:
    """Return geometrically spaced block ends, since later stumps change the scores less."""
    if n_stumps <= n_nodes:
        return np.arange(1, n_stumps + 1)
    first_end = max(int(min(first_block_size, n_stumps)), 1)
    return np.unique(np.geomspace(n_stumps, first_end, n_nodes).round().astype(int))


def _sum_by_bucket(buckets: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(buckets, values, N_BUCKETS)


@kernel
def _simulate_policy(
    node_scores: np.ndarray,
    node_costs: np.ndarray,
    edges: np.ndarray,
    policy: np.ndarray,
    start_nodes: np.ndarray,
    totals: np.ndarray,
) -> np.ndarray:
    """Follow `policy` from each row's start node, adding to `totals`; return each row's cost."""
    costs = np.zeros(len(totals))
    for row, node in enumerate(start_nodes):
        while node != TERMINAL:
            for score in range(totals.shape[1]):
                totals[row, score] += node_scores[node, row, score]
            costs[row] += node_costs[node]
            node = policy[node, find_bucket(totals, row, edges)]
    return costs
