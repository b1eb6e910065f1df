import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from birdmiml import boosting
from tests.support.classification_data import X, Y


@pytest.mark.parametrize(
    "model",
    [
        boosting.AdaBoostMH(20, prune=True),
        boosting.AlternatingControl(20, n_nodes=3, max_rounds=1),
        boosting.AlternatingTree(12),
        boosting.AttentionalBoost(n_nodes=3, stumps_per_node=5),
        boosting.Cascade((3, 10)),
        boosting.DecisionDAG(),
        boosting.DecisionList(10),
        boosting.MartingaleBoost(4),
        boosting.PeerBoost(2, 3),
        boosting.ProbabilisticTree(2),
        boosting.SparseBoost(20, budget=10, n_nodes=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_classifier_passes_scikit_learn_estimator_checks(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(
    ("parameters", "error_type"),
    [
        ({"budget": 0}, ValueError),
        ({"n_nodes": 2.5}, TypeError),
        ({"learning_rate": -1}, ValueError),
        ({"learning_rate": 0}, ValueError),
        ({"learning_rate": 1.5}, ValueError),
        ({"learning_rate": np.nan}, ValueError),
        ({"learning_rate": "0.5"}, TypeError),
    ],
)
def test_fit_rejects_invalid_parameter(parameters, error_type):
    with pytest.raises(error_type, match=next(iter(parameters))):
        boosting.SparseBoost(**parameters).fit(X, Y)
