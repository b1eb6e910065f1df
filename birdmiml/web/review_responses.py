"""The JSON bodies of the review screen."""

from collections import Counter, defaultdict
from dataclasses import asdict

from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.review.candidates import get_assigned_label
from birdmiml.review.precision import MIN_VERDICTS
from birdmiml.review.queues import ReviewItem
from birdmiml.review.thresholds import SpeciesPrecision
from birdmiml.survey.results import Results
from birdmiml.web.messages import reword_message
from birdmiml.web.responses import JsonObject, serialise_box
from birdmiml.web.review_state import ReviewState


def serialise_summary(state: ReviewState, results: Results) -> JsonObject:
    """Count syllables by the model's label. `n_reviewed` is the sum over `labels` and the rest.

    `majority_species` is a sound type's most frequent verdict.
    """
    reviewed_counts: Counter[int] = Counter()
    species_counts: dict[int, Counter[str]] = defaultdict(Counter)
    for syllable_id, verdict in state.verdict_index.verdicts_by_syllable.items():
        label = state.verdict_index.labels_by_syllable[syllable_id]
        reviewed_counts[label] += 1
        if verdict.is_definite and not results.species:
            species_counts[label][verdict.species] += 1
    majority_species = {
        label: counts.most_common(1)[0][0] for label, counts in species_counts.items()
    }
    labels = [
        {
            "name": name,
            "n_syllables": state.queues.syllable_counts[label],
            "n_reviewed": reviewed_counts[label],
            "majority_species": majority_species.get(label, ""),
        }
        for name, label in state.label_indices.items()
    ]
    return {
        "labels": labels,
        "n_syllables": state.syllable_count,
        "n_reviewed": reviewed_counts.total(),
        "can_undo": results.verdict_store.can_undo(),
        "can_redo": results.verdict_store.can_redo(),
        "warning": reword_message(results.describe_partial_run()),
    }


def serialise_item(state: ReviewState, results: Results, review_item: ReviewItem) -> JsonObject:
    """Describe a syllable and the label to verify for it."""
    row = review_item.syllable_row
    return serialise_box(row) | {
        "version": results.database.get_content_hash(row.file),
        "label": state.label_names.get(review_item.label, UNKNOWN),
        "score": review_item.score,
        "reason": review_item.reason,
        "assigned_label": state.label_names.get(get_assigned_label(row), UNKNOWN),
    }


def serialise_precision_row(row: SpeciesPrecision) -> JsonObject:
    return asdict(row) | {"n_needed": max(MIN_VERDICTS - row.n_verdicts, 0)}
