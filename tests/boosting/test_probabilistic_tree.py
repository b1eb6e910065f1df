import numpy as np

from birdmiml import boosting
from tests.support.classification_data import X_TEST, X, Y, get_visit_mask


def test_probabilistic_tree_visits_both_children_only_if_uncertain():
    tree = boosting.ProbabilisticTree(max_depth=1, doubt=0.2).fit(X, Y == 0)
    root, low, high = (node.stumps for node in tree.graph_.nodes)
    probabilities = 1 / (1 + np.exp(-2 * root.scores(X_TEST)[:, 0]))
    uncertain_mask = abs(probabilities - 0.5) <= 0.2
    assert uncertain_mask.any()
    assert np.array_equal(get_visit_mask(tree)[1:].all(axis=0), uncertain_mask)
    positive_weights = np.where(uncertain_mask, probabilities, probabilities > 0.5)
    expected = (1 - positive_weights) * low.bias + positive_weights * high.bias
    np.testing.assert_allclose(tree.decision_function(X_TEST), expected, atol=1e-5)
