"""Statistics of a model's training set, which can be read without loading the model."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SpeciesSummary:
    """The number of lists, annotations and labelled training syllables of one species."""

    n_lists: int
    n_annotations: int
    n_syllables: int


@dataclass(frozen=True)
class ModelSummary:
    """Counts for the entire training set and for each species.

    Attributes:
        n_empty_lists: the number of lists that contain no species.
        band_hz: the median upper band limit of the training recordings.
        disagreements: descriptions of the species that were listed but not found, and of those
            that were found but not listed.
        colours: each species' palette index, or None if the model assigns none.
    """

    n_recordings: int
    n_lists: int
    n_empty_lists: int
    n_annotations: int
    n_syllables: int
    band_hz: float
    disagreements: tuple[Sequence[str], Sequence[str]]
    colours: dict[str, int] | None
    species: dict[str, SpeciesSummary]
