"""Boosting as the base learner of MIML-ECC's chains.

A chain alternates between fitting each link on one row per bag and selecting each bag's
highest-scoring instance, so with this learner every link is multi-instance boosting.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from birdmiml.boosting.adaboost import BinnedDataset, boost_stumps
from birdmiml.boosting.stumps import Stumps, scores_to_probabilities
from birdmiml.miml.binning import N_BINS
from birdmiml.miml.links import Instances


@dataclass(frozen=True)
class BoostedLinks:
    """The links of one chain: an equal-sized block of `pool` and one of `biases` for each."""

    pool: Stumps
    biases: np.ndarray

    def scores(self, position: int, instances: Instances) -> np.ndarray:
        block_size = len(self.pool) // len(self.biases)
        stumps = self.pool[position * block_size : (position + 1) * block_size]
        rows = instances.rows(instances.table.shape[1] + position)
        return scores_to_probabilities(stumps.scores(rows)[:, 0] + self.biases[position])


@dataclass(frozen=True)
class BoostLearner:
    """A base learner. Each round samples `n_columns` candidate features, to diversify chains."""

    n_stumps: int = 120
    n_columns: int = 12
    learning_rate: float = 0.2
    binned: ClassVar[bool] = True

    def fit(
        self, datasets: Iterable[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator
    ) -> BoostedLinks:
        links = [self._fit_link(bins, targets, rng) for bins, targets in datasets]
        pool = replace(Stumps.concatenate(links), bias=np.zeros(1, np.float32))
        return BoostedLinks(pool, np.ravel([link.bias for link in links]))

    def _fit_link(self, bins: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> Stumps:
        # The features are already bin indices, so edge `b` is `b`.
        edges = np.broadcast_to(
            np.arange(N_BINS - 1, dtype=np.float32), (bins.shape[1], N_BINS - 1)
        )
        columns = rng.integers(bins.shape[1], size=(self.n_stumps, self.n_columns))
        dataset = BinnedDataset(bins, targets[:, None], edges, bins)
        return boost_stumps(
            dataset, self.n_stumps, columns=columns, learning_rate=self.learning_rate
        )
