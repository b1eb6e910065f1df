"""The part of a search that does not depend on the query."""

import math
from collections.abc import Iterator

import numpy as np

from birdmiml.similarity.metric import Metric
from birdmiml.storage.vectors import VectorBatch, VectorStore
from birdmiml.survey.results import Results

_SAMPLE_SIZE = 20_000


class SearchIndex:
    """The metric of `results`, and its first `cache_bytes` of vectors, which are kept in memory.

    Attributes:
        metric: None if there are no vectors.
    """

    def __init__(self, results: Results, cache_bytes: int = 0) -> None:
        store = VectorStore(results.database)
        sample = store.sample_vectors(_SAMPLE_SIZE)
        self.metric = Metric.from_sample(sample) if len(sample) else None
        self._cached_batches: list[VectorBatch] = []
        for batch in store.iter_batches():
            if (cache_bytes := cache_bytes - batch.vectors.nbytes) < 0:
                break
            self._cached_batches.append(batch)

    def find_nearest_syllables(
        self, store: VectorStore, query_point: np.ndarray, count: int, excluded_ids: np.ndarray
    ) -> np.ndarray:
        """Return the ids of the `count` nearest syllables not in `excluded_ids`, nearest first."""
        assert self.metric
        ids, similarities, cutoff = np.empty(0, int), np.empty(0, np.float32), -math.inf
        for batch in self._iter_batches(store):
            upper_bounds = self.metric.estimate_upper_bounds(batch.vectors, query_point)
            rows = np.flatnonzero(upper_bounds > cutoff)
            batch_similarities = self.metric.compute_similarities(batch.vectors[rows], query_point)
            is_candidate = (batch_similarities > cutoff) & ~np.isin(batch.ids[rows], excluded_ids)
            ids = np.append(ids, batch.ids[rows[is_candidate]])
            similarities = np.append(similarities, batch_similarities[is_candidate])
            if len(ids) > 2 * count:
                rows = np.argpartition(-similarities, count)[:count]
                ids, similarities, cutoff = ids[rows], similarities[rows], similarities[rows].min()
        return ids[np.lexsort([ids, -similarities])[:count]]

    def _iter_batches(self, store: VectorStore) -> Iterator[VectorBatch]:
        yield from self._cached_batches
        first_id = int(self._cached_batches[-1].ids[-1]) + 1 if self._cached_batches else 0
        yield from store.iter_batches(first_id)
