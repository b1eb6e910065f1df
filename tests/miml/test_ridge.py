import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from birdmiml.miml.ridge import PENALTY, CrossValidatedRidge, fit_ridge


def test_ridge_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    points, targets = rng.normal(0, 0.5, (2, 90, 6)).astype(np.float32)
    rows, folds = np.arange(90), np.arange(90) % 3
    reference = KernelRidge(alpha=PENALTY, kernel="rbf", gamma=1)
    expected = reference.fit(points, targets).predict(points)
    assert fit_ridge(points, targets, rows).score_points(points)[0] == pytest.approx(
        expected, abs=1e-3
    )
    held_out_scores, _ = CrossValidatedRidge(points, rows, rows >= 0, folds, 1).fit_targets(targets)
    expected = reference.fit(points[folds > 0], targets[folds > 0]).predict(points[folds == 0])
    assert held_out_scores[folds == 0] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("landmark_count", [600, 599])
def test_weighted_ridge_matches_scikit_learn(landmark_count):
    rng = np.random.default_rng(0)
    points, targets = rng.normal(0, 0.7, (2, 600, 8)).astype(np.float32)
    weights = rng.uniform(0.1, 2, 600).astype(np.float32)
    reference = KernelRidge(alpha=0.5, kernel="rbf", gamma=1).fit(points, targets, weights)
    rows = np.arange(landmark_count)
    solver = CrossValidatedRidge(points, rows, weights, np.arange(600) % 3, n_jobs=1, penalty=0.5)
    ridge = solver.fit_all_folds(targets)
    assert abs(ridge.score_points(points)[0] - reference.predict(points)).mean() < 0.01
    expected = (
        KernelRidge(alpha=PENALTY, kernel="rbf", gamma=1).fit(points, targets).predict(points)
    )
    assert abs(fit_ridge(points, targets, rows).score_points(points)[0] - expected).mean() < 0.01
