"""Syllables that are candidates for review, each with the label to verify."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from birdmiml.columns import ColumnTable
from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.result_rows import SyllableRow
from birdmiml.ecology.songs import group_songs


class CandidateLabel(NamedTuple):
    """The label to verify for one syllable. `ReviewCandidates` describes the fields."""

    label: int
    score: float
    is_labelled: bool


@dataclass(frozen=True)
class ReviewCandidates(ColumnTable):
    """Syllables of any recordings, as columns of shape (n_syllables,).

    Attributes:
        id: The syllable's id in the results database.
        recording_key: The `hash` of the file name, which is valid in this process only.
        label: The assigned species or sound type if `is_labelled`, else the top-scoring species.
        score: The score of `label`.
        is_labelled: Whether `label` was assigned to the syllable.
        is_listed: Whether a complete species list constrained the label.
        excluded_score: The score of a higher-ranked species that the list excluded, or 0.
    """

    id: np.ndarray
    recording_key: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    low_hz: np.ndarray
    high_hz: np.ndarray
    label: np.ndarray
    score: np.ndarray
    is_labelled: np.ndarray
    is_listed: np.ndarray
    excluded_score: np.ndarray

    @classmethod
    def from_rows(cls, syllable_rows: Sequence[SyllableRow]) -> Self:
        """Convert `syllable_rows`, which may be empty, to columns."""
        keys = np.array([(row.id, hash(row.file)) for row in syllable_rows], np.int64)
        values = [
            (
                *(row.start_s, row.end_s, row.low_hz, row.high_hz),
                *get_candidate_label(row),
                *(row.listed, _get_excluded_score(row)),
            )
            for row in syllable_rows
        ]
        columns = np.array(values, float).reshape(-1, 9).T
        start_s, end_s, low_hz, high_hz, label, score, is_labelled, is_listed, excluded = columns
        ids, recording_keys = keys.reshape(-1, 2).T
        return cls(
            id=ids,
            recording_key=recording_keys,
            start_s=start_s,
            end_s=end_s,
            low_hz=low_hz,
            high_hz=high_hz,
            label=label.astype(int),
            score=score,
            is_labelled=is_labelled > 0,
            is_listed=is_listed > 0,
            excluded_score=excluded,
        )

    def group_songs(self) -> np.ndarray:
        """Return each syllable's song index. Unlabelled syllables are grouped with each other."""
        return group_songs(
            recording_key=self.recording_key,
            label=np.where(self.is_labelled, self.label, NO_LABEL),
            start_s=self.start_s,
            end_s=self.end_s,
            low_hz=self.low_hz,
            high_hz=self.high_hz,
        )


def get_assigned_label(row: SyllableRow) -> int:
    """Return the species or sound type index of `row`, or `NO_LABEL` if it has neither."""
    return max(row.species, row.sound_type)


def get_candidate_label(row: SyllableRow) -> CandidateLabel:
    """Return the assigned label of `row`, or its top-scoring species if it has none."""
    if (label := get_assigned_label(row)) != NO_LABEL:
        return CandidateLabel(label, row.score, is_labelled=True)
    return CandidateLabel(row.top1, row.score1, is_labelled=False)


def _get_excluded_score(row: SyllableRow) -> float:
    return row.score1 if row.listed and row.top1 != row.species else 0.0
