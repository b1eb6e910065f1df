import numpy as np
import pytest
from sklearn.base import clone

from birdmiml import boosting


def test_multi_instance_walk_stops_at_first_positive_instance():
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(rng.integers(2, 7), 3)).astype(np.float32) for _ in range(400)]
    positive_indices = [rng.integers(len(bag)) for bag in bags[:200]]
    for bag, positive_index in zip(bags, positive_indices, strict=False):
        bag[positive_index, 1] += 10
    labels = np.arange(400) < 200
    model = clone(boosting.MultiInstanceBoost(n_stumps=3)).fit(bags, labels)
    assert np.array_equal(model.predict(bags), labels)
    expected_visit_counts = [index + 1 for index in positive_indices]
    expected_visit_counts += [len(bag) for bag in bags[200:]]
    assert (model.walk(bags).evaluations / 3).tolist() == expected_visit_counts


def test_multi_instance_fit_rejects_empty_bag():
    with pytest.raises(ValueError, match=r"X\[1\] must contain at least one instance"):
        boosting.MultiInstanceBoost().fit([np.ones((2, 3)), np.empty((0, 3))], [True, False])
