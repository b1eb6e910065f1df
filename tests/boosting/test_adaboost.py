import numpy as np
import pytest

from birdmiml.boosting import BinnedDataset, boost_stumps
from birdmiml.boosting.adaboost import Booster
from birdmiml.boosting.stumps import scores_to_probabilities


@pytest.fixture(params=[1, 3])
def dataset(request):
    rng = np.random.default_rng(0)
    features = rng.integers(12, size=(300, 4)).astype(np.float32)
    return BinnedDataset.from_arrays(
        features, features[:, : request.param] + rng.normal(0, 3, (300, 1)) > 7
    )


def test_first_stump_matches_exhaustive_search(dataset):
    weights = Booster(dataset).weights.astype(float)

    def compute_loss(column, threshold):
        above_mask = dataset.features[:, column] > threshold
        sums = np.array([weights[side].sum(axis=0) for side in (above_mask, ~above_mask)]) + 0.25
        return np.sqrt(np.multiply(*np.hsplit(sums, 2))).sum()

    expected = min(
        ((column, value + 0.5) for column in range(4) for value in range(11)),
        key=lambda cut: compute_loss(*cut),
    )
    stump = boost_stumps(dataset, 1)
    assert (stump.columns[0], stump.thresholds[0]) == expected


def test_each_round_lowers_loss(dataset):
    pool = boost_stumps(dataset, 15)
    losses = [
        dataset.compute_losses(pool[:n_stumps].scores(dataset.features)).sum()
        for n_stumps in range(16)
    ]
    assert np.all(np.diff(losses) < 0)


def test_boost_stumps_continues_from_initial_scores(dataset):
    initial_stumps = boost_stumps(dataset, 5)
    scores = initial_stumps.scores(dataset.features)
    added_scores = boost_stumps(dataset, 5, scores=scores).scores(dataset.features)
    assert (
        dataset.compute_losses(scores + added_scores).sum() < dataset.compute_losses(scores).sum()
    )


def test_removal_losses_match_recomputation(dataset):
    booster = Booster(dataset)
    pool = booster.run_rounds(np.tile(booster.all_columns, (6, 1)))
    reduced_scores = (
        pool[np.arange(6) != removed_index].scores(dataset.features) for removed_index in range(6)
    )
    expected = [dataset.compute_losses(booster.bias + scores).sum() for scores in reduced_scores]
    assert booster.compute_removal_losses(pool) == pytest.approx(expected, rel=1e-4)


def test_boost_stumps_reproduces_probability_targets():
    features = np.float32([[0], [1]]).repeat(500, axis=0)
    pool = boost_stumps(BinnedDataset.from_arrays(features, 0.1 + 0.6 * features), 3)
    assert scores_to_probabilities(pool.scores(features[[0, -1]])).ravel() == pytest.approx(
        [0.1, 0.7], abs=0.01
    )
