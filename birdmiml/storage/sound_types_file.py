"""The sound types of a results directory, saved so that their numbers are stable across runs."""

from pathlib import Path
from typing import NamedTuple

from birdmiml.model.sound_types import SoundTypes
from birdmiml.storage.record_file import load_record, save_record

SOUND_TYPES_FILE = ".sound-types.zip"
_MEMBER_NAME = "types"


class SavedSoundTypes(NamedTuple):
    """Sound types, with the extractor's key and the survey's window count when they were fitted."""

    extractor_key: str
    n_windows: int
    sound_types: SoundTypes


def load_sound_types(results_directory: Path) -> SavedSoundTypes | None:
    """Return the sound types in `results_directory`, or None if they are missing or unreadable."""
    record = load_record(results_directory / SOUND_TYPES_FILE, _MEMBER_NAME)
    return SavedSoundTypes(*record) if record else None


def save_sound_types(results_directory: Path, saved: SavedSoundTypes) -> None:
    """Atomically replace the sound types in `results_directory`."""
    save_record(results_directory / SOUND_TYPES_FILE, _MEMBER_NAME, saved)
