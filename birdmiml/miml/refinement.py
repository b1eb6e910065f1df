"""Refined MIML-ECC: classifier chains combined with kernel ridge regression and bag context."""

from dataclasses import dataclass

import numpy as np

from birdmiml.miml.bags import PRESENT, Bags, Supervision
from birdmiml.miml.chains import ChainEnsemble
from birdmiml.miml.context import ContextKernel, compute_context_means
from birdmiml.miml.cross_fitting import cross_fit_chains
from birdmiml.miml.embedding import Embedding, fit_embedding
from birdmiml.miml.expectation_maximisation import (
    run_expectation_maximisation,
)
from birdmiml.miml.landmarks import select_landmarks
from birdmiml.miml.posterior import compute_posteriors
from birdmiml.miml.ridge import KernelRidge, fit_ridge
from birdmiml.miml.stacking import combine_scores, compute_repeat_scores, fit_stacking_weights

# A point is extended with the mean, on the leading axes, of the similar points in its bag.
_CONTEXT_KERNEL = ContextKernel(distance_scale=1.0, time_scale_s=3.0, self_weight=1.0)
_CONTEXT_AXES, _CONTEXT_WEIGHT = 48, 0.6


@dataclass(frozen=True)
class RefinedModel:
    """A fitted refined model.

    Attributes:
        chains: The MIML-ECC ensemble.
        embedding: Embeds the instance features.
        metric: The linear map from embedded points, with their context, to the input of `ridge`.
        ridge: Scores every class, then background if the model has that class.
        component_weights: The weights that combine the score components into logits.
    """

    chains: ChainEnsemble
    embedding: Embedding
    metric: np.ndarray
    ridge: KernelRidge
    component_weights: np.ndarray

    def predict_probabilities(self, bags: Bags, states: np.ndarray | None = None) -> np.ndarray:
        """Predict the class probabilities of every instance.

        Args:
            bags: The bags to score.
            states: (bags, classes) label states. If given, only PRESENT labels are candidates.

        Returns:
            (instances, classes). Without `states`, 1 minus a row's sum is the probability of
            background.
        """
        points = self.embedding.embed_features(bags.features)
        scores, _ = self.ridge.score_points(_append_context(points, bags) @ self.metric)
        probabilities = combine_scores(
            self.chains.predict_probabilities(bags, states),
            scores,
            compute_repeat_scores(scores, points, bags),
            self.component_weights,
        )
        if states is None:
            return probabilities
        present_mask, bag_indices = states == PRESENT, bags.bag_indices
        return compute_posteriors(
            probabilities * present_mask[bag_indices], present_mask, bag_indices
        )


def fit_refined(
    bags: Bags,
    supervision: Supervision,
    group_folds: np.ndarray,
    *,
    background: bool,
    n_chains: int,
    n_updates: int,
    n_trees: int,
    n_rounds: int,
    n_landmarks: int,
    rng: np.random.Generator,
    n_jobs: int,
) -> RefinedModel:
    """Fit the chains, estimate the class of every instance, and fit the ridge to those classes.

    Args:
        bags: The training bags.
        supervision: Their labels.
        group_folds: (groups,) cross-validation fold of each group.
        background: Whether an instance may belong to no class.
        n_chains, n_updates, n_trees: The size of the MIML-ECC ensemble, as in `MIMLECC`.
        n_rounds: The iterations of expectation-maximisation.
        n_landmarks: The maximum number of landmarks.
        rng: Determines the result, for any `n_jobs`.
        n_jobs: The number of threads.

    Raises:
        ValueError: No supervised instance has a candidate class.
    """
    groups = supervision.get_instance_groups(bags)
    chains, chain_scores = cross_fit_chains(
        bags, supervision, group_folds, n_chains, n_updates, n_trees, rng, n_jobs
    )
    embedding = fit_embedding(bags.features)
    points = embedding.embed_features(bags.features)
    extended_points = _append_context(points, bags)
    labels = run_expectation_maximisation(
        extended_points,
        bags,
        supervision,
        group_folds[groups],
        background=background,
        n_rounds=n_rounds,
        n_landmarks=n_landmarks,
        rng=rng,
        n_jobs=n_jobs,
    )
    rows, inputs = np.flatnonzero(labels.train_mask), extended_points @ labels.metric
    landmark_indices = select_landmarks(inputs[rows], np.ones(len(rows)), n_landmarks, rng)
    ridge = fit_ridge(inputs[rows], labels.targets[rows], landmark_indices)
    component_weights = fit_stacking_weights(
        chain_scores[labels.sample_rows],
        labels.held_out_scores[labels.sample_rows],
        compute_repeat_scores(labels.held_out_scores, points, bags)[labels.sample_rows],
        labels.validation_targets[labels.sample_rows],
        labels.logit_scale,
    )
    return RefinedModel(chains, embedding, labels.metric, ridge, component_weights)


def _append_context(points: np.ndarray, bags: Bags) -> np.ndarray:
    """Extend each of `points` with the mean of the similar points in its bag."""
    context = compute_context_means(points[:, :_CONTEXT_AXES], points, bags, _CONTEXT_KERNEL)
    return np.hstack([points, _CONTEXT_WEIGHT * context])
