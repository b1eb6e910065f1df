"""Queries of the results database. Rows are the model's output, without thresholds or verdicts."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import (
    LabelledSyllables,
    SpeciesOccurrence,
    StoredRecording,
    SyllableRow,
)
from birdmiml.hashing import compute_content_hash
from birdmiml.storage.results_connection import ResultsConnection
from birdmiml.storage.results_schema import DATABASE_FILE
from birdmiml.storage.rows import (
    OCCURRENCE_COLUMNS,
    RECORDING_COLUMNS,
    SUMMARY_DTYPES,
    SYLLABLE_COLUMNS,
    decode_recording,
    decode_species_array,
    decode_syllables,
    encode_recording,
)

# `id * SHUFFLE_MULTIPLIER % SHUFFLE_MODULUS` is a pseudo-random order, the same in SQL and numpy.
SHUFFLE_MULTIPLIER, SHUFFLE_MODULUS = 40_503, 65_521

_AUDIO_SAMPLE_SIZE = 50
_NO_LIMIT = -1
_RECORDING_TABLES = ("recordings", "pending_recordings")
_RECORDING_ID = "(SELECT id FROM recordings WHERE file = ?)"
_LABELLED_IN_RANGE = (
    f"FROM syllables WHERE recording = {_RECORDING_ID} AND start_s >= ? AND start_s < ? "
    "AND max(species, sound_type) >= 0"
)
# Each condition repeats the predicate of a partial index in schema.sql, so that SQLite uses it.
_HAS_SPECIES = "species >= 0 AND species = ?"
_HAS_SOUND_TYPE = "sound_type >= 0 AND sound_type = ?"
_IS_UNKNOWN_WITH_TOP_SPECIES = "species < 0 AND top1 >= 0 AND top1 = ?"
_IS_DISAGREEMENT = "f.listed + f.present = 1 AND f.listed = ?"


class ResultsDatabase(ResultsConnection):
    """The queries of `results.sqlite`. A species is an index into `species`."""

    def matches_audio_directory(self, directory: Path) -> bool:
        """Return whether most of a sample of the recordings are in `directory`, unmodified."""
        sample = self.connection.execute(
            "SELECT file, content FROM recordings WHERE status != ? ORDER BY content LIMIT ?",
            (FAILED, _AUDIO_SAMPLE_SIZE),
        ).fetchall()
        match_count = sum(
            compute_content_hash(directory / file) == content_hash for file, content_hash in sample
        )
        return not sample or 2 * match_count > len(sample)

    def iter_recordings(self, *, include_pending: bool = False) -> Iterator[StoredRecording]:
        """Yield every recording, including failed ones, in order of file name."""
        tables = _RECORDING_TABLES if include_pending else ("recordings",)
        streams = [self._select_recordings("ORDER BY file", table=table) for table in tables]
        return heapq.merge(*streams, key=lambda recording: recording.file)

    def iter_analysed_recordings(self) -> Iterator[StoredRecording]:
        """Yield the recordings that did not fail, in unspecified order."""
        return self._select_recordings("WHERE status != ?", FAILED)

    def get_recording(self, file: str) -> StoredRecording | None:
        """Return the recording `file`, which may be pending, or None."""
        for table in _RECORDING_TABLES:
            for recording in self._select_recordings("WHERE file = ?", file, table=table):
                return recording
        return None

    def get_content_hash(self, file: str) -> str | None:
        """Return the content hash of `file`, or None if it is absent, pending or failed."""
        query = "SELECT content FROM recordings WHERE file = ? AND status != ?"
        row = self.connection.execute(query, (file, FAILED)).fetchone()
        return row[0] if row else None

    def find_files(self, content_hash: str) -> list[str]:
        """Return the analysed files that have `content_hash`, in sorted order."""
        query = "SELECT file FROM recordings WHERE content = ? AND status != ? ORDER BY file"
        return [file for (file,) in self.connection.execute(query, (content_hash, FAILED))]

    def count_pending_recordings(self) -> int:
        return self._fetch_value("SELECT count(*) FROM pending_recordings")

    def find_recording_with_syllables(self) -> StoredRecording | None:
        return next(self._select_recordings("WHERE n_syllables > 0 LIMIT 1"), None)

    def has_recordings(self) -> bool:
        return bool(self._fetch_value("SELECT EXISTS (SELECT 1 FROM recordings)"))

    def get_sites(self) -> list[str]:
        """Return the distinct sites in sorted order."""
        query = "SELECT site FROM recordings UNION SELECT site FROM pending_recordings ORDER BY 1"
        return [site for (site,) in self.connection.execute(query)]

    def get_species_scores(self, file: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each species' score and `PresenceState`, read-only; empty if `file` failed."""
        species_count = len(self.settings.get("species", ()))
        scores, states = (
            decode_species_array(self._read_summary(column, file), column, species_count)
            for column in ("scores", "present")
        )
        return scores, states

    def get_silent_windows(self, file: str) -> np.ndarray:
        """Return, for each 10 s window of `file`, whether it is digital silence."""
        return np.frombuffer(self._read_summary("silent", file), SUMMARY_DTYPES["silent"])

    def read_syllables(self, file: str, start_s: float, end_s: float) -> LabelledSyllables:
        """Return the syllables that start in [`start_s`, `end_s`) as columns, in time order."""
        cursor = self.connection.execute(
            f"SELECT {', '.join(SYLLABLE_COLUMNS)}, outline FROM syllables WHERE recording = "
            f"{_RECORDING_ID} AND start_s >= ? AND start_s < ? ORDER BY start_s, id",
            (file, float(start_s), float(end_s)),
        )
        return decode_syllables(cursor.fetchall())

    def read_labels(self, file: str, start_s: float, end_s: float) -> np.ndarray:
        """Return rows of (species, sound type, score) for the labelled syllables of a range."""
        query = f"SELECT species, sound_type, score {_LABELLED_IN_RANGE}"
        rows = self.connection.execute(query, (file, float(start_s), float(end_s))).fetchall()
        return np.array(rows, float).reshape(-1, 3)

    def query_syllables_between(self, file: str, start_s: float, end_s: float) -> list[SyllableRow]:
        """Return the syllables that start in [`start_s`, `end_s`) as rows, in time order."""
        condition = f"s.recording = {_RECORDING_ID} AND s.start_s >= ? AND s.start_s < ?"
        parameters = file, float(start_s), float(end_s)
        return self._select_syllables(condition, parameters, "s.start_s, s.id")

    def get_syllable(self, syllable_id: int) -> SyllableRow | None:
        return next(iter(self._select_syllables("s.id = ?", (int(syllable_id),), "s.id", 1)), None)

    def get_first_syllable(self, file: str) -> SyllableRow | None:
        rows = self._select_syllables(f"s.recording = {_RECORDING_ID}", (file,), "s.start_s", 1)
        return next(iter(rows), None)

    def query_top_syllables(self, species: int, limit: int) -> list[SyllableRow]:
        """Return up to `limit` syllables labelled `species`, by descending score."""
        return self._select_syllables(_HAS_SPECIES, (int(species),), "s.score DESC", limit)

    def query_typical_syllables(self, sound_type: int, limit: int) -> list[SyllableRow]:
        """Return up to `limit` syllables of `sound_type`, by descending typicality."""
        return self._select_syllables(_HAS_SOUND_TYPE, (int(sound_type),), "s.score DESC", limit)

    def sample_species_syllables(self, species: int, size: int) -> list[SyllableRow]:
        """Draw two deterministic samples of about `size` syllables each, and concatenate them.

        The first is of the syllables labelled `species`, and the second of the unknown syllables
        for which it has the highest score.
        """
        labelled_rows = self._sample_syllables(_HAS_SPECIES, species, size)
        return labelled_rows + self._sample_syllables(_IS_UNKNOWN_WITH_TOP_SPECIES, species, size)

    def sample_sound_type_syllables(self, sound_type: int, size: int) -> list[SyllableRow]:
        """Draw a deterministic sample of about `size` syllables of `sound_type`."""
        return self._sample_syllables(_HAS_SOUND_TYPE, sound_type, size)

    def count_syllables_by_species(self) -> dict[int, int]:
        """Return the syllable count of each species that has any."""
        query = "SELECT species, count(*) FROM syllables WHERE species >= 0 GROUP BY 1"
        return dict(self.connection.execute(query))

    def count_syllables_by_sound_type(self) -> dict[int, int]:
        """Return the syllable count of each sound type that has any."""
        query = "SELECT sound_type, count(*) FROM syllables WHERE sound_type >= 0 GROUP BY 1"
        return dict(self.connection.execute(query))

    def count_syllables_above(self, species: int, min_score: float) -> int:
        """Count the syllables labelled `species` with a score of at least `min_score`."""
        query = f"SELECT count(*) FROM syllables WHERE {_HAS_SPECIES} AND score >= ?"
        return self._fetch_value(query, int(species), float(min_score))

    def count_syllables_between(
        self, file: str, start_s: float, end_s: float
    ) -> list[tuple[int, int, int]]:
        """Return (species, sound type, count) for the labelled syllables of a time range."""
        query = f"SELECT species, sound_type, count(*) {_LABELLED_IN_RANGE} GROUP BY 1, 2"
        return self.connection.execute(query, (file, float(start_s), float(end_s))).fetchall()

    def count_listed_species(self) -> dict[str, int]:
        """Return the number of the model's species listed for each file that has any."""
        query = (
            "SELECT file, count(*) FROM findings JOIN recordings ON id = recording "
            "WHERE listed = 1 GROUP BY recording"
        )
        return dict(self.connection.execute(query))

    def query_best_occurrences(
        self, species: int, site: str, limit: int
    ) -> list[SpeciesOccurrence]:
        """Return up to `limit` occurrences of `species` at `site`, by descending `best_score`."""
        condition = "f.species = ? AND f.site = ? AND f.n_syllables > 0"
        parameters = int(species), site
        return list(self._select_occurrences(condition, parameters, "f.best_score DESC", limit))

    def query_disagreements(
        self, *, listed: bool, species: int | None = None, limit: int | None = None
    ) -> list[SpeciesOccurrence]:
        """Return the occurrences on which the model and the lists disagree, strongest first.

        Args:
            listed: true for species listed but not found, false for those found but not listed.
            species: restricts the result to one species.
            limit: the maximum number of rows, or None for all.
        """
        condition, parameters = _IS_DISAGREEMENT, [int(listed)]
        if species is not None:
            # The unary plus stops SQLite from preferring the species index.
            condition += " AND +f.species = ?"
            parameters.append(int(species))
        order = "f.score" if listed else "f.score DESC"
        row_limit = _NO_LIMIT if limit is None else limit
        return list(self._select_occurrences(condition, parameters, order, row_limit))

    def _fetch_value(self, query: str, *parameters: object) -> Any:
        return self.connection.execute(query, parameters).fetchone()[0]

    def _read_summary(self, column: str, file: str) -> bytes:
        query = f"SELECT {column} FROM summaries WHERE recording = {_RECORDING_ID}"
        row = self.connection.execute(query, (file,)).fetchone()
        return row[0] if row else b""

    def _select_recordings(
        self, clause: str, *parameters: object, table: str = "recordings"
    ) -> Iterator[StoredRecording]:
        query = f"SELECT {', '.join(RECORDING_COLUMNS)} FROM {table} {clause}"
        for row in self.connection.execute(query, parameters):
            yield decode_recording(row)

    def _select_syllables(
        self, condition: str, parameters: Sequence[object], order: str, limit: int = _NO_LIMIT
    ) -> list[SyllableRow]:
        # CROSS JOIN fixes the join order, so that an index of `syllables` drives the query.
        query = (
            f"SELECT s.id, r.file, r.site, {', '.join(f's.{name}' for name in SYLLABLE_COLUMNS)} "
            "FROM syllables s CROSS JOIN recordings r ON r.id = s.recording "
            f"WHERE {condition} ORDER BY {order} LIMIT ?"
        )
        return list(map(SyllableRow._make, self.connection.execute(query, (*parameters, limit))))

    def _sample_syllables(self, condition: str, label: int, size: int) -> list[SyllableRow]:
        population = f"FROM syllables WHERE {condition}"
        population_size = self._fetch_value(f"SELECT count(*) {population}", int(label))
        shuffled_id = f"id * {SHUFFLE_MULTIPLIER} % {SHUFFLE_MODULUS}"
        is_sampled = f"s.id IN (SELECT id {population} AND {shuffled_id} < ?)"
        cutoff = SHUFFLE_MODULUS * size / max(population_size, 1)
        return self._select_syllables(is_sampled, (int(label), cutoff), "s.id")

    def _select_occurrences(
        self, condition: str, parameters: Sequence[object], order: str, limit: int = _NO_LIMIT
    ) -> Iterator[SpeciesOccurrence]:
        query = (
            f"SELECT r.file, {', '.join(f'f.{name}' for name in OCCURRENCE_COLUMNS)} "
            "FROM findings f CROSS JOIN recordings r ON r.id = f.recording "
            f"WHERE {condition} ORDER BY {order} LIMIT ?"
        )
        return map(SpeciesOccurrence._make, self.connection.execute(query, (*parameters, limit)))


def read_store_version(results_directory: Path) -> tuple[int, int]:
    """Return a value that changes when the database is written: its mtime and its log's size."""
    modified_ns = log_bytes = 0
    with suppress(FileNotFoundError):
        modified_ns = (results_directory / DATABASE_FILE).stat().st_mtime_ns
        log_bytes = (results_directory / f"{DATABASE_FILE}-wal").stat().st_size
    return modified_ns, log_bytes


def is_same_row(first: StoredRecording, second: StoredRecording) -> bool:
    """Return whether two recordings are stored identically. Unlike `==`, compare UTC offsets."""
    return encode_recording(first) == encode_recording(second)
