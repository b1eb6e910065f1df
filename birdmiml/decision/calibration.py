"""The probability that a label is correct, given the learner's scores and the audio's novelty."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import numpy as np

from birdmiml.decision.logistic import compute_log_odds, compute_sigmoid, fit_logistic_regression
from birdmiml.miml.bags import Bags, InstanceScores

# The mean and the scale of each weight's prior, in the order of `compute_signals`.
_PRIOR_WEIGHTS = np.array([0.3, 0.6, 0.6, 1.5, 1.0, 2.0, 3.0, 4.0])
_PRIOR_DEVIATIONS = np.array([0.5, 0.5, 2.0, 1.0, 1.0, 5.0, 10.0, 5.0])
_MAX_RUNNER_UP_RATIO = 0.9
# Scores above the maximum of their species keep their order.
_EXCESS_SLOPE = 0.05
_MAX_SHRINKAGE, _HALF_SHRINKAGE_COUNT = 3.0, 10
# The highest odds of a label are this, plus one for each correct held-out label.
_MIN_ODDS = 2
# Familiarity is 0.5 at this quantile of the held-out training windows' similarities.
_UNFAMILIAR_QUANTILE = 0.1
_MIN_SIMILARITY_SCALE = 0.02


class Scheme(Enum):
    """What a cross-validation fold holds out."""

    RECORDING = auto()
    SITE = auto()
    SPECIES = auto()


class SiteStatus(IntEnum):
    """How a recording relates to the training sites: by its site's name, or else by its sound."""

    KNOWN = 0
    UNDETERMINED = 1
    NEW = 2
    UNFAMILIAR = 3


# The prior odds that a syllable is from a training site, from another site, or of a species that
# was not learned. A site's name may be wrong, so no status excludes a scheme.
_SCHEME_WEIGHTS = {
    SiteStatus.KNOWN: {Scheme.RECORDING: 1.0, Scheme.SITE: 0.05, Scheme.SPECIES: 0.03},
    SiteStatus.UNDETERMINED: {Scheme.RECORDING: 0.5, Scheme.SITE: 1.0, Scheme.SPECIES: 0.2},
    SiteStatus.NEW: {Scheme.RECORDING: 0.2, Scheme.SITE: 1.0, Scheme.SPECIES: 0.3},
    SiteStatus.UNFAMILIAR: {Scheme.RECORDING: 0.1, Scheme.SITE: 1.0, Scheme.SPECIES: 1.5},
}


class Signals(NamedTuple):
    """The inputs of the calibration. Each is broadcastable to (syllables, species).

    Attributes:
        log_odds: the learner's log odds.
        window_log_odds: the log odds of the species' mean probability in the window.
        log_site_count: the log of the number of sites at which the species was learned.
        window_similarity: the window's mean log similarity to the nearest training syllables.
        similarity: the syllable's own log similarity.
        raw_score: the score before normalisation.
        rival_score: the negated score of the strongest other species.
        background_score: the negated score of having no species.
    """

    log_odds: np.ndarray
    window_log_odds: np.ndarray
    log_site_count: np.ndarray
    window_similarity: np.ndarray
    similarity: np.ndarray
    raw_score: np.ndarray
    rival_score: np.ndarray
    background_score: np.ndarray

    def select_cells(self, rows: np.ndarray, species_indices: np.ndarray) -> np.ndarray:
        """Return (rows, signals) for one species in each of `rows`."""
        return np.column_stack([x[rows, species_indices] for x in np.broadcast_arrays(*self)])


class LabelOutcomes(NamedTuple):
    """Held-out labels: (labels, signals) inputs, correctness in [0, 1] and sample weight."""

    inputs: np.ndarray
    targets: np.ndarray
    sample_weights: np.ndarray


def compute_signals(scores: InstanceScores, bags: Bags, site_counts: np.ndarray) -> Signals:
    """Compute the signals of `bags`. `site_counts` is (species,) or (syllables, species)."""
    log_similarities = scores.log_similarities[:, None]
    sizes = bags.sum_within_bags(np.ones_like(log_similarities))
    return Signals(
        compute_log_odds(scores.probabilities),
        compute_log_odds(bags.sum_within_bags(scores.probabilities) / (sizes + 1)),
        np.log(site_counts + 0.5),
        bags.sum_within_bags(log_similarities) / sizes,
        log_similarities,
        scores.raw_scores,
        -_compute_rival_scores(scores.raw_scores),
        -scores.background_scores[:, None],
    )


