"""The `vectors` table of the results database: blocks of vectors of consecutive syllables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from birdmiml.domain.vectors import VECTOR_LENGTH
from birdmiml.storage.results_connection import ResultsConnection
from birdmiml.storage.results_database import SHUFFLE_MODULUS, SHUFFLE_MULTIPLIER

# Four full blocks fill one database page. Larger blocks would leave much of a page unused.
_BLOCK_SYLLABLES = 10
_BLOCKS_PER_BATCH = 250


class VectorBatch(NamedTuple):
    """Syllable `ids` in ascending order, and their int8 (syllables, VECTOR_LENGTH) `vectors`."""

    ids: np.ndarray
    vectors: np.ndarray


class VectorStore:
    """Reads and writes vectors through the connection of `database`."""

    def __init__(self, database: ResultsConnection) -> None:
        self._connection = database.connection

    def add_vectors(self, first_syllable_id: int, vectors: np.ndarray) -> None:
        """Insert the `vectors` of consecutive stored syllables of one recording; do not commit."""
        self._connection.executemany(
            "REPLACE INTO vectors SELECT id, recording, ? FROM syllables WHERE id = ?",
            [
                (vectors[row : row + _BLOCK_SYLLABLES].tobytes(), first_syllable_id + row)
                for row in range(0, len(vectors), _BLOCK_SYLLABLES)
            ],
        )

    def commit(self) -> None:
        self._connection.commit()

    def find_unindexed_files(self) -> list[str]:
        """Return the files that have syllables and no vectors, in sorted order."""
        rows = self._connection.execute(
            "SELECT file FROM recordings r WHERE n_syllables > 0 "
            "AND NOT EXISTS (SELECT 1 FROM vectors WHERE recording = r.id) ORDER BY file"
        )
        return [file for (file,) in rows]

    def has_vectors(self, file: str) -> bool:
        query = "SELECT 1 FROM recordings JOIN vectors ON recording = id WHERE file = ? LIMIT 1"
        return bool(self._connection.execute(query, (file,)).fetchone())

    def iter_batches(self, first_id: int = 0) -> Iterator[VectorBatch]:
        """Yield the blocks that start at syllable `first_id` or later, in bounded batches."""
        query = "SELECT first_syllable, data FROM vectors WHERE first_syllable >= ? ORDER BY 1"
        cursor = self._connection.execute(query, (first_id,))
        while rows := cursor.fetchmany(_BLOCKS_PER_BATCH):
            yield _decode_blocks(rows)

    def sample_vectors(self, size: int) -> np.ndarray:
        """Return a deterministic sample of about `size` vectors, or all if there are fewer."""
        (block_count,) = self._connection.execute("SELECT count(*) FROM vectors").fetchone()
        step = 1 + block_count * _BLOCK_SYLLABLES // size
        # A multiplicative hash of the key samples blocks from the index alone, in one pass.
        rows = self._connection.execute(
            "SELECT first_syllable, data FROM vectors WHERE first_syllable IN (SELECT "
            "first_syllable FROM vectors INDEXED BY vectors_by_recording "
            "WHERE first_syllable * ? % ? < ?)",
            (SHUFFLE_MULTIPLIER, SHUFFLE_MODULUS, SHUFFLE_MODULUS / step),
        )
        return _decode_blocks(rows.fetchall()).vectors

    def read_vectors(self, syllable_ids: np.ndarray) -> np.ndarray:
        """Return the vectors of one or more `syllable_ids` of one indexed recording."""
        rows = self._connection.execute(
            "SELECT first_syllable, data FROM vectors WHERE first_syllable BETWEEN ? AND ?",
            (int(syllable_ids.min()) - _BLOCK_SYLLABLES + 1, int(syllable_ids.max())),
        )
        batch = _decode_blocks(rows.fetchall())
        return batch.vectors[np.searchsorted(batch.ids, syllable_ids)]

    def read_boxes(self, file: str, start_s: float, end_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the syllables of `file` that start in [`start_s`, `end_s`), in order of id.

        Returns:
            Their ids, and (syllables, 4) `start_s`, `end_s`, `low_hz` and `high_hz`.
        """
        rows = self._connection.execute(
            "SELECT id, start_s, end_s, low_hz, high_hz FROM syllables "
            "WHERE recording = (SELECT id FROM recordings WHERE file = ?) "
            "AND start_s >= ? AND start_s < ? ORDER BY id",
            (file, float(start_s), float(end_s)),
        )
        table = np.array(rows.fetchall(), float).reshape(-1, 5)
        return table[:, 0].astype(int), table[:, 1:]


def _decode_blocks(rows: Sequence[tuple[int, bytes]]) -> VectorBatch:
    first_ids, blobs = zip(*rows, strict=True) if rows else ((), ())
    vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, VECTOR_LENGTH)
    sizes = np.fromiter(map(len, blobs), int, len(blobs)) // VECTOR_LENGTH
    offsets = np.array(first_ids, int) - (sizes.cumsum() - sizes)
    return VectorBatch(np.repeat(offsets, sizes) + np.arange(len(vectors)), vectors)
