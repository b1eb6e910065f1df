"""The paper's algorithm as a scikit-learn estimator."""

import numpy as np
from sklearn.base import BaseEstimator

from birdmiml.miml.bags import Bags, Supervision
from birdmiml.miml.base import InstanceAnnotator
from birdmiml.miml.chains import ChainEnsemble, fit_chains
from birdmiml.miml.classifiers import ClassifierLearner
from birdmiml.miml.forest import ForestLearner
from birdmiml.miml.links import Learner


class MIMLECC(InstanceAnnotator):
    """An ensemble of classifier chains over bags (Briggs, Fern and Raich, ICDM 2013).

    Args:
        n_chains: The paper's L, the number of chains, each with a random class order.
        n_updates: K, the iterations of selecting support instances and fitting the links.
        n_trees: T, the number of trees per forest. Ignored if `estimator` is given.
        estimator: A scikit-learn classifier to use instead of the built-in forest.
        chained: Whether a classifier receives the labels before its own. The paper's SIM-RF is
            `MIMLECC(n_chains=1, chained=False)`.
        random_state: An integer seed gives the same model for any `n_jobs`.
        n_jobs: The number of chains fitted concurrently; -1 for one per core.
    """

    def __init__(
        self,
        n_chains: int = 20,
        n_updates: int = 20,
        n_trees: int = 100,
        *,
        estimator: BaseEstimator | None = None,
        chained: bool = True,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_chains = n_chains
        self.n_updates = n_updates
        self.n_trees = n_trees
        self.estimator = estimator
        self.chained = chained
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_predictor(self, bags: Bags, supervision: Supervision, seed: int) -> ChainEnsemble:
        self._check_positive_integers("n_chains", "n_updates", "n_trees")
        learner: Learner = (
            ForestLearner(self.n_trees)
            if self.estimator is None
            else ClassifierLearner(self.estimator)
        )
        return fit_chains(
            bags,
            supervision,
            learner=learner,
            n_chains=self.n_chains,
            n_updates=self.n_updates,
            seed=seed,
            n_jobs=self.n_jobs,
            chained=self.chained,
        )
