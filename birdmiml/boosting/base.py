"""The scikit-learn classifier interface shared by every architecture."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from birdmiml.boosting.adaboost import BinnedDataset
from birdmiml.boosting.engine import Graph, Node, Walk
from birdmiml.boosting.inputs import OnDemand
from birdmiml.boosting.stumps import Stumps, scores_to_classes


@dataclass_transform(eq_default=False)
class GraphClassifier(ClassifierMixin, BaseEstimator):
    """Base class of classifiers whose fitted model is a `Graph`.

    A subclass declares its parameters as dataclass fields and implements `_fit_graph`. An `int`
    parameter must be at least 1, and a `float` parameter must be in (0, 1].

    Attributes:
        classes_: The labels seen in training, sorted.
        graph_: The fitted graph.
    """

    is_binary: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        dataclass(cls, repr=False, eq=False)
        super().__init_subclass__(**options)

    def _fit_graph(self, dataset: BinnedDataset) -> Graph:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier to (inputs, features) `X` and (inputs,) labels `y`.

        Raises:
            TypeError: A parameter of the classifier has the wrong type.
            ValueError: A parameter is out of range, or `y` has an unsupported number of classes.
        """
        self._check_parameters()
        self.graph_ = self._fit_graph(self._build_dataset(X, y))
        return self

    def walk(self, X: ArrayLike | OnDemand) -> Walk:
        """Return each input's scores and its number of stump evaluations."""
        check_is_fitted(self)
        return self.graph_.walk(X if isinstance(X, OnDemand) else self._check_features(X))

    def decision_function(self, X: ArrayLike | OnDemand) -> np.ndarray:
        """Return (inputs, classes) scores, or for two classes the (inputs,) score of the second."""
        scores = self.walk(X).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike | OnDemand) -> np.ndarray:
        """Return the label of each input."""
        class_indices = scores_to_classes(self.walk(X).scores)
        return self.classes_[class_indices]

    def _check_features(self, X: ArrayLike) -> np.ndarray:
        return validate_data(self, X, reset=False, dtype=np.float32, order="C")

    def _build_dataset(self, X: ArrayLike, y: ArrayLike) -> BinnedDataset:
        """Validate and bin the training data, and set `classes_`."""
        features, labels = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        n_classes = len(self.classes_)
        # scikit-learn's estimator checks match the first words of both messages.
        if n_classes == 1:
            raise ValueError(f"y has one class ({self.classes_[0]}); at least two are required")
        if self.is_binary and n_classes > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {n_classes} classes; "
                "fit one class against the rest."
            )
        scored_classes = self.classes_[1:] if n_classes == 2 else self.classes_
        targets = labels[:, None] == scored_classes
        return BinnedDataset.from_arrays(np.require(features, requirements="W"), targets)

    def _check_parameters(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is int:
                check_scalar(value, name, Integral, min_val=1)
            elif field.type is float:
                check_scalar(value, name, Real, min_val=0, max_val=1, include_boundaries="right")
                if math.isnan(value):  # check_scalar accepts NaN.
                    raise ValueError(f"{name} == nan, must be > 0 and <= 1.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self.is_binary
        return tags


def build_leaf(targets: np.ndarray) -> Node:
    """Return a node without successors that scores `2 * fraction - 1` for each target column."""
    return Node(Stumps.constant((2 * targets.sum(axis=0) - len(targets)) / max(len(targets), 1)))
