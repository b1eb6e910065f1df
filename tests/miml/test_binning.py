import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from birdmiml.miml.binning import bin_features, compute_quantile_edges, subdivide_edges


def test_quantile_edges_give_equal_bin_counts():
    features = np.random.default_rng(0).lognormal(size=(6400, 2))
    bin_counts = np.bincount(bin_features(features, compute_quantile_edges(features))[:, 1])
    assert bin_counts.tolist() == [100] * 64


def test_quantile_edges_are_midpoints_for_low_cardinality_feature():
    features = np.array([[0.0]] * 1000 + [[1.0], [5.0]])
    assert compute_quantile_edges(features, 4).tolist() == [[0.5, 3.0, np.inf]]


def test_subdivide_edges_spreads_unused_edges_between_values():
    features = np.array([[0.0, 7], [1, 7], [5, 7]])
    edges = subdivide_edges(compute_quantile_edges(features, 6), features)
    assert edges.tolist() == [[0.25, 0.75, 2, 4, np.inf], [np.inf] * 5]


@given(arrays(np.float32, (90, 3), elements=st.floats(width=32, allow_nan=False)))
def test_bin_features_matches_searchsorted(features):
    features = np.nan_to_num(features)
    edges = compute_quantile_edges(features, 16)
    expected = [np.searchsorted(*pair) for pair in zip(edges, features.T, strict=True)]
    assert np.array_equal(bin_features(features, edges).T, expected)


def test_bin_features_rejects_wrong_column_count():
    with pytest.raises(ValueError, match="features must have 2 columns, got 3"):
        bin_features(np.zeros((1, 3)), compute_quantile_edges(np.zeros((5, 2))))
