"""Boosted chains distilled into one pool of stumps, with an optional evaluation budget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.engine import Graph, Node
from birdmiml.boosting.links import BoostLearner
from birdmiml.boosting.policy import build_sparse_graph
from birdmiml.boosting.stumps import scores_to_probabilities
from birdmiml.miml.bags import ABSENT, UNSET, Bags, Supervision
from birdmiml.miml.chains import ChainEnsemble, fit_chains
from birdmiml.miml.posterior import get_supervised_mask, normalise_rows

N_CHAINS, N_UPDATES = 8, 3
_MAX_ROWS, _MAX_POOL_SIZE, _POOL_SIZE_PER_BUDGET = 20_000, 600, 3
_COLUMNS_PER_ROUND, _LEARNING_RATE = 32, 0.5
# Divided by the class count, because the chains' scores fall as the class count rises.
_BACKGROUND_WEIGHT = 0.25


@dataclass(frozen=True)
class BoostedPool:
    """A graph of stumps that each vote on every class and, in the last column, on background."""

    graph: Graph

    def predict_probabilities(self, bags: Bags, states: np.ndarray | None = None) -> np.ndarray:
        """Return (instances, classes) probabilities, without background. `states` is ignored."""
        # The square root corrects boosting's overconfident negative scores.
        probabilities = np.sqrt(scores_to_probabilities(self.graph.walk(bags.features).scores))
        probabilities[:, -1] /= probabilities.shape[1] - 1
        return normalise_rows(probabilities)[:, :-1]


def fit_boosted_chains(
    bags: Bags,
    supervision: Supervision,
    *,
    budget: float | None = None,
    seed: int,
    n_jobs: int | None = 1,
    on_update: Callable[[], object] = lambda: None,
) -> BoostedPool:
    """Pseudo-label the instances with boosted chains, and fit one pool of stumps to those labels.

    A link's stump scores one class, so a chain costs at least one evaluation per class. A stump of
    the pool scores all classes, so any `budget` works with any number of classes.

    Args:
        bags: The training bags.
        supervision: Their labels.
        budget: The maximum mean number of stump evaluations per training instance, or None.
        seed: Determines the model, for any `n_jobs`.
        n_jobs: The number of threads.
        on_update: Called `N_CHAINS * N_UPDATES` times.

    Raises:
        ValueError: `budget` is below 1 or NaN.
    """
    if budget is not None and not budget >= 1:
        raise ValueError(f"budget must be at least 1, got {budget}")
    chains = fit_chains(
        bags,
        supervision,
        learner=BoostLearner(),
        n_chains=N_CHAINS,
        n_updates=N_UPDATES,
        seed=seed,
        n_jobs=n_jobs,
        on_update=on_update,
    )
    rng = np.random.default_rng(seed)
    dataset = _build_pseudo_labelled_dataset(chains, bags, supervision, rng)
    n_stumps = int(min(_POOL_SIZE_PER_BUDGET * (budget or np.inf), _MAX_POOL_SIZE))
    columns = rng.integers(bags.features.shape[1], size=(n_stumps, _COLUMNS_PER_ROUND))
    pool = boost_stumps(dataset, n_stumps, columns=columns, learning_rate=_LEARNING_RATE)
    if budget is None or budget >= len(pool):
        return BoostedPool(Graph((Node(pool),)))
    pool_probabilities = scores_to_probabilities(pool.scores(dataset.features))

    def compute_squared_error(scores: np.ndarray) -> np.ndarray:
        return np.square(scores_to_probabilities(scores) - pool_probabilities).sum(axis=1)

    graph = build_sparse_graph(pool, dataset.features, budget, loss=compute_squared_error)
    return BoostedPool(graph)


def _build_pseudo_labelled_dataset(
    chains: ChainEnsemble, bags: Bags, supervision: Supervision, rng: np.random.Generator
) -> BinnedDataset:
    """Sample supervised instances; targets are the chains' scores, constrained by `supervision`."""
    states = supervision.states[supervision.bag_groups]
    scores = chains.predict_probabilities(bags, states) * (states != ABSENT)[bags.bag_indices]
    classes, instance_labels = np.arange(states.shape[1]), supervision.instance_labels[:, None]
    scores[classes == supervision.excluded_labels[:, None]] = 0
    scores /= scores.sum(axis=1, keepdims=True) + _BACKGROUND_WEIGHT / len(classes)
    supervised_mask = get_supervised_mask(supervision, supervision.get_instance_groups(bags))
    rows = rng.permutation(np.flatnonzero(supervised_mask))[:_MAX_ROWS]
    class_targets = np.where(instance_labels == UNSET, scores, classes == instance_labels)[rows]
    targets = np.column_stack([class_targets, 1 - class_targets.max(axis=1)])
    return BinnedDataset.from_arrays(bags.features[rows], targets)
