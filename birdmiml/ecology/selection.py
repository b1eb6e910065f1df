"""The filter that `export` applies to syllables and events."""

from dataclasses import dataclass

import numpy as np

from birdmiml.domain.detections import Detections
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.ecology.events import Events


@dataclass(frozen=True)
class DetectionFilter:
    """Conditions that a syllable or an event must all meet. The default accepts every row.

    Attributes:
        species: the accepted labels, or None for all.
        min_score: the lowest accepted score, or None. A label that is no species has no score.
        named_only: reject the label `unknown`.
        verified_only: reject the rows that no reviewer has verified.
    """

    species: frozenset[str] | None = None
    min_score: float | None = None
    named_only: bool = False
    verified_only: bool = False

    def accepts_label(self, label: str) -> bool:
        return self.species is None or label in self.species

    def build_mask(self, rows: Detections | Events) -> np.ndarray:
        """Return whether each of `rows` is accepted."""
        mask = np.ones(len(rows), bool)
        if self.species is not None:
            mask &= np.array([label in self.species for label in rows.labels.tolist()], bool)
        if self.min_score is not None:
            # Rounded as in the tables, so that filtering a table selects the same rows.
            mask &= rows.scores.round(3) >= self.min_score
        if self.named_only or self.verified_only:
            mask &= rows.labels != UNKNOWN
        return mask & rows.verified if self.verified_only else mask


ACCEPT_ALL = DetectionFilter()
