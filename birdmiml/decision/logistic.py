"""Logistic regression and the conversions between probabilities and log odds."""

import numpy as np

_PENALTY, _INTERCEPT_PENALTY = 2.0, 0.2


def fit_logistic_regression(
    inputs: np.ndarray,
    targets: np.ndarray,
    sample_weights: np.ndarray,
    prior_weights: np.ndarray,
    prior_deviations: np.ndarray,
    prior_mean_logit: float = 0.0,
) -> tuple[np.ndarray, float]:
    """Fit non-negative weights, so that a higher input never lowers the probability.

    Args:
        inputs: (rows, features).
        targets: (rows,), in [0, 1].
        sample_weights: (rows,), the number of independent observations that each row counts as.
        prior_weights: (features,), the mean of the weights' Gaussian prior.
        prior_deviations: (features,), its scale.
        prior_mean_logit: the mean of the prior on the logit of the mean input.

    Returns:
        The weights and the intercept.
    """
    from scipy.optimize import minimize  # Slow to import, and only training needs it.

    means = inputs.sum(axis=0, dtype=np.float64) / max(len(inputs), 1)
    design = np.column_stack([(inputs - means) * prior_deviations, np.ones(len(inputs))])
    prior = np.append(prior_weights / prior_deviations, prior_mean_logit)
    penalties = np.append(np.full(len(means), _PENALTY), _INTERCEPT_PENALTY)

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offsets = design @ parameters, parameters - prior
        log_normalisers = np.logaddexp(0, logits)
        loss = sample_weights @ (log_normalisers - targets * logits) + penalties @ offsets**2 / 2
        residuals = sample_weights * (np.exp(logits - log_normalisers) - targets)
        return loss, residuals @ design + penalties * offsets

    bounds = [(0, None)] * len(means) + [(None, None)]
    parameters = minimize(compute_loss, prior, jac=True, bounds=bounds).x
    weights = parameters[:-1] * prior_deviations
    return weights.astype(np.float32), float(parameters[-1] - weights @ means)


def compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return the logit of `probabilities`, smoothed so that it is finite at 0 and 1."""
    return np.log((probabilities + 1e-6) / (1 + 1e-6 - np.minimum(probabilities, 1)))


def compute_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Return the float32 probabilities for `log_odds`."""
    return (1 / (1 + np.exp(-np.clip(log_odds, -60, 60)))).astype(np.float32)
