"""The expectation step: soft pseudo-labels, and the regression targets derived from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdmiml.miml.bags import PRESENT, UNSET, Bags, Supervision
from birdmiml.miml.posterior import compute_posteriors, normalise_rows

# The fraction of each target that is spread over the candidate classes. It is higher with a
# background class, which can absorb any instance and so makes pseudo-labels less reliable.
_LABEL_SMOOTHING, _LABEL_SMOOTHING_WITH_BACKGROUND = 0.1, 0.4
# Targets are divided by these powers of their class's total count and of its count in their bag.
_CLASS_BALANCE_POWER, _BAG_BALANCE_POWER = 0.27, 0.2
_TYPICAL_GROUP_SIZE, _TYPICAL_LABEL_COUNT = 60, 12
_TARGET_BACKGROUND_FRACTION = 0.16
# With a factor above 2, background absorbs an entire class of noise-free data.
_BACKGROUND_FACTORS = np.geomspace(0.25, 2, 13, dtype=np.float32)


@dataclass(frozen=True)
class PseudoLabeller:
    """`prior_odds` is from `compute_prior_odds`, with zero rows for instances not trained on."""

    bags: Bags
    supervision: Supervision
    prior_odds: np.ndarray

    @property
    def train_mask(self) -> np.ndarray:
        """(instances,), true for those that get a pseudo-label."""
        return self.prior_odds.sum(axis=1) > 0

    def estimate_posteriors(self, probabilities: np.ndarray) -> np.ndarray:
        """Condition the model's (instances, classes) `probabilities` on the supervision."""
        present_mask = self.supervision.states == PRESENT
        probabilities = self._balance_labels(probabilities * self.prior_odds)
        ambiguous_mask = present_mask.any(axis=1)[self._groups] & (
            self.supervision.instance_labels == UNSET
        )
        if self._has_background and ambiguous_mask.any():
            background_probabilities = normalise_rows(probabilities[ambiguous_mask])[:, -1:]
            probabilities[ambiguous_mask, -1] *= _select_background_factor(background_probabilities)
        return compute_posteriors(probabilities, present_mask, self._groups)

    def compute_targets(
        self, posteriors: np.ndarray, bag_balance_power: float = _BAG_BALANCE_POWER
    ) -> np.ndarray:
        """Smooth `posteriors`, and scale down frequent classes and repeats within a bag."""
        smoothing = _LABEL_SMOOTHING_WITH_BACKGROUND if self._has_background else _LABEL_SMOOTHING
        targets = (1 - smoothing) * posteriors + smoothing * normalise_rows(self.prior_odds)
        class_counts = targets.sum(axis=0) + 1
        targets *= (class_counts / class_counts.mean()) ** -_CLASS_BALANCE_POWER
        return targets * ((self.bags.sum_within_bags(posteriors) + 2) / 8) ** -bag_balance_power

    def _balance_labels(self, probabilities: np.ndarray) -> np.ndarray:
        """Increase the weight of labels that have a low expected count in their group."""
        n_groups, n_classes = self.supervision.states.shape
        group_bags = Bags(probabilities, np.searchsorted(self._groups, np.arange(n_groups + 1)))
        # Counts of large groups are scaled down, so that the odds of background do not depend on
        # the group size.
        group_sizes = group_bags.sum_within_bags(np.ones_like(probabilities[:, :1]))
        scale = np.maximum(group_sizes / _TYPICAL_GROUP_SIZE, 1)
        balanced = probabilities.copy()
        for _ in range(3):
            counts = group_bags.sum_within_bags(normalise_rows(balanced)[:, :n_classes]) / scale
            balanced[:, :n_classes] = (
                probabilities[:, :n_classes] * _TYPICAL_LABEL_COUNT / (counts + 2)
            )
        return balanced

    @cached_property
    def _groups(self) -> np.ndarray:
        return self.supervision.get_instance_groups(self.bags)

    @property
    def _has_background(self) -> bool:
        return self.prior_odds.shape[1] > self.supervision.states.shape[1]


def _select_background_factor(probabilities: np.ndarray) -> float:
    """Return the odds factor that brings the mean background probability closest to its target.

    Without this correction the background fraction converges to 0 or 1.
    """
    adjusted = _BACKGROUND_FACTORS * probabilities / (1 + (_BACKGROUND_FACTORS - 1) * probabilities)
    return _BACKGROUND_FACTORS[abs(adjusted.mean(axis=0) - _TARGET_BACKGROUND_FRACTION).argmin()]
