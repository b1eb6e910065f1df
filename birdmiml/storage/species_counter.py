"""Per-species aggregates of one recording, accumulated while its syllables are written."""

import numpy as np

from birdmiml.domain.predictions import SyllablePredictions

# Added to the score of an assigned label, so that it outranks any entry of `top_species`.
_ASSIGNED_RANK_OFFSET = 2


class SpeciesCounter:
    """Counts each species' syllables and tracks its best syllable.

    Attributes:
        n_syllables: the number of syllables added, including unknown ones.
        syllable_counts: shape (species,), the number labelled with each species.
        best_syllable_ids: shape (species,), as in `SpeciesOccurrence`, with 0 for none.
    """

    def __init__(self, n_species: int) -> None:
        self.n_syllables = 0
        self.syllable_counts = np.zeros(n_species, int)
        self.best_syllable_ids = np.zeros(n_species, int)
        self._best_ranks = np.zeros(n_species)

    @property
    def best_scores(self) -> np.ndarray:
        """Shape (species,): each species' score for its best syllable."""
        return self._best_ranks % _ASSIGNED_RANK_OFFSET

    def add_predictions(self, syllable_ids: np.ndarray, predictions: SyllablePredictions) -> None:
        """Accumulate the `predictions` of the syllables with `syllable_ids`."""
        self.n_syllables += len(syllable_ids)
        assigned_species = predictions.species[predictions.species >= 0]
        self.syllable_counts += np.bincount(assigned_species, minlength=len(self.syllable_counts))
        species = np.column_stack([predictions.species, predictions.top_species])
        assigned_ranks = predictions.score.astype(float) + _ASSIGNED_RANK_OFFSET
        ranks = np.column_stack([assigned_ranks, predictions.top_scores])
        rows, columns = np.nonzero(species >= 0)
        candidate_species, candidate_ranks = species[rows, columns], ranks[rows, columns]
        np.maximum.at(self._best_ranks, candidate_species, candidate_ranks)
        is_best = candidate_ranks == self._best_ranks[candidate_species]
        self.best_syllable_ids[candidate_species[is_best]] = syllable_ids[rows[is_best]]
