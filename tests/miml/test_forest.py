import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from birdmiml.miml.forest import FIRST_NODE, ForestLearner, Forests
from birdmiml.miml.links import Instances


def fit_forest(rows, targets, n_trees):
    return ForestLearner(n_trees).fit([(rows, targets)], np.random.default_rng(0))


def score_rows(forests, rows):
    return forests.scores(0, Instances.from_table(rows, np.array([0, len(rows)])))


def predict_tree(tree, row):
    child = FIRST_NODE
    while child >= FIRST_NODE:
        feature, threshold, left, right = tree[child - FIRST_NODE]
        child = left if row[feature] <= threshold else right
    return child


@pytest.mark.parametrize(("n_rows", "n_trees"), [(1, 1), (64, 8), (65, 7), (200, 16)])
def test_bitset_scores_match_tree_traversal(n_rows, n_trees):
    rng = np.random.default_rng(0)
    rows = rng.integers(64, size=(300, 5), dtype=np.uint8)
    forests = fit_forest(rows, rng.random(300) < 0.4, n_trees)
    trees = np.split(forests.nodes, forests.tree_offsets[0, 1:-1])
    expected = [np.mean([predict_tree(tree, row) for tree in trees]) for row in rows[:n_rows]]
    assert score_rows(forests, rows[:n_rows]) == pytest.approx(expected)


def test_forest_probabilities_match_scikit_learn():
    rng = np.random.default_rng(0)
    rows, test_rows = rng.integers(64, size=(2, 400, 9), dtype=np.uint8)
    targets = rows[:, 0] + rng.normal(0, 10, 400) > rows[:, 1]
    reference = RandomForestClassifier(300, random_state=0).fit(rows, targets)
    actual = score_rows(fit_forest(rows, targets, 300), test_rows)
    assert np.abs(actual - reference.predict_proba(test_rows)[:, 1]).mean() < 0.03


def test_split_threshold_is_midway_between_classes():
    forests = fit_forest(np.repeat(np.uint8([[10], [20]]), 50, axis=0), np.arange(100) >= 50, 5)
    assert score_rows(forests, np.uint8([[14], [16]])).tolist() == [0, 1]


@pytest.mark.parametrize(("n_rows", "n_positive"), [(0, 0), (9, 0), (9, 9), (100, 30)])
def test_identical_rows_score_their_positive_fraction(n_rows, n_positive):
    forests = fit_forest(np.ones((n_rows, 3), np.uint8), np.arange(n_rows) < n_positive, 2000)
    expected = n_positive / max(n_rows, 1)
    assert score_rows(forests, np.ones((1, 3), np.uint8)) == pytest.approx([expected], rel=0.1)


@pytest.mark.parametrize("node", [(0, 64, 0, 1), (0, 3, 0, 9)])
def test_forests_reject_out_of_range_threshold_or_child(node):
    with pytest.raises(ValueError, match="invalid forests"):
        Forests(np.uint32([node]), np.array([[0, 1]]))
