"""Creating the verdicts database, and migrating one of format 1."""

import sqlite3
from collections.abc import Callable

from birdmiml.storage.records import VERDICT_FIELDS, FieldMap
from birdmiml.storage.results_schema import get_format_version

FORMAT_VERSION = 2
VERDICT_COLUMNS: FieldMap = {**VERDICT_FIELDS, "content": "content_hash"}
# The values of the `state` column. An undone step can be redone until the next verdict.
ACTIVE, UNDONE, DISCARDED = range(3)

_FORMAT_1_SCHEMA = (
    """CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY, step INTEGER NOT NULL, made_at TEXT DEFAULT CURRENT_TIMESTAMP,
        file TEXT NOT NULL, start_s REAL, end_s REAL, low_hz REAL, high_hz REAL,
        species TEXT NOT NULL, holds INTEGER, answer TEXT NOT NULL,
        proposed TEXT, score REAL, model TEXT, queue TEXT
    )""",
    "CREATE INDEX verdicts_by_file ON verdicts (file)",
    "CREATE INDEX verdicts_by_step ON verdicts (step)",
    "CREATE TABLE thresholds (model TEXT, species TEXT, score REAL, PRIMARY KEY (model, species))",
)
_FORMAT_2_CHANGES = (
    # `content` identifies the audio, and `file` is only its name at the time. `content` is empty
    # for a format 1 verdict whose audio has not been identified.
    "ALTER TABLE verdicts ADD COLUMN content TEXT NOT NULL DEFAULT ''",
    f"ALTER TABLE verdicts ADD COLUMN state INTEGER NOT NULL DEFAULT {ACTIVE}",
    "CREATE INDEX verdicts_by_content ON verdicts (content)",
    "CREATE INDEX verdicts_by_state ON verdicts (state, step)",
    # The hash of the decoded samples, which identifies audio whose tags or container changed.
    "CREATE TABLE audio (content TEXT PRIMARY KEY, samples TEXT NOT NULL, duration_s REAL)",
    "CREATE TABLE revision (token TEXT NOT NULL)",
    "INSERT INTO revision VALUES (hex(randomblob(8)))",
    "PRAGMA user_version = 2",
)


def upgrade_schema(
    connection: sqlite3.Connection, identify_audio: Callable[[sqlite3.Connection], None]
) -> None:
    """Create or migrate the schema in one transaction. No row is deleted.

    Args:
        connection: a database whose format is below `FORMAT_VERSION`.
        identify_audio: fills the `content` column of format 1 verdicts.
    """
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        version = get_format_version(connection)  # Another process may have changed it.
        for statements in (_FORMAT_1_SCHEMA, _FORMAT_2_CHANGES)[version:]:
            for statement in statements:
                connection.execute(statement)
        if version == 1:
            identify_audio(connection)
