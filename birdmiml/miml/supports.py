"""Support instances: the rows that represent their bags in the training set of a link."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from birdmiml.compiled import kernel
from birdmiml.miml.bags import ABSENT, PRESENT, UNSET, Bags, Supervision
from birdmiml.miml.links import Instances

BatchPredictor = Callable[[Instances, np.ndarray], tuple[np.ndarray, np.ndarray]]
NO_ROW = -1


class Supports(NamedTuple):
    """The support instance of each bag and class.

    Attributes:
        table: (rows, features) encoded features.
        rows: (bags, classes) index into `table`, or NO_ROW.
        present_mask: (bags, classes) known or sampled labels of each bag.
    """

    table: np.ndarray
    rows: np.ndarray
    present_mask: np.ndarray


class TrainingBags:
    """Converts group-level and instance-level supervision into binary training sets.

    A label that is PRESENT in a group has one support instance in the whole group, an ABSENT label
    has one in each bag, and a NOT_KNOWN label has none.
    """

    def __init__(
        self,
        bags: Bags,
        supervision: Supervision,
        encode_features: Callable[[np.ndarray], np.ndarray],
        batch_instances: int,
    ) -> None:
        self._table = encode_features(bags.features)
        self._batches = []
        for batch, rows in bags.iter_batches(batch_instances):
            offsets = bags.offsets[batch.start : batch.stop + 1]
            self._batches.append((batch, rows, Instances.from_table(self._table[rows], offsets)))
        self._groups = supervision.bag_groups.astype(np.int64)
        self._instance_labels = supervision.instance_labels.astype(np.int64)
        self._excluded_labels = supervision.excluded_labels.astype(np.int64)
        self._labelled_rows = np.flatnonzero(
            (self._instance_labels != UNSET) | (self._excluded_labels != UNSET)
        )
        self._labelled_bags = bags.bag_indices[self._labelled_rows]

        # An instance label makes its class PRESENT, overriding the state of the group.
        states = supervision.states.astype(np.int8)
        labels = self._instance_labels[self._labelled_rows]
        states[self._groups[self._labelled_bags[labels >= 0]], labels[labels >= 0]] = PRESENT
        self._states = states[self._groups]

        # The mean of each non-empty group is assigned to the group's first bag.
        first_bags = np.flatnonzero(np.diff(self._groups, prepend=-1))
        group_offsets = bags.offsets[np.append(first_bags, len(bags))]
        self._first_bags = first_bags[np.diff(group_offsets) > 0]
        group_tables = np.split(bags.features, np.unique(group_offsets))[1:-1]
        means = np.array([table.mean(axis=0, dtype=float) for table in group_tables], np.float32)
        self._group_means = encode_features(means.reshape(-1, bags.features.shape[1]))

    def get_initial_supports(self) -> Supports:
        """Return the mean of each group as its support for every class with a known state."""
        rows = np.full(self._states.shape, NO_ROW)
        rows[self._first_bags] = np.arange(len(self._group_means))[:, None]
        rows[(self._states != PRESENT) & (self._states != ABSENT)] = NO_ROW
        return Supports(self._group_means, rows, self._states == PRESENT)

    def select_supports(self, predict_batch: BatchPredictor) -> Supports:
        """Apply the paper's max model: the highest-scoring instance is the support."""
        support_rows = np.full(self._states.shape, NO_ROW, np.int64)
        max_scores = np.full(self._states.shape, -1, np.float32)
        present_mask = np.empty(self._states.shape, bool)
        for batch, rows, instances in self._batches:
            scores, present_mask[batch] = predict_batch(instances, self._states[batch])
            _find_best_instances(
                scores,
                instances.offsets,
                self._instance_labels[rows],
                self._excluded_labels[rows],
                rows.start,
                support_rows[batch],
                max_scores[batch],
            )
        _filter_supports(self._states, self._groups, max_scores, support_rows)
        return Supports(self._table, support_rows, present_mask)

    def build_dataset(
        self, supports: Supports, label: int, context_labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows x ⊕ Y and the targets for `label`: supports, then labelled instances."""
        support_bags = np.flatnonzero(supports.rows[:, label] != NO_ROW)
        known_mask = (self._instance_labels[self._labelled_rows] != UNSET) | (
            self._excluded_labels[self._labelled_rows] == label
        )
        known_rows = self._labelled_rows[known_mask]
        row_bags = np.append(support_bags, self._labelled_bags[known_mask])
        n_supports, n_features = len(support_bags), self._table.shape[1]
        rows = np.empty((len(row_bags), n_features + len(context_labels)), self._table.dtype)
        rows[:n_supports, :n_features] = supports.table[supports.rows[support_bags, label]]
        rows[n_supports:, :n_features] = self._table[known_rows]
        rows[:, n_features:] = supports.present_mask[row_bags][:, context_labels]
        targets = np.append(
            self._states[support_bags, label] == PRESENT, self._instance_labels[known_rows] == label
        )
        return rows, targets


@kernel
def _find_best_instances(
    scores: np.ndarray,
    offsets: np.ndarray,
    instance_labels: np.ndarray,
    excluded_labels: np.ndarray,
    row_offset: int,
    support_rows: np.ndarray,
    max_scores: np.ndarray,
) -> None:
    """Fill `support_rows` and `max_scores` with each bag's best candidate for each class."""
    for label in range(len(scores)):
        for bag in range(len(support_rows)):
            for row in range(offsets[bag], offsets[bag + 1]):
                is_candidate = (
                    instance_labels[row] == UNSET or instance_labels[row] == label
                ) and excluded_labels[row] != label
                if is_candidate and scores[label, row] > max_scores[bag, label]:
                    max_scores[bag, label] = scores[label, row]
                    support_rows[bag, label] = row_offset + row


@kernel
def _filter_supports(
    states: np.ndarray, groups: np.ndarray, max_scores: np.ndarray, support_rows: np.ndarray
) -> None:
    """Clear the supports of NOT_KNOWN labels, and all but a group's best for PRESENT labels."""
    best_bags = np.zeros(states.shape[1], np.int64)
    for bag in range(len(states)):
        for label in range(states.shape[1]):
            best_bag = best_bags[label]
            if best_bag == bag or groups[best_bag] != groups[bag]:
                best_bags[label] = bag
            elif states[bag, label] == PRESENT:
                if max_scores[bag, label] > max_scores[best_bag, label]:
                    best_bags[label], support_rows[best_bag, label] = bag, NO_ROW
                else:
                    support_rows[bag, label] = NO_ROW
            if states[bag, label] != PRESENT and states[bag, label] != ABSENT:
                support_rows[bag, label] = NO_ROW
