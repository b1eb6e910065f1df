"""Recognising reviewed audio whose file has changed only in its tags or its lossless container."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from birdmiml.audio.source import AudioSource, UnreadableAudioError
from birdmiml.hashing import compute_content_hash
from birdmiml.storage.results_database import ResultsDatabase

_N_BLOCKS = 8
_BLOCK_FRAMES = 4096
_DURATION_TOLERANCE_S = 0.1


def compute_sample_hash(path: Path) -> str:
    """Hash the length and evenly spaced blocks of the decoded samples of the file at `path`.

    Returns:
        An empty string if the file is unreadable, or if a block is digital silence, in which case
        the blocks may not distinguish it from other audio.
    """
    try:
        with AudioSource(path) as source:
            digest = hashlib.sha256(f"{source.sample_rate_hz} {source.n_frames}".encode())
            for index in range(_N_BLOCKS):
                start_frame = source.n_frames * (2 * index + 1) // (2 * _N_BLOCKS)
                block = source.read_frames(start_frame, _BLOCK_FRAMES)
                if not block.any():
                    return ""
                digest.update(block.astype("<f4").tobytes())
    except UnreadableAudioError:
        return ""
    return digest.hexdigest()[:32]


def _record_sample_hashes(
    connection: sqlite3.Connection, database: ResultsDatabase, content_hashes: Iterable[str]
) -> None:
    """Add to the `audio` table each of `content_hashes` whose file is readable and unchanged."""
    for content_hash in set(content_hashes) - {""}:
        if connection.execute("SELECT 1 FROM audio WHERE content = ?", (content_hash,)).fetchone():
            continue
        for path, duration_s in _iter_intact_files(database, content_hash):
            row = content_hash, compute_sample_hash(path), duration_s
            connection.execute("INSERT OR IGNORE INTO audio VALUES (?, ?, ?)", row)
            connection.commit()  # Decoding many files must not block a reviewer's verdict.
            break


def relink_verdicts(connection: sqlite3.Connection, database: ResultsDatabase) -> None:
    """Move the verdicts on each absent file to a recording that has the same samples."""
    reviewed_hashes = [
        row[0] for row in connection.execute("SELECT DISTINCT content FROM verdicts")
    ]
    _record_sample_hashes(connection, database, reviewed_hashes)
    query = "SELECT content, samples, duration_s FROM audio WHERE content = ? AND samples != ''"
    absent_rows = [
        row
        for content_hash in reviewed_hashes
        if not database.find_files(content_hash)
        for row in connection.execute(query, (content_hash,))
    ]
    if not absent_rows:
        return
    durations_s = {duration_s for *_, duration_s in absent_rows}
    candidate_hashes = {
        recording.content_hash
        for recording in database.iter_analysed_recordings()
        if any(abs(recording.duration_s - other) < _DURATION_TOLERANCE_S for other in durations_s)
    }
    _record_sample_hashes(connection, database, candidate_hashes)
    for old_hash, sample_hash, _ in absent_rows:
        rows = connection.execute("SELECT content FROM audio WHERE samples = ?", (sample_hash,))
        if new_hashes := candidate_hashes.intersection(row[0] for row in rows):
            statement = "UPDATE verdicts SET content = ? WHERE content = ?"
            connection.execute(statement, (min(new_hashes), old_hash))


def _iter_intact_files(
    database: ResultsDatabase, content_hash: str
) -> Iterator[tuple[Path, float]]:
    for file in database.find_files(content_hash) if database.stored_audio_directory else ():
        path, recording = database.audio_directory / file, database.get_recording(file)
        if recording and compute_content_hash(path) == content_hash:
            yield path, recording.duration_s
