"""Directories of clips named by species, as in BirdNET training sets and xeno-canto downloads."""

import re
from collections.abc import Container, Sequence

from birdmiml.text import normalise_key, normalise_text

# Directories above or below a species directory that name neither a species nor a site.
_GROUPING_DIRECTORY = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?)([ _-]?(data|set|audio))?|dataset|data\d?|audio"
    r"|recordings?|clips?|wavs?|mp3s?|flac|raw|songs?|calls?|(alarm|flight)[ _-]calls?|[\d_. -]*",
    re.IGNORECASE,
)
_BIRDNET_LABEL = re.compile(r"([A-Z][a-z]+ [a-z -]+)_([^_]+)")
_PREDICTED_CLIP = re.compile(r"\d{3,}_unverified_.*\ds\.wav")
_BIRDNET_NON_EVENT = "other"


def split_species_directory(directories: Sequence[str]) -> tuple[list[str], str]:
    """Return the directories above a clip's species directory, and that directory or ""."""
    names = [name for name in directories if not _GROUPING_DIRECTORY.fullmatch(name)]
    return names[:-1], names[-1] if names else ""


def is_predicted_clip(file: str) -> bool:
    """Return whether `export --format clips` wrote `file` for a name that nobody verified."""
    return bool(_PREDICTED_CLIP.fullmatch(file.rpartition("/")[2]))


def parse_names(directory: str, known_name_keys: Container[str]) -> list[str]:
    """Return the unresolved species names in the name `directory`.

    BirdNET names a directory `Scientific name_Common Name`, joins several such labels with commas,
    and prefixes `-` to a directory of counter-examples, which names no species that is present.
    """
    directory = normalise_text(directory)
    if normalise_key(directory) in known_name_keys:
        return [directory]
    if directory.startswith("-"):
        return []
    if normalise_key(directory) == _BIRDNET_NON_EVENT:
        return ["noise"]
    matches = [_BIRDNET_LABEL.fullmatch(label.strip()) for label in directory.split(",")]
    if labels := [match.groups() for match in matches if match and all(matches)]:
        return [
            scientific if normalise_key(scientific) in known_name_keys else common
            for scientific, common in labels
        ]
    words = directory.split("_")
    return [words[0] if len(words) == 2 and words[0] == words[1] else " ".join(words)]
