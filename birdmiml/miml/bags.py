"""Bags of instances, their supervision, and the interface of a fitted learner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

# The state of one label in one group of bags.
PRESENT, ABSENT, NOT_KNOWN = 1, 0, -1
# Instance labels other than a class index.
UNSET, BACKGROUND = -1, -2


@dataclass(frozen=True)
class Bags:
    """The instances of all bags in one table.

    Attributes:
        features: float32 (instances, features).
        offsets: (bags + 1,). Bag `i` is rows `offsets[i]:offsets[i + 1]`.
        times: (instances,) position of each instance in its bag in seconds, or None.
    """

    features: np.ndarray
    offsets: np.ndarray
    times: np.ndarray | None = None

    @classmethod
    def from_arrays(
        cls, tables: Sequence[np.ndarray], times: Sequence[np.ndarray] | None = None
    ) -> Self:
        """Concatenate one (instances, features) table, and one array of `times`, per bag."""
        return cls(
            np.concatenate(tables, dtype=np.float32),
            np.cumsum([0, *map(len, tables)]),
            None if times is None else np.concatenate(times, dtype=np.float64),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> np.ndarray:
        """The instance count of each bag."""
        return np.diff(self.offsets)

    @property
    def bag_indices(self) -> np.ndarray:
        """The bag index of each instance."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def split_by_bag(self, values: np.ndarray) -> list[np.ndarray]:
        """Split `values`, which has one row per instance, into one array per bag."""
        return np.split(values, self.offsets[1:])[:-1]

    def sum_within_bags(self, values: np.ndarray) -> np.ndarray:
        """Return, for each instance, the sum of the rows of `values` in its bag."""
        sizes = self.sizes[self.sizes > 0]
        return np.repeat(np.add.reduceat(values, sizes.cumsum() - sizes), sizes, axis=0)

    def iter_batches(self, max_instances: int) -> Iterator[tuple[slice, slice]]:
        """Yield the bag slice and the row slice of each batch of at most `max_instances` rows.

        Bags are never split: a bag with more than `max_instances` rows is a batch of its own.
        """
        start = 0
        while start < len(self):
            row_limit = self.offsets[start] + max_instances
            stop = max(int(np.searchsorted(self.offsets, row_limit, "right")) - 1, start + 1)
            yield slice(start, stop), slice(self.offsets[start], self.offsets[stop])
            start = stop


@dataclass(frozen=True)
class Supervision:
    """The group-level and instance-level labels of a `Bags`.

    Attributes:
        states: int8 (groups, classes). A label is PRESENT in at least one bag of the group,
            ABSENT from all of them, or NOT_KNOWN.
        bag_groups: (bags,) row of `states` for each bag. The bags of a group are consecutive.
        instance_labels: (instances,) class index, BACKGROUND for no class, or UNSET.
        excluded_labels: (instances,) index of a class that the instance does not have, or UNSET.
    """

    states: np.ndarray
    bag_groups: np.ndarray
    instance_labels: np.ndarray
    excluded_labels: np.ndarray

    @classmethod
    def from_bag_states(cls, bags: Bags, states: np.ndarray) -> Self:
        """Build supervision from `states` (bags, classes): one group per bag, no instance label."""
        instance_labels, excluded_labels = np.full((2, len(bags.features)), UNSET)
        return cls(states.astype(np.int8), np.arange(len(bags)), instance_labels, excluded_labels)

    def get_instance_groups(self, bags: Bags) -> np.ndarray:
        """Return the group index of each instance of `bags`."""
        return self.bag_groups[bags.bag_indices]

    def mask_groups(self, group_mask: np.ndarray, bags: Bags) -> Self:
        """Return a copy without any label for the groups where `group_mask` is true."""
        instance_mask = group_mask[self.get_instance_groups(bags)]
        states = np.where(group_mask[:, None], np.int8(NOT_KNOWN), self.states)
        instance_labels, excluded_labels = np.where(
            instance_mask, UNSET, [self.instance_labels, self.excluded_labels]
        )
        return type(self)(states, self.bag_groups, instance_labels, excluded_labels)


class InstanceScores(NamedTuple):
    """A learner's output for each instance, with the signals that predict its reliability.

    Attributes:
        probabilities: (instances, classes).
        raw_scores: (instances, classes) scores before normalisation, near 0 for an outlier.
        background_scores: (instances,) the raw score of having no class.
        log_similarities: (instances,) log kernel similarity to the nearest training instance.
    """

    probabilities: np.ndarray
    raw_scores: np.ndarray
    background_scores: np.ndarray
    log_similarities: np.ndarray

    @classmethod
    def from_probabilities(cls, probabilities: np.ndarray) -> Self:
        """Wrap the output of a learner that has none of the other signals."""
        zeros = np.zeros_like(probabilities)
        return cls(probabilities, zeros, zeros[:, 0], zeros[:, 0])


class Predictor(Protocol):
    """A fitted learner."""

    def predict_probabilities(self, bags: Bags, states: np.ndarray | None = None) -> np.ndarray:
        """Return (instances, classes) scores in [0, 1], given any known (bags, classes) states."""
