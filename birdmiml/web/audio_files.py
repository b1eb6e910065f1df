"""Locating the audio of a recording, for images and clips."""

from pathlib import Path
from typing import NamedTuple

from flask import abort

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.hashing import compute_content_hash
from birdmiml.survey.results import Results
from birdmiml.web.context import get_session


class AudioFile(NamedTuple):
    path: Path
    duration_s: float
    front_end: FrontEndConfig
    channel: int | None


def find_audio_file(file: str, *, is_analysed: bool) -> AudioFile | None:
    """Return the recording `file` of the results if `is_analysed`, else of the audio directory."""
    session = get_session()
    if is_analysed:
        with session.open_results() as results:
            stored = results.get_recording(file)
            return locate_analysed_audio(results, stored) if stored else None
    for recording in session.get_survey().recordings:
        if recording.file == file and recording.path:
            return AudioFile(recording.path, recording.duration_s, FrontEndConfig(), None)
    return None


def locate_analysed_audio(results: Results, recording: StoredRecording) -> AudioFile:
    """Aborts with 410 if the file of `recording` is missing, and with 409 if it has changed."""
    path = get_session().project.audio_directory / recording.file
    if not path.is_file():
        abort(410, f"{path} no longer exists.")
    if compute_content_hash(path) != recording.content_hash:
        abort(409, f"{path} has changed since it was analysed. Run the analysis again.")
    return AudioFile(path, recording.duration_s, results.front_end, results.channel)
