"""Classifier chains that each omit some folds, so that every instance has a held-out score."""

import numpy as np

from birdmiml.miml.bags import Bags, Supervision
from birdmiml.miml.chains import ChainEnsemble, fit_chains
from birdmiml.miml.forest import ForestLearner


def cross_fit_chains(
    bags: Bags,
    supervision: Supervision,
    group_folds: np.ndarray,
    n_chains: int,
    n_updates: int,
    n_trees: int,
    rng: np.random.Generator,
    n_jobs: int,
) -> tuple[ChainEnsemble, np.ndarray]:
    """Fit each chain without the labels of some folds; return the ensemble and held-out scores."""
    from joblib import Parallel, delayed

    n_fits = max(n_chains, 2)  # A single chain could not give every instance a held-out score.
    group_chains = group_folds % n_fits
    instance_chains = group_chains[supervision.get_instance_groups(bags)]
    scores = np.empty((len(bags.features), supervision.states.shape[1]), np.float32)

    def fit_chain(index: int, seed: int) -> ChainEnsemble:
        held_out_mask, row_mask = group_chains == index, instance_chains == index
        ensemble = fit_chains(
            bags,
            supervision if held_out_mask.all() else supervision.mask_groups(held_out_mask, bags),
            learner=ForestLearner(n_trees),
            n_chains=1,
            n_updates=n_updates,
            seed=seed,
        )
        scores[row_mask] = ensemble.predict_probabilities(bags)[row_mask]
        return ensemble

    seeds = rng.integers(2**31, size=n_fits).tolist()
    ensembles = Parallel(n_jobs, require="sharedmem")(map(delayed(fit_chain), range(n_fits), seeds))
    chains = tuple(ensemble.chains[0] for ensemble in ensembles[:n_chains])
    return ChainEnsemble(chains, ensembles[0].edges), scores
