"""Clustering of syllables into sound types, for surveys that have no training labels."""

from dataclasses import dataclass

import numpy as np

SAMPLE_SIZE = 10_000
MAX_TYPES = 60
N_COMPONENTS = 24
MAX_DEVIATIONS = 3.0
# The standard deviation of the levels within a mask, which increases with the peak level.
CONTRAST_COLUMN = 13
_HIGH_CONTRAST_FRACTION, _MIN_SAMPLE_ROWS = 0.5, 200


@dataclass(frozen=True)
class SoundTypes:
    """Cluster centres in a projection of the standardised features, by descending contrast."""

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray
    centres: np.ndarray

    def __len__(self) -> int:
        return len(self.centres)

    def assign_types(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Assign each row of `features` (syllables, features) to its most similar centre.

        Returns:
            The 0-based int16 type indices (-1 if there are no types), and float32 typicality scores
            in [0, 1].
        """
        if not len(self) or not len(features):
            return np.full(len(features), -1, np.int16), np.zeros(len(features), np.float32)
        similarities = (
            _project_features(features, self.mean, self.scale, self.projection) @ self.centres.T
        )
        relative_contrast = (features[:, CONTRAST_COLUMN] / (self.mean[CONTRAST_COLUMN] or 1)).clip(
            0, 1
        )
        typicality = similarities.max(1).clip(0, 1) * relative_contrast
        return similarities.argmax(1).astype(np.int16), typicality.astype(np.float32)


def fit_sound_types(features: np.ndarray) -> SoundTypes:
    """Cluster syllables with k-means, deterministically.

    Args:
        features: (syllables, features); at most `SAMPLE_SIZE` evenly spaced rows are used.

    Returns:
        At most `MAX_TYPES` sound types, or none if `features` has no rows.
    """
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    if not len(features):
        return SoundTypes(*np.zeros((4, 0)))
    sample = features[:: -(-len(features) // SAMPLE_SIZE)].astype(np.float64)
    # Low-contrast fragments cannot be identified, so fit on the high-contrast syllables.
    contrast_order = np.argsort(-sample[:, CONTRAST_COLUMN], kind="stable")
    sample = sample[
        contrast_order[: max(_MIN_SAMPLE_ROWS, round(_HIGH_CONTRAST_FRACTION * len(sample)))]
    ]
    mean, scale = sample.mean(0), sample.std(0) + 1e-9
    # Use one thread, because the summation order changes the rounding.
    with threadpool_limits(1):
        standardised = _standardise_features(sample, mean, scale)
        variances, axes = np.linalg.eigh(standardised.T @ standardised)
        # Partial whitening prevents one large feature block from dominating the distances.
        projection = (axes / variances.clip(1e-6) ** 0.25)[:, -N_COMPONENTS:]
        points = _project_features(sample, mean, scale, projection)
        n_distinct = len(np.unique(points.round(4), axis=0))
        n_types = min(MAX_TYPES, n_distinct, round(len(sample) ** 0.5))
        clusters = KMeans(n_types, n_init=3, random_state=0).fit(points)
    sizes = np.bincount(clusters.labels_, minlength=n_types)
    contrast = np.bincount(clusters.labels_, sample[:, CONTRAST_COLUMN], n_types) / sizes.clip(1)
    order = np.argsort(-contrast, kind="stable")
    return SoundTypes(mean, scale, projection, _normalise_rows(clusters.cluster_centers_[order]))


def _standardise_features(features: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return ((features - mean) / scale).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def _project_features(
    features: np.ndarray, mean: np.ndarray, scale: np.ndarray, projection: np.ndarray
) -> np.ndarray:
    return _normalise_rows(_standardise_features(features, mean, scale) @ projection)


def _normalise_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)
