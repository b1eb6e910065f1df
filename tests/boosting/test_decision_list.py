import numpy as np

from birdmiml import boosting
from tests.support.classification_data import X_TEST, Y_TEST, X, Y, get_visit_mask


def test_decision_list_walk_ends_at_first_matching_rule():
    model = boosting.DecisionList(n_rules=40).fit(X, Y)
    visit_mask = get_visit_mask(model)
    leaf_mask = np.array([node.controller is None for node in model.graph_.nodes])
    assert leaf_mask.sum() == 41 and np.all(visit_mask[leaf_mask].sum(axis=0) == 1)
    assert all(leaf_mask[np.flatnonzero(path)[-1]] for path in visit_mask.T)
    assert model.score(X_TEST, Y_TEST) > 0.7
