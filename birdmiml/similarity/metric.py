"""The similarity of vectors: their cosine after centring and partial whitening."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from birdmiml.audio.bands import normalise_rows

_N_AXES = 64
# 0 would let pitch dominate, and 0.5 (full whitening) would amplify noise.
_WHITENING_EXPONENT = 0.25
# A small survey has few sounds, and centring on their mean would erase what they have in common.
_PRIOR_SAMPLE_SIZE = 2
_VARIANCE_FLOOR = 4.0
_MIN_NORM_QUANTILE = 0.01


@dataclass(frozen=True)
class Metric:
    """An affine map to points whose dot product is their similarity.

    `min_norm` is a low quantile of the norms of the points before they are scaled to unit length.
    """

    mean: np.ndarray
    axes: np.ndarray
    min_norm: float

    @classmethod
    def from_sample(cls, vectors: np.ndarray) -> Self:
        """Fit the metric to one or more `vectors` of a survey. It uses no labels."""
        mean = (vectors.sum(axis=0) / (len(vectors) + _PRIOR_SAMPLE_SIZE)).astype(np.float32)
        centred = vectors - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(vectors))
        axes = (axes / (variances + _VARIANCE_FLOOR) ** _WHITENING_EXPONENT)[:, -_N_AXES:]
        norms = np.linalg.norm(centred @ axes, axis=1)
        return cls(mean, axes, float(np.quantile(norms, _MIN_NORM_QUANTILE)))

    def embed_syllables(self, vectors: np.ndarray) -> np.ndarray:
        """Return a unit point for each of `vectors`."""
        return normalise_rows(self._project_vectors(vectors))

    def embed_song(self, vectors: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Return the weighted mean of the syllables' points, scaled to unit length."""
        return normalise_rows(compute_weights(boxes)[None] @ self.embed_syllables(vectors))[0]

    def compute_similarities(self, vectors: np.ndarray, query_point: np.ndarray) -> np.ndarray:
        """Return the cosine of each of `vectors` with the unit `query_point`."""
        points = self._project_vectors(vectors)
        return points @ query_point / np.sqrt(np.einsum("ij,ij->i", points, points) + 1e-12)

    def estimate_upper_bounds(self, vectors: np.ndarray, query_point: np.ndarray) -> np.ndarray:
        """Bound `compute_similarities` at a quarter of its cost, for norms above `min_norm`."""
        direction = self.axes @ query_point
        products = vectors.astype(np.float32) @ direction - self.mean @ direction
        return products.clip(0) / (self.min_norm + 1e-6)

    def _project_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.axes


def compute_weights(boxes: np.ndarray) -> np.ndarray:
    """Return a weight for each of (syllables, 4) `boxes`, so that small fragments count less."""
    start_s, end_s, low_hz, high_hz = boxes.T
    return np.sqrt((end_s - start_s) * (high_hz - low_hz), dtype=np.float32)
