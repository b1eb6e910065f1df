import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from birdmiml.report.geometry import PLOT, Box
from birdmiml.report.placement import LabelPlacer


@given(st.lists(st.tuples(st.integers(0, 1249), st.integers(0, 431), st.integers(20, 270))))
def test_place_label_returns_disjoint_boxes_within_area(requests):
    placer = LabelPlacer(PLOT, np.zeros((PLOT.height, PLOT.width), bool))
    targets = [(width, Box(PLOT.left + x, PLOT.top + y, 1, 1)) for x, y, width in requests]
    boxes = [placer.place_label(width, 21, target, np.inf) for width, target in targets]
    assert all(boxes[:5])
    boxes = list(filter(None, boxes))
    assert all(box.clip_to_bounds(PLOT) == box for box in boxes)
    pairs = itertools.combinations(boxes, 2)
    assert all(first.clip_to_bounds(second).is_empty for first, second in pairs)


def test_place_label_below_target_when_syllables_are_above():
    syllable_mask = np.zeros((PLOT.height, PLOT.width), bool)
    syllable_mask[:220] = True
    target = Box(600, PLOT.top + 200, 20, 20)
    box = LabelPlacer(PLOT, syllable_mask).place_label(90, 21, target, np.inf)
    assert box.top >= target.bottom
