"""Orderings of review candidates.

Each takes the song index of each candidate, and returns row indices, with one syllable per song.
"""

import numpy as np

from birdmiml.review.candidates import ReviewCandidates
from birdmiml.review.precision import N_SCORE_BINS, get_score_bins
from birdmiml.storage.results_database import SHUFFLE_MODULUS, SHUFFLE_MULTIPLIER

# The priority of the k-th song of a recording, or of a label, is divided by k to this power.
RECORDING_DECAY_EXPONENT = 0.3
LABEL_DECAY_EXPONENT = 0.25


def rank_by_uncertainty(
    candidates: ReviewCandidates, song_indices: np.ndarray, list_lengths: np.ndarray
) -> np.ndarray:
    """Order songs by the expected value of a verdict for training, in descending order.

    A syllable's uncertainty increases with a low score, a long species list and a high score for
    a species that the list excludes. A song's priority is the sum over its syllables, discounted
    for each higher-ranked song of the same recording or label.

    Args:
        candidates: The syllables to rank.
        song_indices: The song of each syllable, with shape (n_syllables,).
        list_lengths: The number of species listed for each syllable's recording, with shape
            (n_syllables,).
    """
    list_ambiguity = np.where(candidates.is_listed, 1 - 1 / np.maximum(list_lengths, 1), 1)
    uncertainty = (1 - candidates.score) + list_ambiguity + candidates.excluded_score
    # Unlabelled syllables with low scores are mostly noise, as is everything under an empty list.
    bird_weight = np.where(candidates.is_labelled, 1, np.sqrt(candidates.score))
    uncertainty *= bird_weight * (~candidates.is_listed | (list_lengths > 0))
    uncertainty *= np.sqrt(candidates.end_s - candidates.start_s)
    rows = _select_first_per_song(song_indices, np.argsort(-uncertainty, kind="stable"))
    priority = np.bincount(song_indices, uncertainty)[song_indices].astype(float)
    for groups, decay_exponent in (
        (candidates.recording_key, RECORDING_DECAY_EXPONENT),
        (candidates.label, LABEL_DECAY_EXPONENT),
    ):
        rows = rows[np.argsort(-priority[rows], kind="stable")]
        priority[rows] /= (1 + _rank_within_groups(groups[rows])) ** decay_exponent
    return rows[np.argsort(-priority[rows], kind="stable")]


def rank_randomly(candidates: ReviewCandidates, song_indices: np.ndarray) -> np.ndarray:
    """Order songs by a deterministic hash of the syllable ids."""
    order = np.argsort(candidates.id * SHUFFLE_MULTIPLIER % SHUFFLE_MODULUS, kind="stable")
    return _select_first_per_song(song_indices, order)


def rank_stratified(candidates: ReviewCandidates, song_indices: np.ndarray) -> np.ndarray:
    """Order songs randomly within each (label, score bin) stratum, and interleave the strata."""
    rows = rank_randomly(candidates, song_indices)
    strata = N_SCORE_BINS * candidates.label[rows] + get_score_bins(candidates.score[rows])
    return rows[np.argsort(_rank_within_groups(strata), kind="stable")]


def rank_by_score(candidates: ReviewCandidates, song_indices: np.ndarray) -> np.ndarray:
    """Order songs by their highest score, in descending order."""
    order = np.argsort(-candidates.score, kind="stable")
    return _select_first_per_song(song_indices, order)


def _select_first_per_song(song_indices: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(np.unique(song_indices[rows], return_index=True)[1])]


def _rank_within_groups(groups: np.ndarray) -> np.ndarray:
    """Return, for each row, the number of earlier rows with the same value in `groups`."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
