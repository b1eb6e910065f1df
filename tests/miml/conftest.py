import numpy as np
import pytest


@pytest.fixture(scope="session")
def make_gaussian_bags():
    """Return a factory of (bags, label sets, instance labels) with one Gaussian per class."""

    def generate_bags(n_bags=60, n_classes=4, seed=0, noise_std=0.15):
        rng = np.random.default_rng(seed)
        labels = [
            rng.choice(rng.integers(n_classes, size=2), rng.integers(1, 7)) for _ in range(n_bags)
        ]
        centres = np.eye(n_classes)
        bags = [rng.normal(centres[bag], noise_std) for bag in labels]
        return bags, [set(bag.tolist()) for bag in labels], labels

    return generate_bags
