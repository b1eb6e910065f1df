import numpy as np

from birdmiml import boosting
from tests.support.classification_data import X_TEST, Y_TEST, X, Y


def test_pass_around_learns_classes_missing_from_each_station():
    targets = Y[:, None] == np.arange(4)

    def compute_accuracy(*missing_classes):
        row_masks = (missing_class != Y for missing_class in missing_classes)
        model = boosting.pass_around(
            [boosting.Station(X[mask], targets[mask]) for mask in row_masks], 20
        )
        return np.mean(model.scores(X_TEST).argmax(axis=1) == Y_TEST)

    assert compute_accuracy(0, 1, 2, 3) > max(map(compute_accuracy, range(4))) + 0.05
