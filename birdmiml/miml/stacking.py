"""Combining the scores of the chains, the ridge and an instance's repeats into probabilities."""

import numpy as np

from birdmiml.miml.bags import Bags
from birdmiml.miml.context import ContextKernel, compute_context_means
from birdmiml.miml.posterior import compute_softmax, fit_component_weights

_REPEAT_KERNEL = ContextKernel(distance_scale=0.25, time_scale_s=4.0, self_weight=0.03)
_SYNTHETIC_BACKGROUND_FRACTION = 0.03
_BATCH_INSTANCES = 16_384


def compute_repeat_scores(ridge_scores: np.ndarray, points: np.ndarray, bags: Bags) -> np.ndarray:
    """Average each instance's `ridge_scores` with those of the near-duplicates in its bag."""
    return compute_context_means(ridge_scores, points, bags, _REPEAT_KERNEL)


def combine_scores(
    chain_scores: np.ndarray,
    ridge_scores: np.ndarray,
    repeat_scores: np.ndarray,
    component_weights: np.ndarray,
) -> np.ndarray:
    """Return the probabilities of the classes of `chain_scores`, without any background column."""
    n_classes, probabilities = chain_scores.shape[1], np.empty_like(chain_scores)
    for start in range(0, len(probabilities), _BATCH_INSTANCES):
        rows = slice(start, start + _BATCH_INSTANCES)
        stacked = _stack_components(chain_scores[rows], ridge_scores[rows], repeat_scores[rows])
        probabilities[rows] = compute_softmax(stacked @ component_weights)[:, :n_classes]
    return probabilities


def fit_stacking_weights(
    chain_scores: np.ndarray,
    ridge_scores: np.ndarray,
    repeat_scores: np.ndarray,
    posteriors: np.ndarray,
    logit_scale: float,
) -> np.ndarray:
    """Fit one weight per component, shared by all classes, to held-out scores."""
    n_classes = chain_scores.shape[1]
    components = _stack_components(chain_scores, ridge_scores, repeat_scores)
    if posteriors.shape[1] > n_classes:
        # The training set may have no background, so add one weighted row with all scores 0.
        zeros = np.zeros_like(posteriors[:1])
        background_row = _stack_components(zeros[:, :n_classes], zeros, zeros)
        target = background_row[..., -1] * _SYNTHETIC_BACKGROUND_FRACTION * len(posteriors)
        components = np.concatenate([components, background_row])
        posteriors = np.concatenate([posteriors, target])
    return fit_component_weights(components, posteriors, np.array([logit_scale, 0, 0, 0, 0]))


def _stack_components(
    chain_scores: np.ndarray, ridge_scores: np.ndarray, repeat_scores: np.ndarray
) -> np.ndarray:
    """Return (instances, classes, 5) components; the last is the background indicator."""
    n_classes = chain_scores.shape[1]
    components = np.zeros((*ridge_scores.shape, 5), np.float32)
    components[..., 0], components[..., 1] = ridge_scores, repeat_scores
    components[..., 2] = np.log1p(20 * np.maximum(repeat_scores, 0))
    components[:, :n_classes, 3], components[:, n_classes:, 4] = chain_scores, 1
    return components
