"""Pseudo-labels for all instances, by expectation-maximisation with kernel ridge regression.

The pseudo-label of an instance comes only from models fitted without its fold. Otherwise every
pseudo-label would reinforce itself, and the initial ones would never change.
"""

from typing import NamedTuple

import numpy as np

from birdmiml.miml.bags import Bags, Supervision
from birdmiml.miml.landmarks import select_landmarks
from birdmiml.miml.posterior import (
    compute_prior_odds,
    compute_softmax,
    fit_component_weights,
    get_supervised_mask,
    normalise_rows,
    sum_by_index,
)
from birdmiml.miml.pseudo_labels import PseudoLabeller
from birdmiml.miml.ridge import CrossValidatedRidge, KernelRidge, compute_held_out_similarities

_MAX_LANDMARKS = 2560
_INITIAL_LOGIT_SCALE = 12.0
_METRIC_POWER = 0.25
_METRIC_POINTS = 512
_METRIC_AXIS_FRACTION, _METRIC_MIN_AXES = 0.65, 128
_MIN_CLASS_COUNT = 0.01
_OUTLIER_QUANTILE = 0.1
_MAX_SAMPLE_CELLS = 1_000_000


class EMResult(NamedTuple):
    """The pseudo-labels, and what was learned while estimating them.

    Attributes:
        metric: (dimensions, axes) linear map that scales up the discriminative directions.
        validation_targets: (instances, classes) probabilities, conditioned on the label sets,
            without the classes that no other fold contains.
        targets: (instances, classes) regression targets.
        held_out_scores: (instances, classes) scores from models fitted without the instance's fold.
        logit_scale: The factor that converts scores to logits.
        train_mask: (instances,) mask of the instances that have a pseudo-label.
        sample_rows: The indices of a random sample of those instances.
    """

    metric: np.ndarray
    validation_targets: np.ndarray
    targets: np.ndarray
    held_out_scores: np.ndarray
    logit_scale: float
    train_mask: np.ndarray
    sample_rows: np.ndarray


def run_expectation_maximisation(
    points: np.ndarray,
    bags: Bags,
    supervision: Supervision,
    folds: np.ndarray,
    *,
    background: bool,
    n_rounds: int,
    n_landmarks: int,
    rng: np.random.Generator,
    n_jobs: int,
) -> EMResult:
    """Estimate the class of every instance from `points` and `supervision`.

    Args:
        points: float32 (instances, dimensions) embedded instances.
        bags: The bags of the instances.
        supervision: Their labels.
        folds: (instances,) cross-validation fold of each instance.
        background: Whether to add a last class for instances without any label.
        n_rounds: The number of iterations.
        n_landmarks: The maximum number of landmarks.
        rng: The source of all random draws.
        n_jobs: The number of threads.

    Raises:
        ValueError: No supervised instance has a candidate class.
    """
    pseudo_labeller = build_pseudo_labeller(points, bags, supervision, folds, background, rng)
    train_mask = pseudo_labeller.train_mask
    n_sample_rows = _MAX_SAMPLE_CELLS // pseudo_labeller.prior_odds.shape[1]
    sample_rows = rng.permutation(np.flatnonzero(train_mask))[:n_sample_rows]

    landmark_rows = select_landmarks(points, train_mask, min(n_landmarks, _MAX_LANDMARKS), rng)
    solver = CrossValidatedRidge(points, landmark_rows, train_mask, folds, n_jobs)
    posteriors = normalise_rows(pseudo_labeller.prior_odds)
    logit_scale = np.array([_INITIAL_LOGIT_SCALE], np.float32)
    for _ in range(n_rounds):
        scores, ridge = solver.fit_targets(pseudo_labeller.compute_targets(posteriors))
        posteriors = pseudo_labeller.estimate_posteriors(compute_softmax(scores * logit_scale))
        validation_targets = _mask_unseen_classes(posteriors, folds)
        logit_scale = fit_component_weights(
            scores[sample_rows, :, None], validation_targets[sample_rows], logit_scale
        )
    return EMResult(
        _fit_metric(ridge, points[sample_rows[:_METRIC_POINTS]]),
        validation_targets,
        pseudo_labeller.compute_targets(posteriors),
        scores,
        float(logit_scale[0]),
        train_mask,
        sample_rows,
    )


def build_pseudo_labeller(
    points: np.ndarray,
    bags: Bags,
    supervision: Supervision,
    folds: np.ndarray,
    background: bool,
    rng: np.random.Generator,
) -> PseudoLabeller:
    """Select the instances to train on. The parameters are as in `run_expectation_maximisation`."""
    groups = supervision.get_instance_groups(bags)
    prior_odds = compute_prior_odds(supervision, groups, background)
    train_mask = get_supervised_mask(supervision, groups) & prior_odds.any(axis=1)
    if not train_mask.any():
        raise ValueError("at least one instance must be in a bag that has a label, got none")
    if background and not train_mask.all():
        outlier_mask = _find_outliers(points, train_mask, folds, rng)
        prior_odds[outlier_mask, :-1], train_mask = 0, train_mask | outlier_mask
    return PseudoLabeller(bags, supervision, prior_odds * train_mask[:, None])


def _mask_unseen_classes(posteriors: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Zero the classes that occur only in an instance's own fold.

    Their held-out scores are the lowest, so fitting to them would reverse the sign of the scores.
    """
    fold_counts = sum_by_index(posteriors, folds)
    is_seen = fold_counts.sum(axis=0) - fold_counts > _MIN_CLASS_COUNT
    return posteriors * is_seen[folds] if np.ptp(folds) else posteriors


def _find_outliers(
    points: np.ndarray,
    train_mask: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a mask of the instances outside `train_mask` that are far from all those inside it.

    They are used as background examples, which a few instance labels may not include.
    """
    landmark_rows = select_landmarks(points, train_mask, _MAX_LANDMARKS, rng)
    max_similarities = compute_held_out_similarities(points, landmark_rows, folds)
    threshold = np.quantile(max_similarities[train_mask], _OUTLIER_QUANTILE)
    return ~train_mask & (max_similarities < threshold)


def _fit_metric(ridge: KernelRidge, points: np.ndarray) -> np.ndarray:
    """Return a variance-preserving linear map that scales up the directions of steep scores."""
    eigenvalues, axes = np.linalg.eigh(ridge.sum_gradient_outer_products(points))
    scales = (eigenvalues.clip(0) + 1e-6 * eigenvalues[-1] + 1e-30) ** _METRIC_POWER
    n_axes = max(round(_METRIC_AXIS_FRACTION * len(axes)), _METRIC_MIN_AXES)
    metric = (axes * scales / scales[-1])[:, -n_axes:]
    input_variance = points.var(axis=0).sum() + 1e-12
    output_variance = (points @ metric).var(axis=0).sum() + 1e-12
    return (metric * np.sqrt(input_variance / output_variance)).astype(np.float32)
