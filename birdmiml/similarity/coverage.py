"""Choosing the audio to list next: that with the most sound unlike anything listed so far."""

from collections.abc import Sequence

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.vectors import compute_vectors
from birdmiml.similarity.metric import Metric, compute_weights
from birdmiml.similarity.queries import stack_boxes

_MAX_CANDIDATE_SYLLABLES, _MAX_LISTED_SYLLABLES = 20_000, 20_000
_BATCH_SYLLABLES = 256


def select_by_coverage(
    listed: Sequence[Syllables], candidates: Sequence[Syllables], count: int
) -> list[int]:
    """Select at most `count` of `candidates` that have syllables, by greedy facility location.

    Each choice most increases the similarity of all the candidates' syllables to their nearest
    listed or chosen syllable. It favours sounds that are frequent and new, and avoids repeats.

    Returns:
        Indices into `candidates`, the most useful first.
    """
    indices = [index for index, syllables in enumerate(candidates) if len(syllables)]
    if not indices:
        return []
    vector_tables, weight_tables = [], []
    for index in indices:
        weights = compute_weights(stack_boxes(candidates[index]))
        rows = np.argsort(-weights, kind="stable")[: _MAX_CANDIDATE_SYLLABLES // len(indices)]
        vector_tables.append(compute_vectors(candidates[index].features[rows]))
        # The square root stops one busy recording from outweighing several quiet ones.
        weight_tables.append(weights[rows] / np.sqrt(weights[rows].sum() + 1e-9))
    vectors, weights = np.concatenate(vector_tables), np.concatenate(weight_tables)
    listed_vectors = np.concatenate(
        [vectors[:0], *(compute_vectors(syllables.features) for syllables in listed)]
    )
    listed_vectors = listed_vectors[:: 1 + len(listed_vectors) // _MAX_LISTED_SYLLABLES]
    metric = Metric.from_sample(np.concatenate([vectors, listed_vectors]))
    points = metric.embed_syllables(vectors)

    def compute_coverage(references: np.ndarray) -> np.ndarray:
        """Return each point's highest similarity to `references`, or 0 if that is negative."""
        coverage = np.zeros(len(points), np.float32)
        for row in range(0, len(references), _BATCH_SYLLABLES):
            batch = metric.embed_syllables(references[row : row + _BATCH_SYLLABLES])
            np.maximum(coverage, (batch @ points.T).max(axis=0), out=coverage)
        return coverage

    coverage = compute_coverage(listed_vectors)
    candidate_coverage = np.array(list(map(compute_coverage, vector_tables)))
    selected: list[int] = []
    for _ in range(min(count, len(indices))):
        gains = (candidate_coverage - coverage).clip(0) @ weights
        gains[selected] = -1
        selected.append(int(gains.argmax()))
        coverage = np.maximum(coverage, candidate_coverage[selected[-1]])
    return [indices[row] for row in selected]
