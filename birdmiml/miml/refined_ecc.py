"""The refined learner as a scikit-learn estimator."""

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from birdmiml.miml.bags import ABSENT, Bags, Supervision
from birdmiml.miml.base import InstanceAnnotator
from birdmiml.miml.refinement import RefinedModel, fit_refined

# Small datasets get more folds: they are cheap to fit, and more sensitive to held-out rows.
_N_FOLDS, _N_FOLDS_SMALL, _MAX_SMALL_INSTANCES = 8, 24, 1500


class RefinedECC(InstanceAnnotator):
    """MIML-ECC extended with pseudo-labels for every instance and with context from its bag.

    Non-empty bags with an empty label set, if there are any, train a background class. It lowers
    the scores used by `predict_label_sets`; `predict` still returns the most probable label.

    Args:
        n_chains, n_updates, n_trees: The size of the MIML-ECC ensemble, as in `MIMLECC`.
        n_rounds: The iterations of estimating pseudo-labels and refitting to them.
        n_landmarks: The maximum number of instances stored in the model. Prediction time is
            linear in it.
        random_state: An integer seed gives the same model for any `n_jobs`.
        n_jobs: The number of training threads; -1 for one per core.
    """

    def __init__(
        self,
        n_chains: int = 4,
        n_updates: int = 3,
        n_trees: int = 30,
        *,
        n_rounds: int = 12,
        n_landmarks: int = 6144,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_chains = n_chains
        self.n_updates = n_updates
        self.n_trees = n_trees
        self.n_rounds = n_rounds
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_predictor(self, bags: Bags, supervision: Supervision, seed: int) -> RefinedModel:
        parameter_names = "n_chains", "n_updates", "n_trees", "n_rounds", "n_landmarks"
        self._check_positive_integers(*parameter_names)
        n_folds = _N_FOLDS_SMALL if len(bags.features) <= _MAX_SMALL_INSTANCES else _N_FOLDS
        negative_mask = (supervision.states == ABSENT).all(axis=1)[supervision.bag_groups]
        # Multithreaded BLAS would make rounding depend on the number of cores.
        with threadpool_limits(1, "blas"):
            return fit_refined(
                bags,
                supervision,
                np.random.default_rng(seed).permutation(len(supervision.states)) % n_folds,
                background=bool(bags.sizes[negative_mask].any()),
                rng=np.random.default_rng(seed),
                n_jobs=effective_n_jobs(self.n_jobs),
                **{name: getattr(self, name) for name in parameter_names},
            )
