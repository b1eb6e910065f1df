"""A hash index of the training syllables, used to look up their held-out scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from birdmiml.audio.syllables import Syllables

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_SIGNATURE_SIZE = 5


def compute_syllable_keys(syllables: Syllables) -> np.ndarray:
    """Hash each syllable's box and outline to a uint64.

    The keys do not depend on the file's name, metadata or lossless encoding. Model files store
    them, so the algorithm must not change.
    """
    box = (syllables.start_s * 1e3, syllables.end_s * 1e3, syllables.low_hz, syllables.high_hz)
    outline_words = np.ascontiguousarray(syllables.outlines).view("<u8")
    keys = np.zeros(len(syllables), np.uint64)
    for word in (*np.round(box).astype(np.uint64), *outline_words.T):
        keys = (keys ^ word) * GOLDEN_RATIO
        keys ^= keys >> np.uint64(32)
    return keys


def select_window_signatures(syllables: Syllables) -> Syllables:
    """Return the syllables with the lowest keys in each window, which identify its audio."""
    windows = syllables.window_indices
    order = np.lexsort((compute_syllable_keys(syllables), windows))
    ranks = np.arange(len(windows)) - np.searchsorted(windows, windows)
    return syllables[np.sort(order[ranks < _SIGNATURE_SIZE])]


@dataclass(frozen=True)
class TrainingSyllableIndex:
    """The distinct `keys` of the training syllables in ascending order, and their `rows`."""

    keys: np.ndarray
    rows: np.ndarray

    @classmethod
    def from_syllables(cls, syllables: Syllables) -> Self:
        """Index `syllables`. A duplicate key maps to its first row."""
        return cls(*np.unique(compute_syllable_keys(syllables), return_index=True))

    def find_rows(self, syllables: Syllables) -> np.ndarray:
        """Return each syllable's row in the training set, or -1 if it is not in it.

        A match counts only if more than half of its window's syllables match, which rejects
        accidental collisions between small syllables.
        """
        if not len(self.keys) or not len(syllables):
            return np.full(len(syllables), -1)
        keys = compute_syllable_keys(syllables)
        key_indices = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_match = self.keys[key_indices] == keys
        windows = syllables.window_indices
        is_training_window = 2 * np.bincount(windows, is_match) > np.bincount(windows)
        return np.where(is_match & is_training_window[windows], self.rows[key_indices], -1)
