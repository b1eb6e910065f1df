"""Fixed-size chunks of recordings, which any worker can analyse in bounded memory."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from birdmiml.audio.windows import count_windows
from birdmiml.domain.recordings import Recording

CHUNK_WINDOWS = 30


class AudioChunk(NamedTuple):
    """A range of consecutive window indices in a recording."""

    recording: Recording
    windows: range


def count_chunks(recording: Recording) -> int:
    """Return the length of `split_into_chunks(recording)`."""
    return math.ceil(count_windows(recording.duration_s) / CHUNK_WINDOWS)


def split_into_chunks(recording: Recording) -> list[AudioChunk]:
    """Split `recording` into consecutive chunks of at most `CHUNK_WINDOWS` windows."""
    windows = range(count_windows(recording.duration_s))
    return [
        AudioChunk(recording, windows[start : start + CHUNK_WINDOWS])
        for start in windows[::CHUNK_WINDOWS]
    ]


def batch_chunks(chunks: Iterable[AudioChunk]) -> Iterator[list[AudioChunk]]:
    """Group consecutive `chunks` up to `CHUNK_WINDOWS` windows, to amortise per-task overhead."""
    batch: list[AudioChunk] = []
    n_windows = 0
    for chunk in chunks:
        if n_windows + len(chunk.windows) > CHUNK_WINDOWS:
            yield batch
            batch, n_windows = [], 0
        batch.append(chunk)
        n_windows += len(chunk.windows)
    if batch:
        yield batch
