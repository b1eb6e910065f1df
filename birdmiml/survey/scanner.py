"""Listing the files in an audio directory, and reading the headers of its recordings."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile

from birdmiml.audio.source import AudioSource, UnreadableAudioError
from birdmiml.domain.recordings import AUDIO_SUFFIXES, DAMAGED, FAILED, OK, Recording
from birdmiml.formats import audiomoth
from birdmiml.formats.filenames import parse_coordinates
from birdmiml.formats.recorder_metadata import parse_recorder_metadata
from birdmiml.storage.results_database import DATABASE_FILE

_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_SYSTEM_NAME = re.compile(
    r"\..*|\$recycle\.bin|recycler|system volume information|__macosx|@eadir|#recycle|lost\+found"
)


@dataclass(frozen=True)
class DirectoryListing:
    """The input files under one directory. All paths are absolute.

    Attributes:
        audio_files: Pairs of `Recording.file` and path, sorted by the former. An inaccessible
            subdirectory is included, so that it is reported as a failed recording.
        text_paths: Candidate annotation files, sorted by directory and then by name.
    """

    audio_files: list[tuple[str, Path]]
    text_paths: list[Path]


def scan_directory(directory: Path) -> DirectoryListing:
    """List `directory` recursively, skipping hidden, system and nested results directories."""
    audio_files, text_paths = [], []
    for file, path in _iter_files(directory.absolute(), "", {directory.resolve()}):
        if file.lower().endswith(_TEXT_SUFFIXES):
            text_paths.append(path)
        elif file.lower().endswith((*AUDIO_SUFFIXES, "/")):
            audio_files.append((file, path))
    text_paths.sort(key=lambda path: (path.parent.parts, path.name))
    return DirectoryListing(sorted(audio_files), text_paths)


def read_recording(file: str, path: Path) -> Recording:
    """Read the metadata of one audio file from its header and name. `site` is not set.

    An unreadable file gives a recording with status FAILED instead of an exception.
    """
    recording = Recording(file, path=path, status=FAILED)
    comment, chunks = "", {}
    try:
        stat = path.stat()
        recording = replace(recording, size_bytes=stat.st_size, mtime_ns=stat.st_mtime_ns)
        with AudioSource(path) as source:
            comment, chunks = source.comment, source.metadata
            recording = replace(
                recording,
                duration_s=source.duration_s,
                sample_rate_hz=source.sample_rate_hz,
                n_channels=source.n_channels,
                status=DAMAGED if source.damage else OK,
                reason=source.damage,
            )
    except UnreadableAudioError as error:
        recording = replace(recording, reason=str(error))
    except OSError as error:
        recording = replace(recording, reason=f"cannot be opened: {error.strerror}")
    if audiomoth.is_split(comment):  # The artist field retains the device id.
        with suppress(soundfile.SoundFileError), soundfile.SoundFile(path) as audio_file:
            comment += f" {audio_file.artist}"
    stem = file.rpartition("/")[2].rpartition(".")[0]
    metadata = parse_recorder_metadata(stem, comment, chunks)
    latitude, longitude = metadata.position or parse_coordinates(file) or (None, None)
    has_zone = metadata.start_time is not None and metadata.start_time.tzinfo is not None
    return replace(
        recording,
        start_time=metadata.start_time,
        recorder=metadata.recorder,
        continuous=metadata.continuous,
        latitude=latitude,
        longitude=longitude,
        needs_clock_zone=audiomoth.is_split(comment) and not has_zone,
    )


def _iter_files(directory: Path, prefix: str, ancestors: set[Path]) -> Iterator[tuple[str, Path]]:
    """Yield relative names and paths. The name of an inaccessible subdirectory ends with `/`.

    Symbolic links are followed, except to one of the resolved `ancestors`.
    """
    try:
        entries = list(os.scandir(directory))
    except PermissionError:
        if not prefix:
            raise
        yield prefix, directory
        return
    for entry in entries:
        if _SYSTEM_NAME.fullmatch(entry.name.lower()):
            continue
        # Escape invalid Unicode, which could not be stored or printed.
        file = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        path = directory / entry.name
        if not entry.is_dir():
            yield file, path
            continue
        resolved_path = path.resolve()
        if resolved_path not in ancestors and not os.path.lexists(path / DATABASE_FILE):
            yield from _iter_files(path, f"{file}/", ancestors | {resolved_path})
