"""What every learner returns, and fitting the `paper` and `boost` methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from birdmiml.decision.calibration import Scheme
from birdmiml.miml.bags import InstanceScores, Predictor, Supervision
from birdmiml.miml.chains import fit_chains
from birdmiml.miml.forest import ForestLearner
from birdmiml.miml.pooled_ridge import PooledRidge
from birdmiml.miml.posterior import (
    compute_prior_odds,
    get_supervised_mask,
    normalise_rows,
)
from birdmiml.progress import Progress
from birdmiml.training.bags import BagDataset

_PAPER_CHAINS, _PAPER_UPDATES, _PAPER_TREES = 20, 20, 100
_N_REFITS = 4


class HeldOutScores(NamedTuple):
    """Each instance's scores from a learner fitted without its fold in (instances,) `folds`."""

    scores: InstanceScores
    folds: np.ndarray


class LearnerFit(NamedTuple):
    """A predictor and what it implies about the training instances.

    Attributes:
        posteriors: (instances, species + background) given the supervision; 0 without any.
        independent_scores: (instances, species), weights of each species to which the instance's
            own list has not contributed in any way. It has no columns after an update.
        fold_predictors: the predictor without each fold of recordings; None for an empty fold.
    """

    predictor: PooledRidge | Predictor
    posteriors: np.ndarray
    independent_scores: np.ndarray
    held_out: dict[Scheme, HeldOutScores]
    fold_predictors: Sequence[PooledRidge | Predictor | None]


@dataclass(frozen=True)
class LearnerTrainer:
    """The inputs of any learner's fit to `dataset`.

    Attributes:
        group_folds: each group's fold by recording and, if there are several sites, by site.
        sites: (instances,), the site index of each.
    """

    dataset: BagDataset
    group_folds: dict[Scheme, np.ndarray]
    sites: np.ndarray
    seed: int
    n_jobs: int
    progress: Progress

    def fit_paper(self) -> LearnerFit:
        fit_ensemble = partial(
            fit_chains, learner=ForestLearner(_PAPER_TREES), n_updates=_PAPER_UPDATES
        )
        # The refits of one scheme have as many chains in total as the ensemble.
        return self._fit_with_refits(
            partial(fit_ensemble, n_chains=_PAPER_CHAINS),
            partial(fit_ensemble, n_chains=_PAPER_CHAINS // _N_REFITS),
            n_steps=(1 + len(self.group_folds)) * _PAPER_CHAINS * _PAPER_UPDATES,
        )

    def fit_boosted(self, budget: float | None) -> LearnerFit:
        from birdmiml.boosting.budget import N_CHAINS, N_UPDATES, fit_boosted_chains

        fit_ensemble = partial(fit_boosted_chains, budget=budget)
        n_steps = (1 + _N_REFITS * len(self.group_folds)) * N_CHAINS * N_UPDATES
        return self._fit_with_refits(fit_ensemble, fit_ensemble, n_steps)

    def _fit_with_refits(
        self,
        fit_predictor: Callable[..., Predictor],
        refit_predictor: Callable[..., Predictor],
        n_steps: int,
    ) -> LearnerFit:
        """Fit to all the supervision, then score each fold by a refit with that fold masked."""
        bags, supervision = self.dataset.bags, self.dataset.supervision
        groups, held_out = supervision.get_instance_groups(bags), {}
        with self.progress.track_progress("Training", n_steps) as advance:

            def run_fit(fit_function: Callable[..., Predictor], targets: Supervision) -> Predictor:
                on_update = partial(advance, 1)
                return fit_function(
                    bags, targets, seed=self.seed, n_jobs=self.n_jobs, on_update=on_update
                )

            predictor = run_fit(fit_predictor, supervision)
            refits: list[Predictor | None] = [None] * _N_REFITS
            for scheme, group_folds in self.group_folds.items():
                folds = group_folds % _N_REFITS
                scores = predictor.predict_probabilities(bags)
                for fold in np.unique(folds) if folds.any() else ():
                    rows = folds[groups] == fold
                    refit = run_fit(refit_predictor, supervision.mask_groups(folds == fold, bags))
                    scores[rows] = refit.predict_probabilities(bags)[rows]
                    if scheme is Scheme.RECORDING:
                        refits[fold] = refit
                instance_scores = InstanceScores.from_probabilities(scores)
                held_out[scheme] = HeldOutScores(instance_scores, folds[groups])
        scores = held_out[Scheme.RECORDING].scores.probabilities
        scores = np.column_stack([scores, 1 - scores.max(axis=1)]) + np.float32(1e-3)
        odds = compute_prior_odds(supervision, groups, background=True)
        odds *= get_supervised_mask(supervision, groups)[:, None]
        return LearnerFit(
            predictor, normalise_rows(scores * odds), scores[:, :-1], held_out, refits
        )


def get_candidate_mask(supervision: Supervision, groups: np.ndarray) -> np.ndarray:
    """Return (instances, species): true where a list or an annotation gives the label."""
    return compute_prior_odds(supervision, groups, background=True)[:, :-1] == 1
