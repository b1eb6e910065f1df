import numpy as np

from birdmiml.boosting.alternating_tree import grow_alternating_tree
from birdmiml.explanation import keys
from birdmiml.explanation.measures import MEASURES

LOW_HZ_COLUMN = MEASURES.index(("lowest frequency", "Hz"))
DURATION_COLUMN = MEASURES.index(("length", "ms"))


def test_fit_key_recovers_conjunction_with_rounded_thresholds(measures, make_dataset):
    target_mask = (measures[:, LOW_HZ_COLUMN] > 600) & (measures[:, DURATION_COLUMN] <= 300)
    key = keys.fit_key(make_dataset(target_mask))
    splits = {condition._replace(points=0, is_above=True) for condition in key.conditions}
    assert len(splits) == len(key.conditions) <= 8
    assert np.mean(key.matches(measures) == target_mask) > 0.99
    thresholds = [condition.threshold for condition in key.conditions]
    assert all(threshold == float(f"{threshold:.2g}") for threshold in thresholds)
    assert any("lowest frequency over" in line and "Hz" in line for line in key.lines())
    assert any("length up to" in line and "ms" in line for line in key.lines())


def test_key_points_equal_tree_scores_up_to_scale_and_offset(measures, make_dataset, monkeypatch):
    monkeypatch.setattr(keys, "POINTS_PER_SCORE", 1000)
    target_mask = (measures[:, LOW_HZ_COLUMN] > 700) ^ (measures[:, DURATION_COLUMN] > 400)
    dataset = make_dataset(target_mask)
    tree = grow_alternating_tree(dataset, keys.MAX_CONDITIONS, keys.MAX_DEPTH)
    key = keys.fit_key(dataset)
    outcomes = {condition.outcome for condition in key.conditions if condition.after is not None}
    assert outcomes == {True, False}
    assert np.ptp(key.points(measures) / 1000 - tree.walk(measures).scores[:, 0]) < 0.01
