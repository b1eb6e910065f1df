"""Identifying the audio of format 1 verdicts, which recorded only a file name."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence

from birdmiml.storage.results_database import ResultsDatabase

# The maximum difference of each time (s) and each frequency (Hz) between two boxes of one sound:
# after rounding, and after analysis with other settings.
_ROUNDING_TOLERANCE = (0.001, 1.0)
_REANALYSIS_TOLERANCE = (0.03, 200.0)
_MAX_COMPARED_BOXES = 20

Bounds = Sequence[float]


def identify_verdict_audio(
    connection: sqlite3.Connection, database: ResultsDatabase, *, is_migration: bool = False
) -> None:
    """Set the `content` of each verdict that has none, if `database` contains its audio.

    The audio is the file of the same name if that has syllables at its boxes, or else the one
    recording that has exactly those boxes.

    Args:
        is_migration: the results are those that were reviewed, so failing that, the file of the
            same name is accepted if it is older than the verdict.
    """
    rows = connection.execute(
        "SELECT id, file, CAST(strftime('%s', made_at) AS INTEGER), model, "
        "start_s, end_s, low_hz, high_hz FROM verdicts WHERE content = '' ORDER BY id"
    )
    groups = defaultdict(list)
    for verdict_id, file, made_at_s, model_id, *bounds in rows.fetchall():
        recording = database.get_recording(file)
        # `made_at` is truncated to seconds.
        is_older = bool(recording and recording.modified_ns // 10**9 <= (made_at_s or 0))
        groups[file, is_older, model_id].append((verdict_id, bounds))
    for (file, is_older, _), members in groups.items():
        boxes = [bounds for _, bounds in members[:_MAX_COMPARED_BOXES]]
        if content_hash := _find_content_hash(
            database, file, boxes, trust_name=is_migration and is_older
        ):
            connection.executemany(
                "UPDATE verdicts SET content = ? WHERE id = ?",
                [(content_hash, verdict_id) for verdict_id, _ in members],
            )


def _find_content_hash(
    database: ResultsDatabase, file: str, boxes: Sequence[Bounds], *, trust_name: bool
) -> str | None:
    named_hash = database.get_content_hash(file)
    if named_hash and _match_boxes(database, boxes, _REANALYSIS_TOLERANCE, file):
        return named_hash
    if len(exact_hashes := _match_boxes(database, boxes, _ROUNDING_TOLERANCE)) == 1:
        return exact_hashes[0]
    return named_hash if trust_name else None


def _match_boxes(
    database: ResultsDatabase,
    boxes: Sequence[Bounds],
    tolerance: tuple[float, float],
    file: str | None = None,
) -> list[str]:
    """Return the content hashes of the recordings with a syllable at most of `boxes`."""
    query = (
        "SELECT DISTINCT content FROM recordings r CROSS JOIN syllables s ON s.recording = r.id "
        "WHERE s.start_s BETWEEN :start_s - :time_s AND :start_s + :time_s "
        "AND abs(end_s - :end_s) <= :time_s "
        "AND max(abs(low_hz - :low_hz), abs(high_hz - :high_hz)) <= :frequency_hz"
    ) + ("" if file is None else " AND file = :file")
    names = "start_s", "end_s", "low_hz", "high_hz", "time_s", "frequency_hz", "file"
    match_counts = Counter(
        content_hash
        for bounds in boxes
        for (content_hash,) in database.connection.execute(
            query, dict(zip(names, (*bounds, *tolerance, file), strict=True))
        )
    )
    return [content_hash for content_hash, count in match_counts.items() if 2 * count > len(boxes)]
