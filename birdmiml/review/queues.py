"""Review queues: the selection and order of the syllables that a reviewer verifies."""

from collections import Counter
from collections.abc import Collection
from itertools import chain, product, zip_longest
from typing import NamedTuple, Self

import numpy as np

from birdmiml.domain.result_rows import SpeciesOccurrence, SyllableRow
from birdmiml.review.candidates import ReviewCandidates, get_candidate_label
from birdmiml.review.ranking import (
    rank_by_score,
    rank_by_uncertainty,
    rank_randomly,
    rank_stratified,
)
from birdmiml.survey.results import Results

# These names are stored with the verdicts. `random` has no tab: it is the baseline for `doubtful`.
QUEUE_NAMES = ("doubtful", "best", "checklist", "sample", "grid", "random")
MAX_QUEUE_LENGTH = 200
TOTAL_POOL_SIZE = 20_000
LABEL_POOL_SIZE_RANGE = (100, 1000)


class ReviewItem(NamedTuple):
    """A syllable and the label to verify for it.

    Attributes:
        label: A species index, or a sound type index if the results have no model.
        score: The score of `label`.
        reason: Display text that explains why the queue selected the syllable.
    """

    syllable_row: SyllableRow
    label: int
    score: float
    reason: str = ""

    @classmethod
    def from_row(cls, syllable_row: SyllableRow) -> Self:
        """Create the item for the candidate label of `syllable_row`."""
        label, score, _ = get_candidate_label(syllable_row)
        return cls(syllable_row, label, score)


