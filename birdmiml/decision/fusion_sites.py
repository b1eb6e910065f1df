"""The probability that audio is from a training site, which chooses between fusion weights."""

from dataclasses import dataclass

import numpy as np

from birdmiml.decision.logistic import compute_sigmoid, fit_logistic_regression
from birdmiml.miml.bags import Bags

_PRIOR_SLOPE, _PRIOR_SLOPE_DEVIATION = np.array([10.0]), np.array([10.0])
# Most surveys are entirely of known sites or of new ones, so an estimate is moved towards those.
_SURVEY_LOG_ODDS_SCALE = 2
_MAX_WINDOWS, _N_EM_STEPS = 2000, 100


@dataclass(frozen=True)
class SiteDetector:
    """A logistic model of a known site, from the cosine similarity to the nearest training window.

    `directions` is (windows, width): the mean embedding of each training window, at unit length.
    """

    directions: np.ndarray
    slope: float
    intercept: float

    def compute_familiarity(self, embedding_bags: Bags, prior_log_odds: float) -> np.ndarray:
        """Return, for each instance, the probability that its bag is from a known site."""
        directions = _compute_directions(embedding_bags)
        similarities = (directions @ self.directions.T).max(axis=1)[embedding_bags.bag_indices]
        return compute_sigmoid(self.slope * similarities + self.intercept + prior_log_odds)


def fit_site_detector(
    embedding_bags: Bags, recording_folds: np.ndarray, site_folds: np.ndarray
) -> SiteDetector:
    """Fit to each window's similarity with its recording's fold, and then its site's, held out."""
    step = 1 + len(embedding_bags.sizes) // _MAX_WINDOWS
    directions = _compute_directions(embedding_bags)[::step]
    first_rows = embedding_bags.offsets[:-1:step]
    similarities = directions @ directions.T
    inputs = np.concatenate(
        [
            (similarities * (folds[:, None] != folds)).max(axis=1, keepdims=True)
            for folds in (recording_folds[first_rows], site_folds[first_rows])
        ]
    )
    targets = np.repeat([1.0, 0.0], len(directions))
    (slope,), intercept = fit_logistic_regression(
        inputs, targets, np.ones(len(targets)), _PRIOR_SLOPE, _PRIOR_SLOPE_DEVIATION
    )
    return SiteDetector(directions, float(slope), intercept)


def estimate_prior_log_odds(familiarity: np.ndarray) -> float:
    """Estimate the log odds of a known site in a survey, by expectation-maximisation.

    One window is weak evidence about its site, but the survey's mixture can be estimated well.

    Args:
        familiarity: (windows,), from `compute_familiarity` with even prior odds.
    """
    odds, familiarity = 1.0, familiarity.astype(float)
    for _ in range(_N_EM_STEPS):
        known_count = (odds * familiarity / (odds * familiarity + 1 - familiarity)).sum()
        odds = (known_count + 1) / (len(familiarity) - known_count + 1)
    return _SURVEY_LOG_ODDS_SCALE * float(np.log(odds))


def _compute_directions(bags: Bags) -> np.ndarray:
    totals = np.add.reduceat(bags.features, bags.offsets[:-1])
    return totals / (np.linalg.norm(totals, axis=1, keepdims=True) + 1e-12)
