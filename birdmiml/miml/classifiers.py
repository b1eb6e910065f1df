"""An adapter that makes any scikit-learn classifier the base learner of a chain."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier

from birdmiml.miml.links import Instances


@dataclass(frozen=True)
class ClassifierLinks:
    """For each position of a chain, a fitted classifier and its number of input columns."""

    classifiers: tuple[tuple[BaseEstimator, int], ...]

    def scores(self, position: int, instances: Instances) -> np.ndarray:
        classifier, n_columns = self.classifiers[position]
        rows = instances.rows(n_columns)
        if len(rows) == 0 or len(classifier.classes_) == 1:
            scores = np.full(len(rows), classifier.classes_[0])
        elif hasattr(classifier, "predict_proba"):
            scores = classifier.predict_proba(rows)[:, 1]
        elif hasattr(classifier, "decision_function"):
            scores = expit(classifier.decision_function(rows))
        else:
            scores = classifier.predict(rows)
        return scores.astype(np.float32)


@dataclass(frozen=True)
class ClassifierLearner:
    """A base learner that fits one clone of `estimator` per link."""

    estimator: BaseEstimator
    binned = False

    def __post_init__(self) -> None:
        if not (isinstance(self.estimator, BaseEstimator) and is_classifier(self.estimator)):
            raise ValueError(f"estimator must be a scikit-learn classifier, got {self.estimator!r}")

    def fit(
        self, datasets: Iterable[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator
    ) -> ClassifierLinks:
        return ClassifierLinks(
            tuple((self._fit_link(rows, targets, rng), rows.shape[1]) for rows, targets in datasets)
        )

    def _fit_link(
        self, rows: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> BaseEstimator:
        if len(np.unique(targets)) < 2:  # Most classifiers raise an error on a single class.
            return DummyClassifier().fit([[0]], [targets.any()])
        classifier = clone(self.estimator)
        seed_names = [name for name in classifier.get_params() if name.endswith("random_state")]
        classifier.set_params(**{name: int(rng.integers(2**31)) for name in seed_names})
        return classifier.fit(rows, targets)
