import numpy as np

from birdmiml import boosting
from birdmiml.boosting import TERMINAL
from tests.support.classification_data import X_TEST, X, Y


def test_alternating_tree_learns_xor_unlike_additive_stumps():
    xor_labels = (X[:, 0] > np.median(X[:, 0])) ^ (X[:, 1] > np.median(X[:, 1]))
    tree = boosting.AlternatingTree(20).fit(X[:, :2], xor_labels)
    assert tree.score(X[:, :2], xor_labels) > 0.97
    assert boosting.AdaBoostMH(20).fit(X[:, :2], xor_labels).score(X[:, :2], xor_labels) < 0.8


def test_alternating_tree_scores_match_recursive_evaluation():
    tree = boosting.AlternatingTree(30).fit(X, Y)
    nodes = tree.graph_.nodes

    def score_recursively(index, row):
        if index == TERMINAL:
            return 0
        stumps, children = nodes[index].stumps, nodes[index].controller.successors
        sides = row[stumps.columns] > stumps.thresholds
        child_scores = sum(
            score_recursively(children[2 * cut + side], row) for cut, side in enumerate(sides)
        )
        return stumps.scores(row[None])[0] + child_scores

    expected = [score_recursively(0, row) for row in X_TEST[:50]]
    assert len(nodes) > 3
    np.testing.assert_allclose(tree.decision_function(X_TEST[:50]), expected, atol=1e-4)
