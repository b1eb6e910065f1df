"""Combining a pretrained network's logits with the scores that were learned from species lists.

The network first decides whether a syllable is of a species outside the lists. The remaining
probability is divided among the listed species and background by a weighted product of the scores.
"""

from dataclasses import dataclass

import numpy as np

from birdmiml.decision.logistic import compute_sigmoid
from birdmiml.miml.posterior import compute_softmax, fit_component_weights, normalise_rows

# A logit competes with this one, which stands for a sound that the network cannot name.
BACKGROUND_LOGIT = -4.0
# A local score counts as evidence on a logarithmic scale above this value.
_SCORE_FLOOR = 0.04
# The components of `stack_components` that score the species with and without a label.
_MATCHED, _UNMATCHED = slice(0, 4), slice(2, 5)
# The number of training windows at which fitted weights count as much as `PRIOR_WEIGHTS`.
_PRIOR_WINDOWS = 50
_MAX_UNMATCHED_DISCOUNT = 0.9
# The network is sure of a label whose logit exceeds this, and those of its rivals, by the margin.
_MIN_SURE_LOGIT, _SURE_MARGIN = 1.0, 2.5
_ADAPTED_SCORE_POWER, _SUPPORT_POWER, _SUPPORT_FLOOR, _BACKGROUND_SUPPORT = 0.8, 1.4, 0.08, 3


@dataclass(frozen=True)
class FusionWeights:
    """The weights of the components of `stack_components`, for one kind of site.

    Attributes:
        matched: for the species that have a label in the network.
        unmatched: for the others, fitted without the logits.
    """

    matched: np.ndarray
    unmatched: np.ndarray

    def combine_components(self, components: np.ndarray, matched_mask: np.ndarray) -> np.ndarray:
        """Return (syllables, species + 1) probabilities, with background last."""
        scores = compute_softmax(components[..., _MATCHED] @ self.matched)
        if matched_mask.all():
            return scores
        is_unmatched = np.append(~matched_mask, False)
        unmatched_scores = compute_softmax(components[..., _UNMATCHED] @ self.unmatched)
        unmatched_scores *= is_unmatched
        remainders = 1 - unmatched_scores.sum(axis=1, keepdims=True)
        return unmatched_scores + remainders.clip(0) * normalise_rows(scores * ~is_unmatched)


# With too few lists, the network decides, and a species without a label keeps its local score.
PRIOR_WEIGHTS = FusionWeights(np.array([0.8, 0.4, 1, 2], "f4"), np.array([0, 0, 1], "f4"))


def stack_components(
    logits: np.ndarray, local_scores: np.ndarray, probe_scores: np.ndarray
) -> np.ndarray:
    """Return the (syllables, species + 1, 5) inputs of `FusionWeights`, with background last.

    A local term is 0 where the lists give no evidence, as for a species with few examples or a
    syllable unlike all of them, and so leaves the decision to the network.

    Args:
        logits: (syllables, species), the network's logits for the listed species.
        local_scores: (syllables, species), the probabilities of the lists-only classifier.
        probe_scores: (syllables, species + 1), the scores of the regression on the embedding.
    """
    components = np.zeros((*probe_scores.shape, 5), np.float32)
    components[:, :-1, 0] = logits - BACKGROUND_LOGIT
    components[:, :-1, 1] = np.log1p(local_scores / _SCORE_FLOOR)
    components[..., 2] = np.log1p(probe_scores.clip(0) / _SCORE_FLOOR)
    components[:, -1, 3] = 1
    remainders = (1 - local_scores.sum(axis=1)).clip(0)
    components[..., 4] = np.log(np.column_stack([local_scores, remainders]) + 1e-4)
    return components


def compute_training_weight(n_windows: int) -> float:
    """Return the weight in [0, 1) of whatever was fitted to `n_windows` labelled windows."""
    return n_windows / (n_windows + _PRIOR_WINDOWS)


def fit_fusion_weights(
    components: np.ndarray, targets: np.ndarray, matched_mask: np.ndarray, training_weight: float
) -> FusionWeights:
    """Fit weights to held-out `components` and soft `targets`, and shrink them to the prior."""

    def fit_weights(columns: np.ndarray, terms: slice, prior: np.ndarray) -> np.ndarray:
        selected = np.ascontiguousarray(components[:, columns, terms])
        weights = fit_component_weights(selected, targets[:, columns], prior, penalty=10)
        # Holding out a rare species' only examples would give its local scores a negative weight.
        return prior + np.float32(training_weight) * (weights.clip(0) - prior)

    matched, unmatched = PRIOR_WEIGHTS.matched, PRIOR_WEIGHTS.unmatched
    if matched_mask.any():
        matched = fit_weights(np.append(matched_mask, True), _MATCHED, matched)
    if not matched_mask.all():
        unmatched = fit_weights(np.arange(targets.shape[1]), _UNMATCHED, unmatched)
    return FusionWeights(matched, unmatched)


def compute_network_probabilities(logits: np.ndarray, prior_odds: np.ndarray) -> np.ndarray:
    """Return (syllables, labels) probabilities. The remainder of each row is background."""
    odds = np.exp(np.minimum(logits - np.float32(BACKGROUND_LOGIT), 60))
    odds *= prior_odds
    odds /= 1 + odds.sum(axis=1, keepdims=True)
    return odds


def compute_rival_certainties(logits: np.ndarray, listed_labels: np.ndarray) -> np.ndarray:
    """Return (syllables, 1): how sure the network is of a label outside `listed_labels`.

    Such a label's low prior odds would otherwise give its name to a similar listed species.
    """
    listed_logits = logits[:, listed_labels].max(axis=1, keepdims=True, initial=_MIN_SURE_LOGIT)
    return compute_sigmoid(2 * (logits.max(axis=1, keepdims=True) - listed_logits - _SURE_MARGIN))


def join_scores(
    listed_scores: np.ndarray,
    other_scores: np.ndarray,
    max_other_scores: np.ndarray,
    matched_mask: np.ndarray,
) -> np.ndarray:
    """Return the probabilities of the listed species and then of the others.

    Args:
        listed_scores: (syllables, listed species), given that no other species is present.
        other_scores: (syllables, other candidates), the network's probabilities.
        max_other_scores: (syllables, 1), its best probability for any label outside the lists.
        matched_mask: (listed species,), whether the network has a label for each.
    """
    # The network cannot hear a species without a label, which may share the window with another.
    unmatched_factors = 1 - _MAX_UNMATCHED_DISCOUNT * max_other_scores
    unmatched_totals = listed_scores[:, ~matched_mask].sum(axis=1, keepdims=True)
    listed_weights = listed_scores * np.where(matched_mask, 1 - max_other_scores, unmatched_factors)
    weights = np.hstack([listed_weights, other_scores * (1 - unmatched_totals).clip(0)])
    totals = 1 - unmatched_totals * (1 - unmatched_factors)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), totals)


def adapt_scores(scores: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Multiply (syllables, species) `scores` by a survey adapter's `support`, and renormalise."""
    weights = scores**_ADAPTED_SCORE_POWER * (support / _SUPPORT_FLOOR + 1) ** _SUPPORT_POWER
    remainders = (1 - scores.sum(axis=1, keepdims=True)).clip(1e-6)
    background_weights = _BACKGROUND_SUPPORT * remainders**_ADAPTED_SCORE_POWER
    return weights / (weights.sum(axis=1, keepdims=True) + background_weights)
