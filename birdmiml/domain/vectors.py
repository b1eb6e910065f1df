"""Compact vectors of syllables, for similarity search.

The projection depends on no data, so workers compute it independently. Results databases store the
vectors: a change to this module needs a migration that deletes them.
"""

from functools import cache

import numpy as np

VECTOR_LENGTH = 96

# Feature columns, and weights that give each block a similar variance. The published features and
# the envelope are omitted, because they did not improve retrieval.
_BLOCK_WEIGHTS = {
    range(38, 70): 0.1,  # Pitch contour
    range(70, 75): 0.3,  # Frequency quantiles
    range(75, 115): 0.5,  # Spectrum
    range(115, 219): 0.7,  # Slopes and band levels
    range(219, 243): 1.0,  # Band levels of the context
    range(243, 328): 4.0,  # Modulation of the syllable
    range(328, 432): 6.0,  # Modulation of the phrase
    range(432, 456): 2.0,  # Rhythm
    range(471, 567): 1.5,  # Rhythm of each band
}
_QUANTISATION_STEP = 1 / 80


def compute_vectors(features: np.ndarray) -> np.ndarray:
    """Project (syllables, features) to int8 (syllables, VECTOR_LENGTH)."""
    projection = _build_projection()
    vectors = features[:, : len(projection)] @ projection
    return np.rint(vectors).clip(-127, 127).astype(np.int8)


@cache
def _build_projection() -> np.ndarray:
    """Return a weighted, subsampled randomised cosine transform, which preserves distances."""
    columns = np.concatenate([np.array(block) for block in _BLOCK_WEIGHTS])
    weights = np.repeat(list(_BLOCK_WEIGHTS.values()), list(map(len, _BLOCK_WEIGHTS)))
    # Unlike `Generator`, `RandomState` has the same stream in every version of numpy.
    random_state, column_count = np.random.RandomState(0), len(columns)
    signs = random_state.choice([-1, 1], column_count)
    frequencies = random_state.permutation(column_count)[:VECTOR_LENGTH] + 0.5
    phases = np.pi * np.outer(np.arange(column_count) + 0.5, frequencies) / column_count
    scales = signs * weights * np.sqrt(2 / column_count) / _QUANTISATION_STEP
    projection = np.zeros((columns.max() + 1, VECTOR_LENGTH), np.float32)
    projection[columns] = scales[:, None] * np.cos(phases)
    return projection
