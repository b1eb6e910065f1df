"""A complete species list as uncertain evidence about the syllables that it covers."""

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.miml.posterior import normalise_rows

# How much likelier a list is to name a species that is audible than one that is not.
_ENTRY_LIKELIHOOD_RATIO = 10.0
# The maximum factor of a listed species' odds, and the factor of an unlisted one's.
_MAX_LISTED_GAIN, _UNLISTED_GAIN = 50.0, 0.1


def compute_coverage_mask(syllables: Syllables, species_list: SpeciesList, file: str) -> np.ndarray:
    """Return whether each syllable of `file` starts inside a span of `species_list`."""
    coverage_mask = np.zeros(len(syllables), bool)
    for span in species_list.spans:
        if span.file == file:
            coverage_mask[syllables.get_time_slice(span.start_s, span.end_s)] = True
    return coverage_mask


def estimate_entry_reliabilities(scores: np.ndarray) -> np.ndarray:
    """Return the probability that each species is audible if listed, from its best syllable."""
    best_scores = scores.max(axis=0, initial=0)
    weights = _ENTRY_LIKELIHOOD_RATIO * best_scores
    return weights / (weights + 1 - best_scores)


def apply_list_prior(
    scores: np.ndarray, listed_mask: np.ndarray, unlisted_mask: np.ndarray
) -> np.ndarray:
    """Condition `scores` on a complete list, as far as the audio supports its entries.

    Args:
        scores: (syllables, species), calibrated scores of the syllables that the list covers.
        listed_mask: (species,), true for the species on the list.
        unlisted_mask: (species,), true for the species that the list states to be absent.

    Returns:
        (syllables, species) posterior probabilities.
    """
    reliabilities = estimate_entry_reliabilities(scores) * listed_mask
    # A list that has entries, and none that is audible, probably belongs to another recording.
    list_reliability = reliabilities.max() if listed_mask.any() else 1
    # The longer the list, the likelier it is to contain a wrong label by chance.
    specificity, listed_fraction = max(listed_mask.sum(), 1) ** -1.25, listed_mask.mean()
    kept_scores = scores * _UNLISTED_GAIN ** (list_reliability * unlisted_mask)
    excluded_scores = (scores - kept_scores).sum(axis=1)
    other_scores = np.maximum(1 - scores.sum(axis=1), 0) + listed_fraction * excluded_scores
    gains = _MAX_LISTED_GAIN ** (specificity * reliabilities)
    weights = np.column_stack([kept_scores * gains, other_scores])
    return normalise_rows(weights)[:, :-1].astype(np.float32)
