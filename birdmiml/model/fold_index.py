"""Finding the cross-validation folds of training audio whose syllables are not all stored."""

from dataclasses import dataclass

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.model.syllable_index import TrainingSyllableIndex, select_window_signatures

NO_FOLD = -1


@dataclass(frozen=True)
class FoldIndex:
    """Maps each syllable of a sampled recording to the fold that held out its supervision.

    Attributes:
        signatures: the signatures of the recordings' windows; each row is a recording index.
        segments: (segments, 3), a recording index, a start and an end in seconds. Where segments
            overlap, the later one applies.
        folds: (segments,), the fold of each.
    """

    signatures: TrainingSyllableIndex
    segments: np.ndarray
    folds: np.ndarray

    def find_folds(self, syllables: Syllables) -> np.ndarray:
        """Return each syllable's fold, for whole windows of a file; `NO_FOLD` for other audio."""
        signatures = select_window_signatures(syllables)
        recording_indices = self.signatures.find_rows(signatures)
        folds = np.full(len(syllables), NO_FOLD)
        for recording_index in np.unique(recording_indices[recording_indices >= 0]):
            windows = signatures.window_indices[recording_indices == recording_index]
            window_mask = np.isin(syllables.window_indices, windows)
            for row in np.flatnonzero(self.segments[:, 0] == recording_index):
                rows = syllables.get_time_slice(*self.segments[row, 1:])
                folds[rows][window_mask[rows]] = self.folds[row]
        return folds