class ReviewQueues:
    """The queues of a results directory, valid until its results database changes.

    Most queues rank a pool: a cached random sample of each label's syllables. Their latency is
    therefore independent of the size of the survey.

    Attributes:
        syllable_counts: The number of syllables with each label index.
        pools: The sample for each label index.
    """

    def __init__(self, results: Results) -> None:
        database = results.database
        self._has_model = bool(results.species)
        if self._has_model:
            # A network has thousands of optional species, of which few are found.
            zero_counts = {
                label: 0
                for label, name in enumerate(results.species)
                if name not in results.optional_species
            }
            self.syllable_counts = zero_counts | database.count_syllables_by_species()
        else:
            self.syllable_counts = database.count_syllables_by_sound_type()
        self._list_length_by_key = {
            hash(file): species_count
            for file, species_count in database.count_listed_species().items()
        }
        label_count = len(self.syllable_counts) or 1
        pool_size = np.clip(TOTAL_POOL_SIZE // label_count, *LABEL_POOL_SIZE_RANGE).item()
        self.pools = {
            label: self._sample_pool(results, label, pool_size) for label in self.syllable_counts
        }
        self._merge_pools()

    def select_items(
        self,
        results: Results,
        queue_name: str,
        label: int | None,
        reviewed_ids: Collection[int],
        limit: int = MAX_QUEUE_LENGTH,
    ) -> list[ReviewItem]:
        """Return the first items of a queue.

        Args:
            results: The same results directory, opened in the calling thread.
            queue_name: One of `QUEUE_NAMES`.
            label: A species or sound type index, or None for all labels.
            reviewed_ids: The ids of the syllables to exclude.
            limit: The maximum number of items.
        """
        labels = list(self.syllable_counts) if label is None else [label]
        if queue_name == "best":
            return _select_best_evidence(results, labels, reviewed_ids, limit)
        if queue_name == "checklist":
            return _select_disagreements(results, labels, reviewed_ids, limit)
        reviewed_array = np.fromiter(reviewed_ids, int)
        self._grow_pools(results, labels, reviewed_array)
        is_selected = ~np.isin(self._candidates.id, reviewed_array)
        if label is not None:
            is_selected &= self._candidates.label == label
        if queue_name in ("sample", "grid"):
            is_selected &= self._candidates.is_labelled
        rows = np.flatnonzero(is_selected)
        syllable_ids = self._candidates.id[rows[self._rank_rows(rows, queue_name)[:limit]]]
        syllable_rows = map(results.database.get_syllable, syllable_ids.tolist())
        return [ReviewItem.from_row(row) for row in syllable_rows if row]

    def _rank_rows(self, rows: np.ndarray, queue_name: str) -> np.ndarray:
        candidates, song_indices = self._candidates[rows], self._song_indices[rows]
        if not self._has_model:
            return rank_by_score(candidates, song_indices)
        if queue_name == "doubtful":
            return rank_by_uncertainty(candidates, song_indices, self._list_lengths[rows])
        rank = rank_stratified if queue_name == "sample" else rank_randomly
        return rank(candidates, song_indices)

    def _sample_pool(self, results: Results, label: int, size: int) -> ReviewCandidates:
        if self._has_model:
            syllable_rows = results.database.sample_species_syllables(label, size)
        else:
            syllable_rows = results.database.sample_sound_type_syllables(label, size)
        return ReviewCandidates.from_rows(syllable_rows)

    def _grow_pools(self, results: Results, labels: list[int], reviewed_ids: np.ndarray) -> None:
        """Double the pool of each of `labels` that is more than half reviewed."""
        is_reviewed = np.isin(self._candidates.id, reviewed_ids)
        reviewed_counts = Counter(self._candidates.label[is_reviewed].tolist())
        has_grown = False
        for label in reviewed_counts.keys() & labels:
            labelled_count = int(self.pools[label].is_labelled.sum())
            if labelled_count < min(self.syllable_counts[label], 2 * reviewed_counts[label]):
                self.pools[label] = self._sample_pool(results, label, 2 * labelled_count)
                has_grown = True
        if has_grown:
            self._merge_pools()

    def _merge_pools(self) -> None:
        """Compute the columns that every ranking shares."""
        pools = [ReviewCandidates.from_rows([]), *self.pools.values()]
        self._candidates = ReviewCandidates.concatenate(pools)
        self._song_indices = self._candidates.group_songs()
        keys = self._candidates.recording_key.tolist()
        self._list_lengths = np.array([self._list_length_by_key.get(key, 0) for key in keys])


def _select_best_evidence(
    results: Results, labels: list[int], reviewed_ids: Collection[int], limit: int
) -> list[ReviewItem]:
    """Select each species' best recording at each site, then its second best, and so on."""
    sites = results.get_sites()
    depth = 1 + (limit + len(reviewed_ids)) // (len(sites) * len(labels) or 1)
    ranked_occurrences, best_count = [], 0
    for label, site in product(labels, sites):
        occurrences = results.database.query_best_occurrences(label, site, min(depth, 2 * limit))
        for rank, occurrence in enumerate(occurrences, start=1):
            if occurrence.best_syllable_id not in reviewed_ids:
                ranked_occurrences.append((rank, occurrence))
                best_count += rank == 1
        if best_count >= limit:
            break
    review_items = []
    for rank, occurrence in sorted(ranked_occurrences, key=lambda pair: pair[0])[:limit]:
        reason = "Best recording" if rank == 1 else f"Recording ranked {rank}"
        reason += f" for this species at {occurrence.site}" if occurrence.site else ""
        if review_item := _build_occurrence_item(results, occurrence, reason):
            review_items.append(review_item)
    return review_items


def _select_disagreements(
    results: Results, labels: list[int], reviewed_ids: Collection[int], limit: int
) -> list[ReviewItem]:
    """Interleave species found but not listed and listed but not found, most confident first."""
    species = labels[0] if len(labels) == 1 else None
    item_groups = []
    for is_listed, reason in (
        (False, "Found, but not listed"),
        (True, "Listed, but not found in this recording"),
    ):
        occurrences = results.database.query_disagreements(
            listed=is_listed, species=species, limit=limit + len(reviewed_ids)
        )
        unreviewed = [row for row in occurrences if row.best_syllable_id not in reviewed_ids]
        items = (_build_occurrence_item(results, row, reason) for row in unreviewed[:limit])
        item_groups.append(
            [item for item in items if item and item.syllable_row.id not in reviewed_ids]
        )
    return [item for item in chain.from_iterable(zip_longest(*item_groups)) if item][:limit]


def _build_occurrence_item(
    results: Results, occurrence: SpeciesOccurrence, reason: str
) -> ReviewItem | None:
    """Create an item for the best syllable of `occurrence`, or else its recording's first."""
    if occurrence.best_syllable_id is None:
        row = results.database.get_first_syllable(occurrence.file)
    else:
        row = results.database.get_syllable(occurrence.best_syllable_id)
    return ReviewItem(row, occurrence.species, occurrence.best_score, reason) if row else None
