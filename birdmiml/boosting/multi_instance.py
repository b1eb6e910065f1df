"""Multi-instance boosting: a bag is positive if any of its instances is."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from birdmiml.boosting.adaboost import boost_stumps
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.controllers import BySign, UntilFound
from birdmiml.boosting.engine import TERMINAL, Graph, Node, Walk
from birdmiml.boosting.inputs import BagInputs
from birdmiml.boosting.stumps import Stumps
from birdmiml.miml.bags import Bags


class MultiInstanceBoost(GraphClassifier):
    """Boosts on the bag means, then repeatedly on each bag's highest-scoring instance.

    `X` is a list of non-empty (instances, features) arrays. The score of a bag is 1 if any of its
    instances has a positive score, and otherwise 0.

    Args:
        n_stumps: The number of stumps.
        n_updates: The number of fits, including the first one on the means.
        learning_rate: The factor applied to each stump's scores.

    Attributes:
        stumps_: The instance-level classifier.
    """

    is_binary = True
    n_stumps: int = 40
    n_updates: int = 6
    learning_rate: float = 0.5

    def fit(self, X: Sequence[ArrayLike], y: ArrayLike) -> Self:  # type: ignore[override]
        """Fit the classifier to the bags `X` and their binary labels `y`."""
        self._check_parameters()
        check_consistent_length(X, y)
        tables = [np.asarray(bag, np.float32) for bag in X]
        for index, table in enumerate(tables):
            if len(table) == 0:
                raise ValueError(f"X[{index}] must contain at least one instance, got 0")
        supports = [table.mean(axis=0) for table in tables]
        for _ in range(self.n_updates):
            dataset = self._build_dataset(np.array(supports), y)
            self.stumps_ = boost_stumps(dataset, self.n_stumps, learning_rate=self.learning_rate)
            supports = [table[self.stumps_.scores(table).argmax()] for table in tables]
        return self

    def walk(self, X: Sequence[ArrayLike]) -> Walk:  # type: ignore[override]
        """Score each bag's instances in order, stopping at the first positive one."""
        check_is_fitted(self, "stumps_")
        bags = Bags.from_arrays([self._check_features(bag) for bag in X])
        bag_sizes = bags.sizes
        # Node `i` scores instance `i`, and the positive leaf follows the last of those nodes.
        leaf_index = int(bag_sizes.max())
        controllers: list[UntilFound | BySign] = [
            UntilFound((leaf_index, index), bag_sizes > index) for index in range(1, leaf_index)
        ]
        controllers.append(BySign((TERMINAL, leaf_index)))
        nodes = (
            Node(self.stumps_, controller, group=index, silent=True)
            for index, controller in enumerate(controllers)
        )
        return Graph((*nodes, Node(Stumps.constant([1])))).walk(BagInputs(bags))
