"""Syllables as columns of arrays."""

from dataclasses import dataclass

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.columns import ColumnTable

OUTLINE_CELLS = 32


@dataclass(frozen=True)
class Syllables(ColumnTable):
    """The syllables of one recording, one per row, sorted by `start_s`.

    Attributes:
        start_s, end_s: Time bounds, in seconds from the start of the file.
        low_hz, high_hz: Frequency bounds.
        outlines: Bit-packed square masks that span each bounding box; see `masks`.
        features: float32 (syllables, features), starting with the 38 published features. It has
            no columns where only the boxes are loaded.
    """

    start_s: np.ndarray
    end_s: np.ndarray
    low_hz: np.ndarray
    high_hz: np.ndarray
    outlines: np.ndarray
    features: np.ndarray

    @property
    def window_indices(self) -> np.ndarray:
        """The index of the window in which each syllable starts."""
        return (self.start_s // WINDOW_S).astype(int)

    def get_time_slice(self, start_s: float, end_s: float) -> slice:
        """Return the rows of the syllables that start in [`start_s`, `end_s`)."""
        return slice(*np.searchsorted(self.start_s, [start_s, end_s]))

    def masks(self) -> np.ndarray:
        """Return the outlines as booleans, indexed by syllable, time and ascending frequency."""
        return np.unpackbits(self.outlines, axis=1).reshape(-1, OUTLINE_CELLS, OUTLINE_CELLS) > 0
