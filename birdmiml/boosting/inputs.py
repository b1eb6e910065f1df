"""Sources of features for the inputs of a graph."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from birdmiml.miml.bags import Bags


class Inputs(Protocol):
    """A batch of inputs whose features are requested by group."""

    def __len__(self) -> int: ...

    def get_features(self, group: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a float32 table, and the indices of its rows with `group` for inputs `rows`."""


class DenseInputs:
    """A precomputed (inputs, features) table."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = np.require(features, np.float32, ["C", "W"])

    def __len__(self) -> int:
        return len(self.features)

    def get_features(self, group: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.features, rows


class OnDemand(DenseInputs):
    """Feature groups that are computed lazily, at most once per input.

    Args:
        n_inputs: The number of inputs.
        groups: The column indices of each group.
        compute: `compute(group, rows)` returns that group's (rows, columns) features.

    Attributes:
        computed: A (groups, inputs) mask of the features computed so far.
    """

    def __init__(
        self,
        n_inputs: int,
        groups: Sequence[Sequence[int]],
        compute: Callable[[int, np.ndarray], np.ndarray],
    ) -> None:
        super().__init__(np.full((n_inputs, max(map(max, groups)) + 1), np.nan, np.float32))
        self.groups, self.compute = groups, compute
        self.computed = np.zeros((len(groups), n_inputs), bool)

    def get_features(self, group: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(missing := rows[~self.computed[group, rows]]):
            self.features[np.ix_(missing, self.groups[group])] = self.compute(group, missing)
            self.computed[group, missing] = True
        return self.features, rows


class BagInputs(DenseInputs):
    """One input per bag. Feature group `i` is the bag's instance `i`."""

    def __init__(self, bags: Bags) -> None:
        super().__init__(bags.features)
        self.bag_starts = bags.offsets[:-1]

    def __len__(self) -> int:
        return len(self.bag_starts)

    def get_features(self, group: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.features, self.bag_starts[rows] + group
