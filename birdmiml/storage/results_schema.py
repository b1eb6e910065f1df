"""Creating the results database, and migrating one of an earlier format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.files import write_atomically

DATABASE_FILE = "results.sqlite"
FORMAT_VERSION = 2

# None of these statements rewrites a table.
_FORMAT_1_MIGRATION = (
    "ALTER TABLE recordings ADD COLUMN familiarity REAL",
    "ALTER TABLE recordings ADD COLUMN latitude REAL",
    "ALTER TABLE recordings ADD COLUMN longitude REAL",
    "ALTER TABLE recordings ADD COLUMN zone TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE syllables ADD COLUMN source INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX recordings_by_content ON recordings (content)",
    "CREATE TABLE pending_recordings AS SELECT * FROM recordings WHERE 0",
    "CREATE UNIQUE INDEX pending_by_file ON pending_recordings (file)",
    "CREATE TABLE vectors "
    "(first_syllable INTEGER PRIMARY KEY, recording INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE INDEX vectors_by_recording ON vectors (recording)",
    # A run drops this index when it starts, and builds it again when it finishes.
    "INSERT INTO settings SELECT 'interrupted', 'true' "
    "WHERE NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'named_syllables')",
    "PRAGMA user_version = 2",
)


def read_schema() -> str:
    """Return the statements that create any missing table or index."""
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


def create_database(path: Path) -> None:
    """Atomically create an empty results database at `path`."""
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    with (
        write_atomically(path) as temporary_path,
        closing(sqlite3.connect(temporary_path)) as connection,
    ):
        connection.executescript(
            f"BEGIN; {read_schema()} PRAGMA user_version = {FORMAT_VERSION}; COMMIT; "
            "PRAGMA journal_mode = WAL;"
        )


def migrate_database(connection: sqlite3.Connection, path: Path) -> None:
    """Bring the database at `path` to `FORMAT_VERSION` in one transaction.

    Raises:
        UserError: if it has a newer format.
    """
    version = get_format_version(connection)
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has the newer format {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade birdmiml"
        )
    if version == 1:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if get_format_version(connection) == 1:  # Another process may have migrated it.
                for statement in _FORMAT_1_MIGRATION:
                    connection.execute(statement)


def get_format_version(connection: sqlite3.Connection) -> int:
    """Return the format of the database of `connection`; 0 if it has no schema."""
    return connection.execute("PRAGMA user_version").fetchone()[0]
