"""Minimal audio files for tests of headers and file names."""

import numpy as np
import soundfile

AUDIOMOTH_COMMENT = (
    "Recorded at 05:30:00 12/05/2025 (UTC{}) by AudioMoth 24526B065D325963 at medium gain"
)


def write_recordings(directory, *files, comment="none"):
    """Write 10 ms of silence to each of `files` under `directory`."""
    for file in files:
        (directory / file).parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(directory / file, "w", 8000, 1) as audio_file:
            audio_file.comment = comment
            audio_file.write(np.zeros(80))
