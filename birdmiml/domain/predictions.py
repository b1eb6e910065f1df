"""The labels and scores that a predictor assigns to syllables."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np

from birdmiml.columns import ColumnTable

NO_LABEL = -1
N_TOP = 3

_SOUND_TYPE_PATTERN = re.compile(r"type (\d{1,9})")


class LabelSource(IntEnum):
    """The evidence for a label. The results database stores these integer values."""

    LISTS = 0
    NETWORK = 1
    BOTH = 2


@dataclass(frozen=True)
class SyllablePredictions(ColumnTable):
    """Columns with one row per syllable. A species is an index, or `NO_LABEL` for unknown.

    Attributes:
        species: the assigned species, constrained by the recording's list if one applied.
        score: the confidence in `species`; for a sound type, the syllable's typicality.
        listed: whether a list constrained `species`.
        free_species: the species assigned without any list.
        top_species: shape (syllables, N_TOP), the best species without any list, by falling score.
        top_scores: shape (syllables, N_TOP), the scores of `top_species`.
        sound_type: the zero-based cluster index if there was no model, otherwise `NO_LABEL`.
        source: the `LabelSource` of `species`; `LISTS` for every row if it is omitted.
    """

    species: np.ndarray
    score: np.ndarray
    listed: np.ndarray
    free_species: np.ndarray
    top_species: np.ndarray
    top_scores: np.ndarray
    sound_type: np.ndarray
    source: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def __post_init__(self) -> None:
        if not len(self.source):
            object.__setattr__(self, "source", np.full(len(self), LabelSource.LISTS))

    @classmethod
    def from_sound_types(cls, sound_type: np.ndarray, typicality: np.ndarray) -> Self:
        """Build predictions that assign a sound type, and no species, to each syllable."""
        top_species = np.full((len(sound_type), N_TOP), NO_LABEL)
        return cls(
            species=top_species[:, 0],
            score=typicality,
            listed=np.zeros(len(sound_type), bool),
            free_species=top_species[:, 0],
            top_species=top_species,
            top_scores=np.zeros(top_species.shape),
            sound_type=sound_type,
        )


def format_sound_type(index: int) -> str:
    """Return the label of the sound type with the zero-based `index`, as in `type 1`."""
    return f"type {index + 1}"


def parse_sound_type(label: str) -> int | None:
    """Return the zero-based index of the sound type `label`, or None for any other label."""
    match = _SOUND_TYPE_PATTERN.fullmatch(label)
    return int(match[1]) - 1 if match else None
