"""Precedence between the sources of a recording's start time and recorder name."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from birdmiml.formats import audiomoth, broadcast_wav, filenames, guano


@dataclass(frozen=True)
class RecorderMetadata:
    """`start_time` is timezone-aware only if the file gives a UTC offset."""

    start_time: datetime | None
    recorder: str
    continuous: bool
    position: tuple[float, float] | None


def parse_recorder_metadata(
    stem: str, comment: str, chunks: Mapping[bytes, bytes]
) -> RecorderMetadata:
    """Combine a file's name stem, WAV comment and RIFF metadata `chunks`.

    The start time comes from GUANO, else the AudioMoth comment, else the name, else Broadcast WAV.
    The recorder comes from the name, else the AudioMoth comment, else GUANO.
    """
    guano_start_time, guano_serial = guano.parse_chunk(chunks.get(guano.CHUNK_ID, b""))
    filename_time = filenames.parse_start_time(stem)
    start_time = (
        guano_start_time
        or audiomoth.parse_start_time(comment)
        or filename_time
        or broadcast_wav.parse_start_time(chunks.get(broadcast_wav.CHUNK_ID, b""))
    )
    # The name supplies the UTC offset that the header omits.
    if filename_time and filename_time.replace(tzinfo=None) == start_time:
        start_time = filename_time
    recorder = filenames.parse_recorder(stem) or audiomoth.parse_recorder(comment) or guano_serial
    position = guano.parse_position(chunks.get(guano.CHUNK_ID, b""))
    return RecorderMetadata(start_time, recorder, not audiomoth.is_triggered(stem), position)
