"""Bulk insertion of a recording's syllables and of its per-species aggregates."""

import sqlite3
from functools import cache

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import compute_listed_states
from birdmiml.storage.results_database import ResultsDatabase
from birdmiml.storage.rows import SYLLABLE_COLUMNS, encode_syllables
from birdmiml.storage.species_counter import SpeciesCounter

# SQLite before 3.32 allows 999 variables in a statement, and a row has 19.
_MAX_ROWS_PER_INSERT = 32


def insert_syllables(
    connection: sqlite3.Connection,
    recording_id: int,
    syllable_ids: np.ndarray,
    syllables: Syllables,
    predictions: SyllablePredictions,
) -> None:
    """Insert one row for each of `syllables`, without committing."""
    syllable_count = len(syllables)
    recording_ids = np.full(syllable_count, recording_id)
    columns = [syllable_ids, recording_ids, *encode_syllables(syllables, predictions)]
    cells = np.empty((syllable_count, len(columns)), object)
    for column_index, column in enumerate(columns):
        cells[:, column_index] = column
    start_row = 0
    while start_row < syllable_count:
        # The row count is a power of two, so that few distinct statements are prepared.
        remaining_count = syllable_count - start_row
        row_count = min(_MAX_ROWS_PER_INSERT, 1 << (remaining_count.bit_length() - 1))
        parameters = cells[start_row : start_row + row_count].ravel().tolist()
        connection.execute(_build_insert_statement(row_count), parameters)
        start_row += row_count


def insert_occurrences(
    database: ResultsDatabase,
    recording_id: int,
    recording: StoredRecording,
    scores: np.ndarray,
    present: np.ndarray,
    counter: SpeciesCounter,
) -> None:
    """Insert a row for each species that is assigned, present or listed in `recording`."""
    listed_names = {name for species_list in recording.lists for name in species_list.species}
    is_included = (counter.syllable_counts > 0) | (present == PresenceState.PRESENT)
    index_by_name = database.species_indices
    is_included[[index_by_name[name] for name in listed_names if name in index_by_name]] = True
    indices = np.flatnonzero(is_included).tolist()
    names = [database.species[index] for index in indices]
    columns = (
        *(scores[indices], present[indices]),
        np.array(compute_listed_states(recording.lists, recording.duration_s, names), int),
        *(counter.syllable_counts[indices], counter.best_syllable_ids[indices]),
        counter.best_scores[indices],
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    database.connection.executemany(
        "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
        [
            (recording_id, species, recording.site, *row)
            for species, row in zip(indices, rows, strict=True)
        ],
    )


@cache
def _build_insert_statement(row_count: int) -> str:
    columns = ("id", "recording", *SYLLABLE_COLUMNS, "outline")
    placeholders = ", ".join([f"({', '.join('?' * len(columns))})"] * row_count)
    # With OR FAIL, SQLite needs no statement journal.
    return f"INSERT OR FAIL INTO syllables ({', '.join(columns)}) VALUES {placeholders}"
