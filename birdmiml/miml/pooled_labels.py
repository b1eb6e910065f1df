"""Pseudo-labels for pooled instances, by expectation-maximisation that tolerates long label sets.

Held-out scores are not independent of an instance's label set after the first round, because the
set reaches them through other folds' pseudo-labels. A temperature fitted to them would only grow,
so it follows a fixed schedule, and each label's reliability comes from the first round.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from birdmiml.miml.landmarks import select_landmarks
from birdmiml.miml.pooled_ridge import PooledBags
from birdmiml.miml.posterior import compute_softmax, normalise_rows, sum_by_index
from birdmiml.miml.pseudo_labels import PseudoLabeller
from birdmiml.miml.ridge import CrossValidatedRidge, KernelRidge

N_ROUNDS = 8
_N_LANDMARKS, _PENALTY = 2560, 0.15
# The factors that convert standardised scores to logits in the first and the last round.
_FIRST_LOGIT_SCALE, _LAST_LOGIT_SCALE = 0.6, 1.1
# Reliabilities apply in full to a set of this many labels. In a short one, they hurt quiet classes.
_LONG_SET_SIZE = 12


class PseudoLabels(NamedTuple):
    """Two (instances, classes + background) estimates of each instance's class.

    Attributes:
        posteriors: Probabilities given the supervision; 0 for an instance without any.
        independent_scores: Standardised scores to which its own label set has not contributed.
    """

    posteriors: np.ndarray
    independent_scores: np.ndarray


def estimate_pseudo_labels(
    pooled: PooledBags,
    labeller: PseudoLabeller,
    folds: np.ndarray,
    rng: np.random.Generator,
    n_jobs: int,
    on_round: Callable[[], object],
) -> PseudoLabels:
    """Alternate between fitting a ridge to the pseudo-labels and estimating them from it.

    Args:
        pooled: The training instances.
        labeller: Their supervision, with a background class.
        folds: (instances,) cross-validation fold of each.
        rng: Selects the landmarks.
        n_jobs: The number of threads.
        on_round: Called after each of the `N_ROUNDS` iterations.
    """
    landmark_rows = select_landmarks(pooled.inputs, labeller.train_mask, _N_LANDMARKS, rng)
    solver = CrossValidatedRidge(
        pooled.inputs, landmark_rows, labeller.train_mask, folds, n_jobs, _PENALTY
    )

    def compute_scores(posteriors: np.ndarray) -> np.ndarray:
        ridge_scores, _ = solver.fit_folds(labeller.compute_targets(posteriors))
        on_round()
        return _standardise_scores(pooled.pool_scores(ridge_scores), labeller)

    scores = independent_scores = compute_scores(normalise_rows(labeller.prior_odds))
    reliabilities = _estimate_reliabilities(independent_scores, labeller)
    logit_scales = np.linspace(_FIRST_LOGIT_SCALE, _LAST_LOGIT_SCALE, N_ROUNDS).tolist()
    for round_number, logit_scale in enumerate(logit_scales, 1):
        probabilities = compute_softmax(logit_scale * scores) * reliabilities
        posteriors = labeller.estimate_posteriors(probabilities)
        if round_number < N_ROUNDS:
            scores = compute_scores(posteriors)
    return PseudoLabels(posteriors, independent_scores)


def predict_pseudo_labels(
    pooled: PooledBags, labeller: PseudoLabeller, ridge: KernelRidge
) -> np.ndarray:
    """Return posteriors from one step with a `ridge` that was fitted to most of the instances."""
    scores = _standardise_scores(pooled.pool_scores(ridge.score_points(pooled.inputs)[0]), labeller)
    return labeller.estimate_posteriors(compute_softmax(_FIRST_LOGIT_SCALE * scores))


def _standardise_scores(scores: np.ndarray, labeller: PseudoLabeller) -> np.ndarray:
    """Centre each class on the instances that lack it, and divide by their typical deviation.

    Otherwise the classes that are in most label sets would take most of the instances.
    """
    negative_mask = (labeller.prior_odds < 1) & labeller.train_mask[:, None]
    counts = negative_mask.sum(axis=0, dtype=np.float32) + 1
    centred = scores - (scores * negative_mask).sum(axis=0) / counts
    deviations = np.sqrt((centred**2 * negative_mask).sum(axis=0) / counts)
    # Any instance may be background, so that class has no negatives to be centred on.
    centred[:, -1] = scores[:, -1]
    return centred / (np.median(deviations) + 1e-3)


def _estimate_reliabilities(scores: np.ndarray, labeller: PseudoLabeller) -> np.ndarray:
    """Return a factor in (0, 2) for each class's odds, from its support in the instance's group.

    It is 1 for the mean support of the group's labels. A label that no instance resembles is then
    not learned from the instances of the others.
    """
    groups = labeller.supervision.get_instance_groups(labeller.bags)
    supports = sum_by_index(compute_softmax(_LAST_LOGIT_SCALE * scores), groups)[groups]
    label_mask = labeller.prior_odds == 1
    set_sizes = label_mask.sum(axis=1, keepdims=True, dtype=np.float32)
    mean_supports = (supports * label_mask).sum(axis=1, keepdims=True) / set_sizes.clip(1)
    reliabilities = 2 * supports / (supports + mean_supports)
    reliabilities[:, -1] = 1
    return reliabilities ** (set_sizes / _LONG_SET_SIZE).clip(max=1)
