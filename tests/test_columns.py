from dataclasses import dataclass

import numpy as np
import pytest

from birdmiml.columns import ColumnTable


@dataclass(frozen=True)
class Points(ColumnTable):
    coordinates: np.ndarray


@dataclass(frozen=True)
class LabelledPoints(ColumnTable):
    points: Points
    labels: np.ndarray


TABLE = LabelledPoints(Points(np.arange(6).reshape(3, 2)), np.array(["a", "b", "c"]))


@pytest.mark.parametrize("rows", [slice(1, 3), np.array([1, 2]), np.array([False, True, True])])
def test_getitem_selects_rows_of_nested_columns(rows):
    selected = TABLE[rows]
    assert len(selected) == 2
    assert selected.points.coordinates.tolist() == [[2, 3], [4, 5]]
    assert selected.labels.tolist() == ["b", "c"]


def test_concatenate_joins_nested_columns_in_order():
    joined = LabelledPoints.concatenate([TABLE[2:], TABLE[:0], TABLE[:1]])
    assert joined.points.coordinates.tolist() == [[4, 5], [0, 1]]
    assert joined.labels.tolist() == ["c", "a"]


def test_concatenate_rejects_empty_sequence():
    with pytest.raises(ValueError, match="at least one Points"):
        Points.concatenate([])
