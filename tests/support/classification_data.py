"""A four-class dataset shared by the tests of the boosting architectures."""

import numpy as np
from sklearn.datasets import make_classification

X, Y = make_classification(
    3000, 8, n_informative=6, n_classes=4, n_clusters_per_class=1, class_sep=1.2, random_state=0
)
X = X.astype(np.float32)
X, X_TEST, Y, Y_TEST = X[:2000], X[2000:], Y[:2000], Y[2000:]


def get_visit_mask(model, features=X_TEST):
    """Return a (nodes, inputs) mask of the nodes of `model` that each input visits."""
    visit_mask = np.zeros((len(model.graph_.nodes), len(features)), bool)
    for node, rows in model.walk(features).rows_by_node.items():
        visit_mask[node, rows] = True
    return visit_mask
