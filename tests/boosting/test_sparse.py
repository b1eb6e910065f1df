import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from birdmiml import boosting
from birdmiml.boosting import BinnedDataset
from birdmiml.boosting.sparse import run_float_boost
from tests.support.classification_data import X_TEST, Y_TEST, X, Y


@pytest.mark.parametrize("budget", [8, 16, 30])
def test_sparse_boost_meets_budget_and_outperforms_truncated_pool(budget):
    model = boosting.SparseBoost(100, budget=budget).fit(X, Y)
    assert 0.6 * budget < model.walk(X).evaluations.mean() <= budget
    full_predictions = model.pool_.scores(X_TEST).argmax(axis=1)
    truncated_predictions = model.pool_[:budget].scores(X_TEST).argmax(axis=1)
    assert np.mean(model.predict(X_TEST) == full_predictions) > np.mean(
        truncated_predictions == full_predictions
    )


def test_sparse_code_contains_evaluated_cuts_and_works_in_pipeline():
    pipeline = make_pipeline(boosting.SparseBoost(60, budget=20), RidgeClassifier()).fit(X, Y)
    code, pool = pipeline[0].transform(X_TEST), pipeline[0].pool_
    assert np.array_equal(np.count_nonzero(code, axis=1), pipeline[0].walk(X_TEST).evaluations)
    assert np.all(code * np.where(X_TEST[:, pool.columns] > pool.thresholds, 1, -1) >= 0)
    assert pipeline.score(X_TEST, Y_TEST) > pipeline[0].score(X_TEST, Y_TEST) - 0.03


def test_float_boost_pruned_pool_has_lower_loss_than_unpruned_pool():
    dataset = BinnedDataset.from_arrays(X, Y[:, None] == np.arange(4))
    pruned = next(
        pool
        for n_rounds in range(1, 80)
        if len(pool := run_float_boost(dataset, n_rounds)) < n_rounds
    )
    unpruned = boosting.boost_stumps(dataset, len(pruned))
    assert (
        dataset.compute_losses(pruned.scores(X)).sum()
        < dataset.compute_losses(unpruned.scores(X)).sum()
    )
