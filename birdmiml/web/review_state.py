"""The queues, verdicts and label names that the server caches for a results directory."""

from collections.abc import Iterable

from birdmiml.domain.predictions import format_sound_type
from birdmiml.domain.result_rows import SyllableRow
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import Verdict
from birdmiml.review.queues import MAX_QUEUE_LENGTH, ReviewItem, ReviewQueues
from birdmiml.review.verdict_index import VerdictIndex
from birdmiml.survey.results import Results

MAX_EXAMPLES = 4
_MAX_CONFIRMED_CANDIDATES = 50
_CANDIDATES_PER_EXAMPLE = 20


def list_known_species(model_species: Iterable[str], verdicts: Iterable[Verdict]) -> list[str]:
    """Return `model_species` and the species of the definite `verdicts`, sorted by name."""
    verdict_species = {verdict.species for verdict in verdicts if verdict.is_definite}
    return sorted({*model_species, *verdict_species} - {UNKNOWN}, key=str.casefold)


class ReviewState:
    """Data derived from one version of the results database. Not thread-safe.

    Attributes:
        syllable_count: The number of syllables, with or without a label.
        label_names: The name of each species index, or of each sound type if there is no model.
        label_indices: The index of each label that has a queue, in the order of display.
    """

    def __init__(self, results: Results) -> None:
        self.syllable_count = sum(recording.n_syllables for recording in results.recordings())
        self.queues = ReviewQueues(results)
        self.verdict_index = VerdictIndex(results)
        self.label_names = dict(enumerate(results.species)) or {
            label: format_sound_type(label) for label in self.queues.syllable_counts
        }
        labels = sorted(self.queues.pools)
        if results.species:
            labels.sort(key=lambda label: self.label_names[label].casefold())
        self.label_indices = {self.label_names[label]: label for label in labels}

    def select_items(
        self, results: Results, queue_name: str, label: int | None, limit: int = MAX_QUEUE_LENGTH
    ) -> list[ReviewItem]:
        """Return the first `limit` items of a queue that have no verdict."""
        reviewed_ids = self.verdict_index.verdicts_by_syllable
        return self.queues.select_items(results, queue_name, label, reviewed_ids, limit)

    def select_examples(
        self, results: Results, label: int, limit: int = MAX_EXAMPLES
    ) -> list[SyllableRow]:
        """Return up to `limit` reference syllables of `label`, at most one per recording.

        Confirmed syllables come first, by descending duration, then those with the highest scores.
        """
        database, verdicts = results.database, self.verdict_index.verdicts_by_syllable
        confirmed_ids = [
            syllable_id
            for syllable_id, verdict in verdicts.items()
            if verdict.label_text == self.label_names[label]
        ]
        recent_ids = confirmed_ids[-_MAX_CONFIRMED_CANDIDATES:]
        rows = [row for row in map(database.get_syllable, recent_ids) if row]
        rows.sort(key=lambda row: row.start_s - row.end_s)
        candidate_count = limit * _CANDIDATES_PER_EXAMPLE
        if results.species:
            top_rows = database.query_top_syllables(label, candidate_count)
            rows += [row for row in top_rows if row.id not in verdicts]
        else:
            rows += database.query_typical_syllables(label, candidate_count)
        first_row_by_file: dict[str, SyllableRow] = {}
        for row in rows:
            first_row_by_file.setdefault(row.file, row)
        return list(first_row_by_file.values())[:limit]
