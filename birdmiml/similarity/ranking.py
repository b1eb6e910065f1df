"""Ranking a survey's songs by their similarity to a query.

One pass over all vectors finds the nearest syllables. Only their songs are then read and scored.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from birdmiml.domain.result_rows import SyllableRow
from birdmiml.ecology.events import group_detections
from birdmiml.ecology.songs import CONTEXT_S
from birdmiml.similarity.queries import Box, Query, read_stored_query, stack_boxes
from birdmiml.similarity.search_index import SearchIndex
from birdmiml.storage.vectors import VectorStore
from birdmiml.survey.results import Results

DEFAULT_LIMIT = 20
# For each requested song, the number of songs to score and of syllables to keep.
_SCORED_SONGS, _CANDIDATE_SYLLABLES = 2, 300


@dataclass(frozen=True)
class SimilarSong:
    """A song of the survey, grouped as in `events.csv`.

    Attributes:
        species: its final label: a species, a sound type or `unknown`.
        similarity: from -1 to 1. It orders the songs of one query, and is not a probability.
    """

    file: str
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    species: str
    similarity: float


def find_similar(
    results: Results,
    file: str,
    start_s: float,
    end_s: float,
    low_hz: float = 0.0,
    high_hz: float = math.inf,
    *,
    limit: int = DEFAULT_LIMIT,
    index: SearchIndex | None = None,
) -> list[SimilarSong]:
    """Return the `limit` other songs that are most like a box of the stored recording `file`.

    Raises:
        UserError: if the box has no syllable, or `file` has no vectors.
    """
    query = read_stored_query(results, file, Box(start_s, end_s, low_hz, high_hz))
    return rank_songs(results, query, limit=limit, index=index, excluded_ids=query.ids.tolist())


def rank_songs(
    results: Results,
    query: Query,
    *,
    limit: int = DEFAULT_LIMIT,
    index: SearchIndex | None = None,
    excluded_ids: Collection[int] = (),
    excluded_files: Collection[str] = (),
) -> list[SimilarSong]:
    """Return at most `limit` songs by descending similarity to `query`.

    Songs in `excluded_files`, or with a syllable in `excluded_ids`, are omitted. Repeated
    searches can share an `index`.
    """
    store, index = VectorStore(results.database), index or SearchIndex(results)
    if (metric := index.metric) is None:
        return []
    query_point = metric.embed_song(query.vectors, query.boxes)
    file_ids = [store.read_boxes(file, 0, math.inf)[0] for file in excluded_files]
    candidate_ids = index.find_nearest_syllables(
        store, query_point, _CANDIDATE_SYLLABLES * limit, np.concatenate([[], *file_ids])
    )
    songs: list[SimilarSong] = []
    visited_ids, excluded_ids = set(), set(excluded_ids)
    for syllable_id in candidate_ids.tolist():
        if len(songs) == _SCORED_SONGS * limit:
            break
        # A run can delete a syllable after `index` has cached its vector.
        if syllable_id in visited_ids or not (
            syllable := results.database.get_syllable(syllable_id)
        ):
            continue
        label, ids, boxes = _read_song(results, store, syllable)
        visited_ids.update(ids.tolist())
        if excluded_ids.isdisjoint(ids.tolist()):
            vectors = store.read_vectors(ids)
            # The best syllable's term finds a call whose song also contains other sounds.
            similarity = (
                metric.embed_song(vectors, boxes) @ query_point
                + metric.compute_similarities(vectors, query_point).max()
            ) / 2
            start_s, low_hz = boxes[:, ::2].min(axis=0).tolist()
            end_s, high_hz = boxes[:, 1::2].max(axis=0).tolist()
            bounds = start_s, end_s, low_hz, high_hz
            songs.append(SimilarSong(syllable.file, *bounds, label, float(similarity)))
    return sorted(songs, key=lambda song: -song.similarity)[:limit]


def _read_song(
    results: Results, store: VectorStore, syllable: SyllableRow
) -> tuple[str, np.ndarray, np.ndarray]:
    """Return the label of the song that contains `syllable`, and its syllables' ids and boxes."""
    interval_s = syllable.start_s - CONTEXT_S, syllable.start_s + CONTEXT_S
    ids, boxes = store.read_boxes(syllable.file, *interval_s)
    detections = results.get_detections(syllable.file, *interval_s)
    # Detections have no ids, and include the boxes that a reviewer drew.
    detection_boxes = stack_boxes(detections.syllables).tolist()
    row_by_box = {tuple(box): row for row, box in enumerate(detection_boxes)}
    rows = np.array([row_by_box[tuple(box)] for box in boxes.tolist()])
    songs, own_index = group_detections(detections)[rows], np.searchsorted(ids, syllable.id)
    is_member = songs == songs[own_index]
    return detections.labels[rows[own_index]], ids[is_member], boxes[is_member]
