import numpy as np
import pytest

from birdmiml.boosting.adaboost import BinnedDataset
from birdmiml.explanation.keys import round_edges
from birdmiml.explanation.measures import MEASURES


@pytest.fixture
def measures():
    return np.random.default_rng(0).uniform(0, 1000, (3000, len(MEASURES))).astype(np.float32)


@pytest.fixture
def make_dataset(measures):
    """A function from a target mask to a dataset of `measures`."""
    return lambda mask: round_edges(BinnedDataset.from_arrays(measures, mask[:, None]))