@dataclass(frozen=True)
class Calibration:
    """For each `SiteStatus`, a logistic model of whether a label is correct.

    Attributes:
        weights: (statuses, signals).
        intercepts: (statuses,).
        sites: the names of the training sites.
        site_counts: (species,), the effective number of training sites of each species.
        max_scores: (species,), the highest score that the supervision of each can support.
        similarity_threshold: the `window_similarity` at which familiarity is 0.5.
        similarity_scale: the change in it that multiplies the odds of familiarity by e.
    """

    weights: np.ndarray
    intercepts: np.ndarray
    sites: frozenset[str]
    site_counts: np.ndarray
    max_scores: np.ndarray
    similarity_threshold: float
    similarity_scale: float

    def get_site_status(self, site: str) -> SiteStatus:
        """Return the status of the site name `site`, which may be empty."""
        if not site or not self.sites:
            return SiteStatus.UNDETERMINED
        return SiteStatus.KNOWN if site in self.sites else SiteStatus.NEW

    def calibrate_scores(self, signals: Signals, status: SiteStatus) -> np.ndarray:
        """Return (syllables, species) probabilities, whose rows sum to at most 1.

        As familiarity falls, the model of `UNFAMILIAR` replaces that of `status`: from 1, or from
        0.5 if the site's name is known.
        """
        name_factor = 2 if status is SiteStatus.KNOWN else 1
        status_shares = np.minimum(name_factor * self.compute_familiarity(signals), 1)
        statuses = [status, SiteStatus.UNFAMILIAR]
        mixture = np.column_stack([status_shares, 1 - status_shares])
        logits = np.zeros_like(signals.log_odds) + mixture @ self.intercepts[statuses, None]
        for weights, signal in zip((mixture @ self.weights[statuses]).T, signals, strict=True):
            logits += weights[:, None] * signal
        scores = compute_sigmoid(logits)
        scores -= (1 - _EXCESS_SLOPE) * (scores - self.max_scores).clip(0)
        # The weights were fitted to the learner's top label. The others share what it leaves.
        is_top = np.arange(scores.shape[1]) == signals.log_odds.argmax(axis=1, keepdims=True)
        top_scores = scores[is_top][:, None]
        other_scores = np.minimum(scores, _MAX_RUNNER_UP_RATIO * top_scores) * ~is_top
        totals = other_scores.sum(axis=1, keepdims=True) + 1e-9
        return np.where(is_top, scores, other_scores * np.minimum((1 - top_scores) / totals, 1))

    def compute_familiarity(self, signals: Signals) -> np.ndarray:
        """Return (syllables,) values in [0, 1]: how like the training audio each window is."""
        excess = signals.window_similarity[:, 0] - self.similarity_threshold
        return compute_sigmoid(excess / self.similarity_scale)


def fit_calibration(
    outcomes: Mapping[Scheme, LabelOutcomes],
    known_site_similarities: np.ndarray,
    sites: frozenset[str],
    site_counts: np.ndarray,
    max_scores: np.ndarray,
) -> Calibration:
    """Fit each status's model to its own mixture of the schemes' `outcomes`.

    Args:
        outcomes: the top label of each held-out syllable, in each scheme that could be run.
        known_site_similarities: (syllables,), `window_similarity` with the recording held out.
        sites: the names of the training sites.
        site_counts, max_scores: (species,), from all the training syllables.
    """
    inputs, targets, repeat_shares = map(np.concatenate, zip(*outcomes.values(), strict=True))
    weights, intercepts = [], []
    for status in SiteStatus:
        scheme_weights = np.concatenate(
            [
                np.full(len(value.targets), _SCHEME_WEIGHTS[status][key])
                for key, value in outcomes.items()
            ]
        )
        sample_weights = scheme_weights * repeat_shares
        status_weights, intercept = fit_logistic_regression(
            inputs, targets, sample_weights, _PRIOR_WEIGHTS, _PRIOR_DEVIATIONS
        )
        # A fit to few correct labels is uncertain, so it is replaced by a pessimistic one.
        correct_count = sample_weights @ targets
        intercepts.append(intercept - _MAX_SHRINKAGE / (1 + correct_count / _HALF_SHRINKAGE_COUNT))
        weights.append(status_weights)
    scale = max(float(known_site_similarities.std()) / 2, _MIN_SIMILARITY_SCALE)
    threshold = np.quantile(known_site_similarities, _UNFAMILIAR_QUANTILE)
    return Calibration(
        np.array(weights),
        np.array(intercepts, np.float32),
        sites,
        site_counts,
        np.minimum(max_scores, np.float32(1 - 1 / (repeat_shares @ targets + _MIN_ODDS + 1))),
        float(threshold),
        scale,
    )


def _compute_rival_scores(scores: np.ndarray) -> np.ndarray:
    """Return, for each cell of (syllables, species) `scores`, the maximum of the other columns."""
    is_best = np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
    second_scores = scores.max(axis=1, keepdims=True, initial=0, where=~is_best)
    return np.where(is_best, second_scores, scores.max(axis=1, keepdims=True))
