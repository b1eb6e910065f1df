"""Quantile binning of features for the tree and stump learners."""

import numpy as np

from birdmiml.compiled import kernel

N_BINS = 64
_MAX_QUANTILE_ROWS = 20_000


def compute_quantile_edges(features: np.ndarray, n_bins: int = N_BINS) -> np.ndarray:
    """Compute bin edges that put about the same number of rows in each bin.

    Args:
        features: (rows, features).
        n_bins: The maximum number of bins per feature.

    Returns:
        float32 (features, n_bins - 1) increasing edges, each midway between two observed values.
        A feature with few distinct values has fewer edges, and is padded with infinity.
    """
    edges = np.full((features.shape[1], n_bins - 1), np.inf, np.float32)
    if len(features) == 0:
        return edges
    sample = features[:: -(-len(features) // _MAX_QUANTILE_ROWS)]
    ranks = np.arange(1, n_bins) * (len(sample) - 1) // n_bins
    for column_edges, column in zip(edges, sample.T, strict=True):
        column = np.sort(column.astype(np.float32))
        values = column[np.append(True, column[1:] > column[:-1])]
        lower_indices = np.arange(len(values) - 1)
        if len(values) > n_bins:
            lower_indices = np.unique(np.searchsorted(values[:-2], column[ranks]))
        low, high = values[lower_indices], values[lower_indices + 1]
        midpoints = low / 2 + high / 2
        column_edges[: len(lower_indices)] = np.where(midpoints < high, midpoints, low)
    return edges


def subdivide_edges(edges: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return `edges` with the unused edges of low-cardinality features spread between values.

    Bag means lie between the observed values, and would otherwise be rounded to the nearest one.
    """
    edges = edges.copy()
    for column in np.flatnonzero(np.isinf(edges[:, edges.shape[1] // 2])):
        values = np.unique(features[:, column]).astype(np.float64)
        if 0 < 2 * (len(values) - 1) <= edges.shape[1]:
            edges_per_gap = edges.shape[1] // (len(values) - 1)
            fractions = (np.arange(edges_per_gap) + 0.5) / edges_per_gap
            column_edges = (values[:-1, None] + np.diff(values)[:, None] * fractions).ravel()
            edges[column, : len(column_edges)] = column_edges
    return edges


def bin_features(features: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return uint8 (rows, features) bins. A value at most `edges[:, b]` has a bin at most `b`."""
    if features.shape[1] != len(edges):
        raise ValueError(f"features must have {len(edges)} columns, got {features.shape[1]}")
    bins = np.empty(features.shape, np.uint8)
    _count_edges_below(np.ascontiguousarray(features, np.float32), edges, bins)
    return bins


@kernel
def _count_edges_below(features: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    # A comparison with every edge vectorises, so it is faster than a branching binary search.
    for row in range(features.shape[0]):
        for column in range(features.shape[1]):
            value = features[row, column]
            edge_count = np.int32(0)
            for edge in range(edges.shape[1]):
                edge_count = np.int32(edge_count + (edges[column, edge] < value))
            bins[row, column] = edge_count
