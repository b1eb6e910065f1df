import numpy as np

from birdmiml.miml.landmarks import select_landmarks


def test_every_isolated_point_is_selected_among_many_near_duplicates():
    rng = np.random.default_rng(0)
    points = np.float32(np.vstack([rng.normal(0, 1, (50, 8)), rng.normal(0, 0.01, (5000, 8))]))
    rows = select_landmarks(points, np.ones(len(points)), 256, rng)
    assert len(set(rows)) == 256
    assert set(range(50)) <= set(rows)


def test_points_without_weight_are_never_selected():
    rng = np.random.default_rng(0)
    points, mask = np.zeros((600, 2), np.float32), np.arange(600) % 2 == 0
    assert mask[select_landmarks(points, mask, 200, rng)].all()
    assert select_landmarks(points, mask, 300, rng).tolist() == np.flatnonzero(mask).tolist()
