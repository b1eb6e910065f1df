import numpy as np

from birdmiml import boosting
from birdmiml.boosting import OnDemand
from tests.support.classification_data import X_TEST, X, Y, get_visit_mask

GROUPS = [[0, 1], [2, 3], [4, 5], [6, 7]]


def test_attentional_boost_computes_only_visited_groups():
    model = boosting.AttentionalBoost(GROUPS, n_nodes=5, stumps_per_node=8, price=2e-3).fit(X, Y)
    inputs = OnDemand(len(X_TEST), GROUPS, lambda group, rows: X_TEST[rows][:, GROUPS[group]])
    assert np.array_equal(model.predict(inputs), model.predict(X_TEST))
    expected_mask = np.zeros_like(inputs.computed)
    for node, visit_mask in zip(model.graph_.nodes, get_visit_mask(model), strict=True):
        assert set(node.stumps.columns) <= set(GROUPS[node.group])
        expected_mask[node.group] |= visit_mask
    assert np.array_equal(inputs.computed, expected_mask)
    assert expected_mask.mean() < 0.8
