"""The scikit-learn estimator interface and input validation shared by the MIML learners."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from birdmiml.miml.bags import ABSENT, NOT_KNOWN, PRESENT, UNSET, Bags, Predictor, Supervision

LabelSets = Sequence[Collection[Hashable]]


class InstanceAnnotator(BaseEstimator, ABC):
    """Base class of estimators that learn instance labels from the label sets of bags.

    Attributes:
        classes_: The labels seen in training, sorted.
        n_features_in_: The number of features.
        predictor_: The fitted model.
    """

    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _fit_predictor(self, bags: Bags, supervision: Supervision, seed: int) -> Predictor:
        """Validate the estimator's parameters and fit a model to validated input."""

    def fit(
        self,
        bags: Sequence[ArrayLike],
        label_sets: LabelSets,
        *,
        groups: Sequence[Hashable] | None = None,
        not_known: LabelSets | None = None,
        instance_labels: Sequence[Sequence[Hashable | None] | None] | None = None,
        times: Sequence[ArrayLike] | None = None,
    ) -> Self:
        """Fit the estimator. Every argument has one entry per bag.

        Args:
            bags: (instances, features) tables, which may be empty.
            label_sets: The labels present in each bag, possibly none.
            groups: Bags with equal entries share one label set. Each of its labels is present in
                at least one bag of the group.
            not_known: Labels outside the label set that may nevertheless be present.
            instance_labels: A label or None for each instance, or None for the whole bag.
            times: The position of each instance in its bag, in seconds.

        Returns:
            The fitted estimator.

        Raises:
            TypeError: A parameter of the estimator has the wrong type.
            ValueError: A parameter is out of range, or the input is empty, non-finite or
                inconsistent in shape.
        """
        tables = _check_tables(bags)
        n_bags = len(tables)
        if not any(map(len, tables)):
            raise ValueError(f"bags must contain at least one instance, got {n_bags} empty bags")
        present_sets = _check_label_sets("label_sets", label_sets, n_bags)
        unknown_sets: list[set] = [set()] * n_bags
        if not_known is not None:
            unknown_sets = _check_label_sets("not_known", not_known, n_bags)
        entries = _check_per_instance("instance_labels", instance_labels, tables) or [None] * n_bags
        labels_by_bag = [
            [None] * len(table) if labels is None else labels
            for table, labels in zip(tables, entries, strict=True)
        ]
        classes = _sort_classes(set().union(*present_sets, *labels_by_bag) - {None})

        bag_groups = _encode_groups(groups, n_bags)
        bag_states = _encode_states(classes, present_sets, unknown_sets)
        group_states = _check_group_states(bag_states, bag_groups)
        # Supervision requires the bags of a group to be consecutive.
        bag_order = np.argsort(bag_groups, kind="stable")

        class_indices = {label: index for index, label in enumerate(classes)}
        encoded_labels = np.array(
            [class_indices.get(label, UNSET) for bag in bag_order for label in labels_by_bag[bag]]
        )
        excluded_labels = np.full(len(encoded_labels), UNSET)
        supervision = Supervision(
            group_states, bag_groups[bag_order], encoded_labels, excluded_labels
        )
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        stacked_bags = _stack_bags(tables, times, bag_order)
        self.predictor_ = self._fit_predictor(stacked_bags, supervision, seed)
        self.classes_, self.n_features_in_ = classes, tables[0].shape[1]
        return self

    def predict_proba(
        self,
        bags: Sequence[ArrayLike],
        label_sets: LabelSets | None = None,
        *,
        times: Sequence[ArrayLike] | None = None,
    ) -> list[np.ndarray]:
        """Predict the class probabilities of every instance.

        Args:
            bags: (instances, features) tables, which may be empty.
            label_sets: If given, labels outside a bag's set have probability 0.
            times: The position of each instance in its bag, in seconds.

        Returns:
            One (instances, classes) array per bag, with columns in the order of `classes_`. A row
            sums to 1, or to 0 if the bag's label set has no label of `classes_`.
        """
        probabilities = []
        for scores, candidate_mask in self._score_bags(bags, label_sets, times):
            scores = scores.astype(np.float64) * candidate_mask
            scores[~scores.any(axis=1)] = candidate_mask
            row_sums = scores.sum(axis=1, keepdims=True)
            probabilities.append(scores / np.where(row_sums > 0, row_sums, 1))
        return probabilities

    def predict(
        self,
        bags: Sequence[ArrayLike],
        label_sets: LabelSets | None = None,
        *,
        times: Sequence[ArrayLike] | None = None,
    ) -> list[np.ndarray]:
        """Predict the label of every instance: inductively, or transductively given `label_sets`.

        The arguments are those of `predict_proba`.

        Returns:
            One array of labels per bag. An instance without a candidate label gets None.
        """
        return [
            self.classes_[probabilities.argmax(axis=1)]
            if probabilities.any(axis=1).all()
            else np.full(len(probabilities), None)
            for probabilities in self.predict_proba(bags, label_sets, times=times)
        ]

    def predict_label_sets(
        self, bags: Sequence[ArrayLike], *, times: Sequence[ArrayLike] | None = None
    ) -> list[set[Hashable]]:
        """Return, for each bag, the labels for which some instance scores above 0.5."""
        return [
            set(self.classes_[scores.max(axis=0, initial=0) > 0.5].tolist())
            for scores, _ in self._score_bags(bags, None, times)
        ]

    def _check_positive_integers(self, *parameter_names: str) -> None:
        for name in parameter_names:
            check_scalar(getattr(self, name), name, Integral, min_val=1)

    def _score_bags(
        self,
        bags: Sequence[ArrayLike],
        label_sets: LabelSets | None,
        times: Sequence[ArrayLike] | None,
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """Return each bag's (instances, classes) scores and its mask of candidate classes."""
        check_is_fitted(self)
        tables = _check_tables(bags, self.n_features_in_)
        states, candidate_masks = None, np.ones((len(tables), len(self.classes_)), bool)
        if label_sets is not None:
            present_sets = _check_label_sets("label_sets", label_sets, len(tables))
            states = _encode_states(self.classes_, present_sets)
            candidate_masks = states == PRESENT
        if not tables:
            return []
        stacked_bags = _stack_bags(tables, times, np.arange(len(tables)))
        scores = self.predictor_.predict_probabilities(stacked_bags, states)
        return zip(stacked_bags.split_by_bag(scores), candidate_masks, strict=True)


def _check_tables(bags: Sequence[ArrayLike], n_features: int | None = None) -> list[np.ndarray]:
    """Convert `bags` to finite float32 tables that all have the same number of columns."""
    with np.errstate(over="ignore"):
        tables = [np.asarray(bag, np.float32) for bag in bags]
    for index, table in enumerate(tables):
        if table.shape[:1] == (0,):
            continue
        if table.ndim != 2 or table.size == 0:
            raise ValueError(
                f"bags[{index}] must have shape (instances, features), got {table.shape}"
            )
        n_features = n_features or table.shape[1]
        if table.shape[1] != n_features:
            raise ValueError(f"bags[{index}] has {table.shape[1]} features, expected {n_features}")
        if not np.isfinite(table).all():
            raise ValueError(
                f"bags[{index}] contains NaN, infinity or a value too large for float32"
            )
    return [table.reshape(len(table), n_features or 0) for table in tables]


def _check_per_bag(name: str, values: Iterable, n_bags: int) -> list:
    """Return `values` as a list, which must have one entry per bag."""
    if len(entries := list(values)) != n_bags:
        raise ValueError(f"{name} must have an entry for each of {n_bags} bags, got {len(entries)}")
    return entries


def _check_per_instance(
    name: str, values: Iterable | None, tables: list[np.ndarray]
) -> list | None:
    """Return `values` as a list, whose entries must be None or have one item per instance."""
    if values is None:
        return None
    entries = _check_per_bag(name, values, len(tables))
    for index, (entry, table) in enumerate(zip(entries, tables, strict=True)):
        if entry is not None and len(entry) != len(table):
            raise ValueError(f"{name}[{index}] has {len(entry)} entries for {len(table)} instances")
    return entries


def _check_label_sets(name: str, label_sets: LabelSets, n_bags: int) -> list[set[Hashable]]:
    entries = _check_per_bag(name, label_sets, n_bags)
    for index, labels in enumerate(entries):
        if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
            raise ValueError(f"{name}[{index}] must be a set of labels, got {labels!r}")
    return [set(labels) for labels in entries]


def _check_group_states(bag_states: np.ndarray, bag_groups: np.ndarray) -> np.ndarray:
    """Return the (groups, classes) states, on which the bags of each group must agree."""
    first_bags = np.unique(bag_groups, return_index=True)[1]
    group_states = bag_states[first_bags]
    mismatches = np.flatnonzero((group_states[bag_groups] != bag_states).any(axis=1))
    if mismatches.size:
        raise ValueError(
            f"groups puts bags {first_bags[bag_groups[mismatches[0]]]} and {mismatches[0]} in one "
            "group, but their entries in label_sets or not_known differ"
        )
    return group_states


def _sort_classes(labels: set) -> np.ndarray:
    if not labels:
        raise ValueError("label_sets must contain at least one label, got only empty sets")
    try:
        classes = sorted(labels)
    except TypeError as error:
        raise ValueError(f"labels must be of one sortable type: {error}") from None
    return np.array(classes) if np.isscalar(classes[0]) else np.fromiter(classes, object)


def _encode_groups(groups: Sequence[Hashable] | None, n_bags: int) -> np.ndarray:
    """Return the group index of each bag, numbering the groups in order of first appearance."""
    keys = range(n_bags) if groups is None else _check_per_bag("groups", groups, n_bags)
    indices: dict[Hashable, int] = {}
    return np.array([indices.setdefault(key, len(indices)) for key in keys])


def _encode_states(
    classes: np.ndarray, present_sets: list[set], unknown_sets: Sequence[set] = ()
) -> np.ndarray:
    """Return int8 (bags, classes) states. Labels outside `classes` are ignored."""
    class_indices = {label: index for index, label in enumerate(classes.tolist())}
    states = np.full((len(present_sets), len(classes)), ABSENT, np.int8)
    for state, label_sets in (NOT_KNOWN, unknown_sets), (PRESENT, present_sets):
        for row, labels in zip(states, label_sets, strict=False):
            row[[class_indices[label] for label in labels if label in class_indices]] = state
    return states


def _stack_bags(
    tables: list[np.ndarray], times: Sequence[ArrayLike] | None, bag_order: np.ndarray
) -> Bags:
    times_by_bag = _check_per_instance("times", times, tables)
    bags = Bags.from_arrays(
        [tables[bag] for bag in bag_order],
        times_by_bag and [times_by_bag[bag] for bag in bag_order],
    )
    if bags.times is not None and not np.isfinite(bags.times).all():
        raise ValueError("times must be finite, got NaN or infinity")
    return bags
