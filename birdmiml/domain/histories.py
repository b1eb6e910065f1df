"""Detection histories: the input of occupancy models."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np


@dataclass(frozen=True)
class Histories:
    """The presence of each species at each site on each visit.

    Attributes:
        visit_starts: the start of each visit, or None where each recording is one visit.
        states: shape (species, sites, visits), `PresenceState` values.
        effort_s: shape (sites, visits), the duration of usable audio.
        n_unverified: the number of states that are absent only because no reviewer has verified
            the model's detection.
    """

    species: list[str]
    sites: list[str]
    visit_starts: list[datetime | None]
    states: np.ndarray
    effort_s: np.ndarray
    n_unverified: int
