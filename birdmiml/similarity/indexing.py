"""Computing the vectors of results that an earlier release stored without them."""

import math
from contextlib import closing
from itertools import groupby

import numpy as np

from birdmiml.domain.recordings import Recording
from birdmiml.domain.vectors import compute_vectors
from birdmiml.hashing import compute_content_hash
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.similarity.queries import stack_boxes
from birdmiml.storage.locks import acquire_write_lock
from birdmiml.storage.results_database import ResultsDatabase
from birdmiml.storage.vectors import VectorStore
from birdmiml.survey.results import Results

# In the distance between two boxes, 10 kHz counts as much as one second.
_BOX_SCALES = np.array([1, 1, 1e-4, 1e-4])


def count_unindexed(results: Results) -> int:
    """Count the recordings that have syllables and no vectors."""
    return len(VectorStore(results.database).find_unindexed_files())


def update_index(
    results: Results, *, n_jobs: int | None = None, progress: Progress = NULL_PROGRESS
) -> list[str]:
    """Analyse the recordings that have no vectors again, and commit the vectors of each.

    `results` is a snapshot: open the directory again to read the new vectors.

    Returns:
        The files that still have no vectors, because their audio is missing or has changed.

    Raises:
        ResultsBusyError: if there are such recordings and a run is writing to the directory.
    """
    if not count_unindexed(results):
        return []
    with (
        acquire_write_lock(results.directory),
        closing(ResultsDatabase(results.directory)) as database,
    ):
        store, recordings = VectorStore(database), []
        for file in store.find_unindexed_files():
            stored, path = database.get_recording(file), database.audio_directory / file
            if stored and compute_content_hash(path) == stored.content_hash:
                recordings.append(
                    Recording(file, stored.duration_s, path=path, mtime_ns=stored.modified_ns)
                )
        if recordings:
            progress.log_info("These results have no search index. It is built once, from audio.")
            _index_recordings(database, recordings, n_jobs, progress)
        return store.find_unindexed_files()


def _index_recordings(
    database: ResultsDatabase, recordings: list[Recording], n_jobs: int | None, progress: Progress
) -> None:
    # These are slow to import, and a search of indexed results does not need them.
    from scipy.spatial import KDTree

    from birdmiml.extraction.chunks import split_into_chunks
    from birdmiml.extraction.extractor import FeatureExtractor, create_worker_pool

    store = VectorStore(database)
    extractor = FeatureExtractor(database.front_end, database.channel)
    chunks = [chunk for recording in recordings for chunk in split_into_chunks(recording)]
    audio_s = sum(recording.duration_s for recording in recordings)
    with create_worker_pool(audio_s, n_jobs, None) as pool:
        pairs = zip(chunks, extractor.extract_chunks(chunks, pool, progress), strict=True)
        for file, file_pairs in groupby(pairs, lambda pair: pair[0].recording.file):
            boxes, vectors, is_readable = [], [], True
            for _, extraction in file_pairs:
                if extraction.analysis is None:
                    is_readable = False
                    continue
                boxes.append(stack_boxes(extraction.analysis.syllables))
                vectors.append(compute_vectors(extraction.analysis.syllables.features))
            if is_readable and any(len(chunk_boxes) for chunk_boxes in boxes):
                # Rounding on another machine can move a box, so rows are matched by position.
                ids, stored_boxes = store.read_boxes(file, 0, math.inf)
                tree = KDTree(np.concatenate(boxes) * _BOX_SCALES)
                _, rows = tree.query(stored_boxes * _BOX_SCALES)
                store.add_vectors(int(ids[0]), np.concatenate(vectors)[rows])
                store.commit()
