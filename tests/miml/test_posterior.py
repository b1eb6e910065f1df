import itertools

import numpy as np
import pytest

from birdmiml.miml.posterior import compute_posteriors, compute_softmax, fit_component_weights


def test_posteriors_approximate_exhaustive_enumeration():
    probabilities = np.array(
        [[0.8, 0.15, 0.05], [0.6, 0.3, 0.1], [0.7, 0.05, 0.25], [0.9, 0.05, 0.05]]
    )
    expected = np.zeros_like(probabilities)
    for labels in itertools.product(range(3), repeat=4):
        expected[range(4), labels] += probabilities[range(4), labels].prod() * (
            len(set(labels)) == 3
        )
    actual = compute_posteriors(probabilities, np.ones((1, 3), bool), np.zeros(4, int))
    assert actual == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=0.08)


def test_fit_component_weights_recovers_true_weights():
    components = np.random.default_rng(0).standard_normal((2000, 5, 2), np.float32)
    weights = fit_component_weights(
        components, compute_softmax(components @ np.float32([2, -1])), prior=np.array([9, 0])
    )
    assert weights == pytest.approx([2, -1], abs=0.05)
