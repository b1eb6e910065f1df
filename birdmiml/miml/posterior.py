"""Instance-level class probabilities from scores and label sets."""

import numpy as np

from birdmiml.miml.bags import BACKGROUND, NOT_KNOWN, PRESENT, UNSET, Bags, Supervision

# Prior odds of a class, relative to a class that is PRESENT in the instance's group.
NOT_KNOWN_ODDS = 0.05
BACKGROUND_ODDS = 0.3
# Bounds the weight of a PRESENT label that matches no instance, since it may be an error.
MIN_COVERAGE = 1e-3
_N_PROPAGATION_STEPS = 3
_MAX_NEWTON_STEPS, _MAX_STEP_HALVINGS = 8, 12


def compute_prior_odds(
    supervision: Supervision, groups: np.ndarray, background: bool
) -> np.ndarray:
    """Compute the prior odds of each class for each instance.

    Args:
        supervision: The group-level and instance-level labels.
        groups: (instances,) group index of each instance.
        background: Whether to append a column for the background class.

    Returns:
        float32 (instances, classes + background), 0 where `supervision` excludes the class.
    """
    states = supervision.states
    group_odds = np.select([states == PRESENT, states == NOT_KNOWN], [1, NOT_KNOWN_ODDS])
    if background:
        group_odds = np.column_stack([group_odds, np.full(len(states), BACKGROUND_ODDS)])
    odds = group_odds.astype(np.float32)[groups]
    excluded_rows = np.flatnonzero(supervision.excluded_labels != UNSET)
    odds[excluded_rows, supervision.excluded_labels[excluded_rows]] = 0
    labelled_rows = np.flatnonzero(supervision.instance_labels != UNSET)
    labels = supervision.instance_labels[labelled_rows]
    odds[labelled_rows] = 0
    odds[labelled_rows, np.where(labels == BACKGROUND, -1, labels)] = 1
    return odds


def get_supervised_mask(supervision: Supervision, groups: np.ndarray) -> np.ndarray:
    """Return a mask of the instances that have a label, or whose group has a known state."""
    group_mask = np.count_nonzero(supervision.states != NOT_KNOWN, axis=1) > 0
    return group_mask[groups] | (supervision.instance_labels != UNSET)


def compute_posteriors(
    probabilities: np.ndarray, present_mask: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Condition `probabilities` on every present label having an instance in its group.

    Uses loopy belief propagation: an instance's odds of a label rise with the probability that no
    other instance of the group has it.

    Args:
        probabilities: (instances, classes) weights, optionally with a last background column.
        present_mask: (groups, classes) labels present in each group.
        groups: (instances,) non-decreasing group index of each instance.

    Returns:
        An array shaped like `probabilities`, whose rows sum to 1 or are 0.
    """
    probabilities = normalise_rows(probabilities)
    group_bags = Bags(probabilities, np.searchsorted(groups, np.arange(len(present_mask) + 1)))
    required_mask = np.zeros(probabilities.shape, bool)
    required_mask[:, : present_mask.shape[1]] = present_mask[groups]
    messages = np.ones_like(probabilities)
    for step in range(_N_PROPAGATION_STEPS):
        weights = probabilities * messages
        other_weights = np.maximum(weights.sum(axis=1, keepdims=True) - weights, 0)
        marginals = probabilities / (other_weights + probabilities + 1e-30)
        log_complements = np.log1p(-np.minimum(marginals, 1 - 1e-6))
        # The probability that another instance of the group has the label.
        coverage = -np.expm1(group_bags.sum_within_bags(log_complements) - log_complements)
        new_messages = np.where(required_mask, 1 / np.maximum(coverage, MIN_COVERAGE), 1)
        messages = np.sqrt(messages * new_messages) if step else new_messages
    return normalise_rows(probabilities * messages)


def normalise_rows(weights: np.ndarray) -> np.ndarray:
    """Scale each row of `weights` to sum to 1. A row of zeros is unchanged."""
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-35))


def sum_by_index(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return (max index + 1, columns): the sum of the rows of `values` that have each index."""
    sums = np.zeros((indices.max() + 1, values.shape[1]), np.float32)
    np.add.at(sums, indices, values)
    return sums


def compute_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the softmax of each row, with a floor so that no class has probability 0."""
    return normalise_rows(np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40)))


def fit_component_weights(
    score_components: np.ndarray, targets: np.ndarray, prior: np.ndarray, penalty: float = 0.02
) -> np.ndarray:
    """Minimise the cross-entropy of `softmax(score_components @ weights)` by Newton's method.

    Args:
        score_components: float32 (instances, classes, components).
        targets: (instances, classes) soft labels. The sum of a row is its sample weight.
        prior: (components,) initial weights, and the centre of the L2 penalty.
        penalty: The strength of the L2 penalty.

    Returns:
        float32 (components,) weights.
    """

    def compute_loss(weights: np.ndarray) -> float:
        log_probabilities = np.log(compute_softmax(score_components @ weights))
        cross_entropy = -np.sum(targets * log_probabilities, dtype=np.float64)
        return float(cross_entropy + penalty / 2 * np.sum((weights - prior) ** 2))

    weights, design = prior.astype(np.float32), score_components.reshape(-1, len(prior))
    row_sums = targets.sum(axis=1, keepdims=True)
    for _ in range(_MAX_NEWTON_STEPS):
        probabilities = compute_softmax(score_components @ weights)
        means = (probabilities[:, None, :] @ score_components)[:, 0]
        expected = (probabilities * row_sums).reshape(-1, 1)
        hessian = (design * expected).T @ design - (means * row_sums).T @ means
        descent = (targets.ravel() - expected.ravel()) @ design - penalty * (weights - prior)
        step = np.linalg.lstsq(hessian + penalty * np.eye(len(prior)), descent)[0]
        step = step.astype(np.float32)
        if descent @ step < 0.1:
            break
        current_loss = compute_loss(weights)
        for n_halvings in range(_MAX_STEP_HALVINGS):
            if compute_loss(candidate := weights + step / 2**n_halvings) < current_loss:
                weights = candidate
                break
    return weights
