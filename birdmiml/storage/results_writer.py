"""Writing the results database: one run at a time, and each recording atomically."""

import os
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import PENDING_REASON, SpeciesNames, StoredRecording
from birdmiml.errors import UserError
from birdmiml.files import delete_temporary_files
from birdmiml.storage.front_end_fields import encode_front_end
from birdmiml.storage.locks import acquire_run_locks, acquire_write_lock
from birdmiml.storage.model_file import MODEL_SUFFIX
from birdmiml.storage.results_database import ResultsDatabase
from birdmiml.storage.results_schema import DATABASE_FILE, create_database, read_schema
from birdmiml.storage.rows import (
    RECORDING_COLUMNS,
    SUMMARY_DTYPES,
    encode_recording,
    encode_species_array,
)
from birdmiml.storage.species_counter import SpeciesCounter
from birdmiml.storage.syllable_inserts import insert_occurrences, insert_syllables
from birdmiml.storage.vectors import VectorStore
from birdmiml.storage.verdict_store import VerdictStore

COMMIT_INTERVAL_S = 1.0
_EMPTY_ARRAY = np.empty(0)
_CHILD_TABLES = ("syllables", "findings", "summaries", "vectors")
_SCORE_INDEXES = ("named_syllables", "unknown_syllables", "typed_syllables")


