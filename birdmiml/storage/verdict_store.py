"""The database of verdicts and thresholds: the only results that a run cannot regenerate."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from birdmiml.domain.verdicts import Verdict, select_current
from birdmiml.errors import UserError
from birdmiml.storage.audio_identity import relink_verdicts
from birdmiml.storage.legacy_verdicts import identify_verdict_audio
from birdmiml.storage.records import to_attributes, to_stored_fields
from birdmiml.storage.results_database import ResultsDatabase
from birdmiml.storage.results_schema import DATABASE_FILE, get_format_version
from birdmiml.storage.verdict_names import assign_content_hash, attach_verdicts, rename_verdict
from birdmiml.storage.verdict_schema import (
    ACTIVE,
    DISCARDED,
    FORMAT_VERSION,
    UNDONE,
    VERDICT_COLUMNS,
    upgrade_schema,
)

VERDICTS_FILE = "verdicts.sqlite"

_BUSY_TIMEOUT_S = 20
_COLUMNS = ", ".join(VERDICT_COLUMNS)


class VerdictStore:
    """The verdicts and thresholds of one results directory. Only a write creates the file.

    A verdict belongs to audio content. It is returned under the name of each recording that has
    that content, and is retained while there is none. No verdict is ever deleted.

    Each method opens its own connection, and raises UserError if the file is unusable or has a
    newer format.

    Args:
        database: the results that name the recordings; by default each method opens them.
    """

    def __init__(self, results_directory: Path, database: ResultsDatabase | None = None) -> None:
        self.path = Path(results_directory) / VERDICTS_FILE
        self._database = database

    def add_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        """Save `verdicts` as one undo step. They are durable when this method returns.

        Raises:
            UserError: if a verdict's file is not analysed, or has other content than it states.
        """
        with self._open_results() as database:
            if database:
                verdicts = [assign_content_hash(verdict, database) for verdict in verdicts]
        next_step_query = "SELECT coalesce(max(step), 0) + 1 FROM verdicts"
        with self._begin_transaction() as connection:
            connection.execute("UPDATE verdicts SET state = ? WHERE state = ?", (DISCARDED, UNDONE))
            (step,) = connection.execute(next_step_query).fetchone()
            connection.executemany(
                f"INSERT INTO verdicts (step, {_COLUMNS}) VALUES (?{', ?' * len(VERDICT_COLUMNS)})",
                [
                    (step, *to_stored_fields(verdict, VERDICT_COLUMNS).values())
                    for verdict in verdicts
                ],
            )

    def undo_last_step(self) -> list[Verdict]:
        """Withdraw and return the last step's verdicts, restoring earlier ones on their boxes."""
        return self._change_step_state("max", ACTIVE, UNDONE)

    def redo_last_step(self) -> list[Verdict]:
        """Restore and return the step that was undone last, unless a verdict was added since."""
        return self._change_step_state("min", UNDONE, ACTIVE)

    def can_undo(self) -> bool:
        return bool(self._fetch_rows("SELECT 1 FROM verdicts WHERE state = ? LIMIT 1", ACTIVE))

    def can_redo(self) -> bool:
        return bool(self._fetch_rows("SELECT 1 FROM verdicts WHERE state = ? LIMIT 1", UNDONE))

    def get_verdicts(self, file: str | None = None, *, distinct: bool = False) -> list[Verdict]:
        """Return the current verdicts of `file`, or of all recordings, oldest first.

        Args:
            distinct: return each verdict once, even if several recordings have its content.
        """
        if not self.path.exists():
            return []
        with self._open_results() as database:
            if file is None:
                return attach_verdicts(self.get_stored_verdicts(), database, distinct=distinct)
            content_hash = database.get_content_hash(file) if database else ""
            # The unary plus stops SQLite from preferring the state index.
            condition = f"+state = {ACTIVE} AND content = ? AND (content != '' OR file = ?)"
            verdicts = select_current(self._select_verdicts(condition, content_hash, file))
            return [rename_verdict(verdict, file, database) for verdict in verdicts]

    def get_stored_verdicts(self) -> list[Verdict]:
        """Return the current verdicts as they were saved, including those on absent audio."""
        return select_current(self._select_verdicts("state = ?", ACTIVE))

    def get_detached_verdicts(self) -> list[Verdict]:
        """Return the current verdicts on audio that the results do not contain."""
        verdicts = self.get_stored_verdicts()
        with self._open_results() as database:
            return [
                item for item in verdicts if not attach_verdicts([item], database, distinct=True)
            ]

    def get_reviewed_boxes(self) -> set[tuple[str, tuple[float, ...]]]:
        """Return the content hash and bounds of every verdict, even one undone or replaced."""
        rows = self._fetch_rows("SELECT content, start_s, end_s, low_hz, high_hz FROM verdicts")
        return {(content_hash, tuple(bounds)) for content_hash, *bounds in rows}

    def get_sample_hashes(self) -> dict[str, str]:
        """Map content hashes to `compute_sample_hash`, for the audio where it is known."""
        return dict(self._fetch_rows("SELECT content, samples FROM audio WHERE samples != ''"))

    def get_revision(self) -> str:
        """Return a token that changes on every write; empty if nothing has been written."""
        return "".join(token for (token,) in self._fetch_rows("SELECT token FROM revision"))

    def get_thresholds(self, model_id: str) -> dict[str, float]:
        """Return the minimum accepted score of each species that has one for `model_id`."""
        query = "SELECT species, score FROM thresholds WHERE model = ?"
        return dict(self._fetch_rows(query, model_id))

    def set_thresholds(self, model_id: str, thresholds: Mapping[str, float]) -> None:
        """Replace all thresholds of `model_id`."""
        with self._begin_transaction() as connection:
            connection.execute("DELETE FROM thresholds WHERE model = ?", (model_id,))
            rows = [(model_id, species, score) for species, score in thresholds.items()]
            connection.executemany("INSERT INTO thresholds VALUES (?, ?, ?)", rows)

    def migrate_file(self) -> None:
        """Bring the file, if it exists, to the current format."""
        self.get_revision()

    def reattach_verdicts(self) -> None:
        """Record the samples of reviewed audio, and find the audio of detached verdicts."""
        with self._open_results() as database:
            if database and self.path.exists():
                with self._begin_transaction() as connection:
                    identify_verdict_audio(connection, database)
                    relink_verdicts(connection, database)

    def _change_step_state(self, aggregate: str, old_state: int, new_state: int) -> list[Verdict]:
        step = f"step = (SELECT {aggregate}(step) FROM verdicts WHERE state = {old_state})"
        with self._begin_transaction() as connection:
            query = f"SELECT {_COLUMNS} FROM verdicts WHERE {step} ORDER BY id"
            verdicts = list(map(_decode_verdict, connection.execute(query)))
            connection.execute(f"UPDATE verdicts SET state = ? WHERE {step}", (new_state,))
        with self._open_results() as database:
            return attach_verdicts(verdicts, database, distinct=True) or verdicts

    def _select_verdicts(self, condition: str, *parameters: object) -> list[Verdict]:
        query = f"SELECT {_COLUMNS} FROM verdicts WHERE {condition} ORDER BY id"
        return list(map(_decode_verdict, self._fetch_rows(query, *parameters)))

    def _fetch_rows(self, query: str, *parameters: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._open_connection() as connection:
            return connection.execute(query, parameters).fetchall()

    def _identify_audio(self, connection: sqlite3.Connection) -> None:
        with self._open_results() as database:
            if database:
                identify_verdict_audio(connection, database, is_migration=True)

    @contextmanager
    def _open_results(self) -> Iterator[ResultsDatabase | None]:
        if self._database or not (self.path.parent / DATABASE_FILE).exists():
            yield self._database
        else:
            with closing(ResultsDatabase(self.path.parent, snapshot=True)) as database:
                yield database

    @contextmanager
    def _begin_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._open_connection() as connection, connection:
            # EXTRA also syncs the directory; otherwise a power failure could roll the commit back.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            if connection.total_changes:
                connection.execute("UPDATE revision SET token = hex(randomblob(8))")

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_TIMEOUT_S)) as connection:
                version = get_format_version(connection)
                if version > FORMAT_VERSION:
                    raise UserError(
                        f"{self.path} has format {version}, and this release reads up to "
                        f"{FORMAT_VERSION}; upgrade birdmiml"
                    )
                if version < FORMAT_VERSION:
                    upgrade_schema(connection, self._identify_audio)
                yield connection
        except sqlite3.Error as error:
            raise UserError(
                f"cannot access {self.path} ({error}); check that the disk is writable and has "
                "free space, or restore a copy if the file is damaged"
            ) from error


def _decode_verdict(values: Sequence[Any]) -> Verdict:
    row = dict(zip(VERDICT_COLUMNS, values, strict=True))
    row["holds"] = bool(row["holds"])
    return Verdict(**to_attributes(row, VERDICT_COLUMNS))
