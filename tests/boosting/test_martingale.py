import numpy as np

from birdmiml import boosting
from tests.support.classification_data import X_TEST, Y_TEST, X, Y, get_visit_mask


def test_martingale_node_index_tracks_positive_decision_count():
    model = boosting.MartingaleBoost(n_layers=6).fit(X, Y == 0)
    for row, visit_mask in zip(X_TEST[:50], get_visit_mask(model).T, strict=False):
        positive_count = 0
        for layer, index in enumerate(np.flatnonzero(visit_mask)):
            assert index == layer * (layer + 1) // 2 + positive_count
            if (node := model.graph_.nodes[index]).controller:
                positive_count += node.stumps.scores(row[None])[0, 0] > node.controller.threshold
    assert model.score(X_TEST, Y_TEST == 0) > 0.85
