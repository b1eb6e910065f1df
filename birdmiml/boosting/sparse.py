"""AdaBoost.MH, FloatBoost pruning, and sparse boosting under an evaluation budget."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from birdmiml.boosting.adaboost import BinnedDataset, Booster, boost_stumps
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.policy import build_sparse_graph
from birdmiml.boosting.stumps import Stumps


class AdaBoostMH(GraphClassifier):
    """A single node with the entire pool, so every input evaluates every stump.

    Args:
        n_stumps: The number of boosting rounds.
        learning_rate: The factor applied to each stump's scores.
        prune: Whether to remove stumps as FloatBoost does, which can leave fewer than `n_stumps`.
    """

    n_stumps: int = 300
    learning_rate: float = 1.0
    prune: bool = False

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        return Graph((Node(self._fit_pool(dataset)),))

    def _fit_pool(self, dataset: BinnedDataset) -> Stumps:
        fit_stumps = run_float_boost if self.prune else boost_stumps
        return fit_stumps(dataset, self.n_stumps, learning_rate=self.learning_rate)


class SparseBoost(TransformerMixin, AdaBoostMH):
    """A boosted pool with a controller that skips blocks of stumps or stops early.

    Args:
        n_stumps, learning_rate, prune: As in `AdaBoostMH`.
        budget: The maximum mean number of stump evaluations per training input.
        n_nodes: The maximum number of blocks. If it equals the pool size, the controller decides
            after every stump.

    Attributes:
        pool_: All of the stumps.
    """

    budget: int = 100
    n_nodes: int = 8

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        self.pool_ = self._fit_pool(dataset)
        return build_sparse_graph(self.pool_, dataset.features, self.budget, n_nodes=self.n_nodes)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the (inputs, stumps) sparse code: each cut, +1 or -1, or 0 if not evaluated."""
        rows_by_node, features = self.walk(X).rows_by_node, self._check_features(X)
        blocks = [np.zeros((len(features), len(node.stumps))) for node in self.graph_.nodes]
        for index, rows in rows_by_node.items():
            blocks[index][rows] = 2 * self.graph_.nodes[index].stumps.cuts(features, rows) - 1
        return np.hstack(blocks)


def run_float_boost(dataset: BinnedDataset, n_rounds: int, *, learning_rate: float = 1.0) -> Stumps:
    """Boost, removing a stump whenever that gives the lowest loss yet for the smaller pool size."""
    booster = Booster(dataset)
    pool = Stumps.constant(booster.bias)
    min_losses = {0: booster.loss}
    for _ in range(n_rounds):
        stump = booster.run_rounds(booster.all_columns[None], learning_rate)
        pool = Stumps.concatenate([pool, stump])
        while True:
            min_losses[len(pool)] = min(min_losses.get(len(pool), np.inf), booster.loss)
            losses = booster.compute_removal_losses(pool[:-1])
            if not len(losses) or losses.min() >= min_losses[len(pool) - 1]:
                break
            removal_mask = np.arange(len(pool)) == losses.argmin()
            removed, pool = pool[removal_mask], pool[~removal_mask]
            inverse = replace(
                removed, votes=-removed.votes, offsets=-removed.offsets, bias=0 * removed.bias
            )
            booster.update_weights(inverse, booster.all_rows)
    return pool
