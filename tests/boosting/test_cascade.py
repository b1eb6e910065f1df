import numpy as np

from birdmiml import boosting
from tests.support.classification_data import X_TEST, X, Y


def test_cascade_stops_evaluating_after_rejection():
    cascade = boosting.Cascade((2, 8, 30), recall=0.9).fit(X, Y == 0)
    accepted_mask, expected_evaluations = np.ones(len(X_TEST), bool), np.zeros(len(X_TEST))
    for stage in cascade.graph_.nodes[:-1]:
        expected_evaluations += accepted_mask * len(stage.stumps)
        accepted_mask &= stage.stumps.scores(X_TEST)[:, 0] > stage.controller.threshold
    assert set(expected_evaluations) == {2, 10, 40}
    assert np.array_equal(cascade.walk(X_TEST).evaluations, expected_evaluations)
    assert np.array_equal(cascade.predict(X_TEST), accepted_mask)


def test_cascade_filter_meets_recall_on_training_set():
    cascade = boosting.Cascade((5, 20), recall=0.98, is_filter=True).fit(X, Y == 0)
    assert cascade.predict(X[Y == 0]).mean() >= 0.98**2
    assert cascade.predict(X[Y != 0]).mean() < 0.5