class ResultsWriter:
    """A context manager that holds the locks of a results directory and writes its database.

    For each recording, call `add_syllables` with its chunks in order, then `finish_recording`.
    If the block raises, the finished recordings are committed and any pending one is discarded.

    Attributes:
        database: reads through the same connection, and so includes uncommitted rows.
        last_syllable_id: the highest syllable id assigned so far.

    Raises:
        UserError: if `directory` is a file, another run is writing to it, or its database is
            damaged or has a newer format.
    """

    def __init__(self, directory: Path) -> None:
        if directory.is_file():
            raise UserError(f"--out {directory} is a file; pass a directory")
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        with ExitStack() as resources:
            resources.enter_context(acquire_run_locks(directory))
            # `train` may be saving a model in this directory, without any lock.
            delete_temporary_files(directory, is_unlocked=lambda name: MODEL_SUFFIX in name)
            if not (directory / DATABASE_FILE).exists():
                create_database(directory / DATABASE_FILE)
            self.database = resources.enter_context(closing(ResultsDatabase(directory)))
            # Format 1 verdicts are identified by the rows that this run may delete.
            VerdictStore(directory, self.database).migrate_file()
            self._connection = self.database.connection
            # In WAL mode this syncs only at checkpoints; a crash still leaves complete commits.
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._last_recording_id = self._get_max_id("recordings")
            self.last_syllable_id = self._get_max_id("syllables")
            self._resources = resources.pop_all()
        self._last_commit_time_s = time.monotonic()
        self._pending_counter: SpeciesCounter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._resources:
            if error is None:
                self._connection.commit()
            elif not isinstance(error, sqlite3.Error) and self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    self.discard_pending_syllables()
                    self._connection.commit()

    def reset_results(
        self,
        *,
        predictor_key: str = "",
        species: Sequence[str] = (),
        model_id: str = "",
        front_end: FrontEndConfig | None = None,
        channel: int | None = None,
    ) -> None:
        """Delete all results and store the settings for the new ones, in one transaction."""
        for table in (*_CHILD_TABLES, "recordings"):
            self._connection.execute(f"DELETE FROM {table}")
        settings = {
            "labelling": predictor_key,
            "species": list(species),
            "model_id": model_id,
            "front_end": encode_front_end(front_end or FrontEndConfig()),
            "channel": channel,
            "species_names": {},
            "optional_species": [],
        }
        self.database.write_settings(settings)

    def set_model_metadata(self, *, model_path: str, colours: dict[str, int] | None) -> None:
        """Store the model's path and palette indices, which do not affect any result."""
        self.database.write_settings({"model_path": model_path, "colours": colours})

    def set_species_metadata(
        self, *, names: Mapping[str, SpeciesNames], optional_species: Iterable[str] = ()
    ) -> None:
        """Store standard `names`, and the species that tables include only where they are found."""
        settings = {"species_names": dict(names), "optional_species": sorted(optional_species)}
        self.database.write_settings(settings)

    def set_run_options(self, options: Mapping[str, object]) -> None:
        """Store the JSON-serialisable `options` of this run, so that it can be repeated."""
        self.database.write_settings({"run_options": dict(options)})

    def set_aliases(self, aliases: Mapping[str, str]) -> None:
        """Store the species of each normalised alias, which readers apply to verdicts."""
        self.database.write_settings({"aliases": dict(aliases)})

    def begin_run(self) -> None:
        """Mark the results as partial until `set_pending_recordings` is called."""
        self.database.write_settings({"interrupted": True, "run_id": os.urandom(8).hex()})

    def set_pending_recordings(self, recordings: Iterable[StoredRecording]) -> None:
        """Store the `recordings` to analyse, each until `finish_recording`, and commit."""
        self._connection.execute("DELETE FROM pending_recordings")
        self._connection.executemany(
            f"INSERT INTO pending_recordings ({', '.join(RECORDING_COLUMNS)}) "
            f"VALUES ({', '.join(f':{column}' for column in RECORDING_COLUMNS)})",
            (
                encode_recording(replace(recording, status=FAILED, reason=PENDING_REASON))
                for recording in recordings
            ),
        )
        self.database.write_settings({"interrupted": False})

    def set_audio_directory(self, audio_directory: Path) -> None:
        """Store the path of `audio_directory`, without checking its contents."""
        self.database.write_audio_directory(audio_directory)

    def drop_score_indexes(self) -> None:
        """Drop the indexes by score until `build_indexes` is called.

        In a large database nearly every inserted syllable would rewrite another index page.
        """
        for index_name in _SCORE_INDEXES:
            self._connection.execute(f"DROP INDEX IF EXISTS {index_name}")

    def build_indexes(self) -> None:
        """Commit, and build any index that this run or an interrupted run dropped."""
        self._connection.executescript(read_schema())

    def delete_recordings(self, files: Iterable[str]) -> None:
        """Delete all rows of `files`, and commit."""
        parameters = [(file,) for file in files]
        with self._connection:
            self._delete_rows("= (SELECT id FROM recordings WHERE file = ?)", parameters)

    def update_recordings(self, recordings: Iterable[StoredRecording]) -> None:
        """Replace the metadata of stored `recordings`, and commit. Syllables are unchanged."""
        rows = [encode_recording(recording) for recording in recordings]
        assignments = ", ".join(f"{column} = :{column}" for column in RECORDING_COLUMNS)
        with self._connection as connection:
            connection.executemany(f"UPDATE recordings SET {assignments} WHERE file = :file", rows)
            connection.executemany(
                "UPDATE findings SET site = :site WHERE site != :site "
                "AND recording = (SELECT id FROM recordings WHERE file = :file)",
                rows,
            )

    def add_syllables(self, syllables: Syllables, predictions: SyllablePredictions) -> None:
        """Append one chunk of `syllables` and their `predictions` to the pending recording."""
        syllable_count = len(syllables)
        syllable_ids = np.arange(syllable_count) + self.last_syllable_id + 1
        insert_syllables(
            self._connection, self._last_recording_id + 1, syllable_ids, syllables, predictions
        )
        self.last_syllable_id += syllable_count
        self._get_pending_counter().add_predictions(syllable_ids, predictions)

    def add_vectors(self, vectors: np.ndarray) -> None:
        """Store the search `vectors` of the syllables of the last `add_syllables` call."""
        VectorStore(self.database).add_vectors(self.last_syllable_id + 1 - len(vectors), vectors)

    def finish_recording(
        self,
        recording: StoredRecording,
        scores: np.ndarray = _EMPTY_ARRAY,
        present: np.ndarray = _EMPTY_ARRAY,
        silent: np.ndarray = _EMPTY_ARRAY,
    ) -> None:
        """Insert a `recording` that is not yet stored, and assign the pending syllables to it.

        Args:
            scores, present: shape (species,), each species' score and `PresenceState`. Empty
                without a model and for a failed recording.
            silent: shape (windows,), whether each 10 s window is digital silence.
        """
        recording_id, counter = self._last_recording_id + 1, self._get_pending_counter()
        row = encode_recording(replace(recording, n_syllables=counter.n_syllables))
        self._connection.execute(
            f"INSERT INTO recordings (id, {', '.join(row)}) VALUES (?{', ?' * len(row)})",
            (recording_id, *row.values()),
        )
        blobs = (
            encode_species_array(scores, "scores"),
            encode_species_array(present, "present"),
            silent.astype(SUMMARY_DTYPES["silent"]).tobytes(),
        )
        self._connection.execute(
            "INSERT INTO summaries VALUES (?, ?, ?, ?)", (recording_id, *blobs)
        )
        if len(scores):
            insert_occurrences(self.database, recording_id, recording, scores, present, counter)
        self._last_recording_id, self._pending_counter = recording_id, None
        self._connection.execute("DELETE FROM pending_recordings WHERE file = ?", (recording.file,))
        if time.monotonic() - self._last_commit_time_s > COMMIT_INTERVAL_S:
            self._connection.commit()
            self._last_commit_time_s = time.monotonic()

    def discard_pending_syllables(self) -> None:
        """Delete the rows added since the last finished recording."""
        self._delete_rows("> ?", [(self._last_recording_id,)])
        # An interrupt inside `finish_recording` can leave a finished recording in both tables.
        self._connection.execute(
            "DELETE FROM pending_recordings "
            "WHERE file = (SELECT file FROM recordings WHERE id = ?)",
            (self._last_recording_id,),
        )
        self._pending_counter = None

    def _get_pending_counter(self) -> SpeciesCounter:
        if self._pending_counter is None:
            self._pending_counter = SpeciesCounter(len(self.database.species))
        return self._pending_counter

    def _get_max_id(self, table: str) -> int:
        return self._connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]

    def _delete_rows(self, id_condition: str, parameters: Sequence[tuple[object]]) -> None:
        """Delete from every table the rows whose recording id satisfies `id_condition`."""
        for table in _CHILD_TABLES:
            statement = f"DELETE FROM {table} WHERE recording {id_condition}"
            self._connection.executemany(statement, parameters)
        self._connection.executemany(f"DELETE FROM recordings WHERE id {id_condition}", parameters)


def move_audio_directory(results_directory: Path, audio_directory: Path) -> None:
    """Record that the audio of `results_directory` is now in `audio_directory`.

    Raises:
        UserError: if `audio_directory` does not contain the same recordings.
        ResultsBusyError: if the write lock is held.
    """
    with (
        closing(ResultsDatabase(results_directory)) as database,
        acquire_write_lock(results_directory),
    ):
        if not audio_directory.is_dir() or not database.matches_audio_directory(audio_directory):
            raise UserError(
                f"{audio_directory} does not contain the recordings of {results_directory}, which "
                f"were read from {database.audio_directory}"
            )
        database.write_audio_directory(audio_directory)
