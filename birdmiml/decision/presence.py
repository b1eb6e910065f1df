"""Pooling syllable scores into a presence score for each species in a recording."""

from dataclasses import dataclass

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.decision.logistic import compute_log_odds, compute_sigmoid, fit_logistic_regression

PRESENCE_THRESHOLD = 0.5
# Held-out scores agree with their lists more than new audio will, so the fit is optimistic.
_MAX_ODDS_GAIN = 1.2
# The maximum over more windows is higher by chance. This is the penalty per e-fold of duration.
_DURATION_PENALTY = 0.36
_PRIOR_SLOPE, _PRIOR_SLOPE_DEVIATION = np.array([1.0]), np.array([0.3])
# Lower scores are nearly all of absent species, and would dominate the fit.
_MIN_FITTED_SCORE = 0.05
# A syllable is detectable if the recording's band includes this fraction of its frequency range.
_MIN_BANDWIDTH_FRACTION = 0.25


@dataclass(frozen=True)
class PresenceDetector:
    """A logistic model of presence, as a function of a species' best syllable score."""

    slope: float = 1.0
    intercept: float = 0.0

    def score_species(self, evidence: np.ndarray, duration_s: float) -> np.ndarray:
        """Return each species' probability of presence, from (windows, species) `evidence`.

        Its odds are at most `_MAX_ODDS_GAIN` times those of the best syllable, so a present
        species has a named syllable. In a long recording, it does not exceed that syllable's score.
        """
        best_scores = evidence.max(axis=0, initial=0)
        strengths = _compute_strengths(best_scores, np.array(duration_s))
        limits = np.maximum(compute_sigmoid(strengths + np.log(_MAX_ODDS_GAIN)), best_scores)
        return np.minimum(compute_sigmoid(self.slope * strengths + self.intercept), limits)


def pool_window_evidence(
    scores: np.ndarray, window_indices: np.ndarray, n_windows: int
) -> np.ndarray:
    """Return the (n_windows, species) maximum of `scores`; 0 in a window without syllables.

    Args:
        scores: (syllables, species), calibrated scores.
        window_indices: each syllable's window, non-decreasing and below `n_windows`.
        n_windows: the number of rows to return.
    """
    evidence = np.zeros((n_windows, scores.shape[1]), np.float32)
    occupied_windows, first_rows = np.unique(window_indices, return_index=True)
    evidence[occupied_windows] = np.maximum.reduceat(scores, first_rows)
    return evidence


def fit_presence_detector(
    best_scores: np.ndarray, durations_s: np.ndarray, listed_mask: np.ndarray, weights: np.ndarray
) -> PresenceDetector:
    """Fit the logistic model to the species lists.

    Args:
        best_scores: (lists, species), the highest held-out score in each list's spans.
        durations_s: (lists,), the duration of those spans.
        listed_mask: (lists, species), true where the list names the species.
        weights: (lists, species) sample weights; 0 where the list does not state the answer.
    """
    fitted_mask = (best_scores >= _MIN_FITTED_SCORE) & (weights > 0)
    if not fitted_mask.any():
        return PresenceDetector()
    strengths = _compute_strengths(best_scores, durations_s[:, None])
    (slope,), intercept = fit_logistic_regression(
        strengths[fitted_mask, None],
        listed_mask[fitted_mask],
        weights[fitted_mask],
        _PRIOR_SLOPE,
        _PRIOR_SLOPE_DEVIATION,
        prior_mean_logit=float(strengths[fitted_mask].mean()),
    )
    return PresenceDetector(float(slope), intercept)


def estimate_min_band_hz(
    low_hz: np.ndarray, high_hz: np.ndarray, scores: np.ndarray, candidate_mask: np.ndarray
) -> np.ndarray:
    """Return the bandwidth needed to detect each species: a weighted median over its syllables.

    Args:
        low_hz: (syllables,), the lowest frequency of each training syllable.
        high_hz: (syllables,), the highest frequency.
        scores: (syllables, species), calibrated held-out scores, which give the weights.
        candidate_mask: (syllables, species), true where the lists and annotations allow a label.
    """
    required_hz = low_hz + _MIN_BANDWIDTH_FRACTION * (high_hz - low_hz)
    weights = (scores + 1e-3) ** 2 * candidate_mask
    order = np.argsort(required_hz)
    cumulative_weights = weights[order].cumsum(axis=0)
    return required_hz[order][(cumulative_weights < cumulative_weights[-1] / 2).sum(axis=0)]


def _compute_strengths(best_scores: np.ndarray, durations_s: np.ndarray) -> np.ndarray:
    penalties = _DURATION_PENALTY * np.log(np.maximum(durations_s / WINDOW_S, 1))
    return compute_log_odds(best_scores) - penalties
