"""Testing saved models only on audio that they were not trained on."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingSet
from birdmiml.evaluation.comparison import ModelComparison, compare_outcomes
from birdmiml.evaluation.outcomes import Outcomes, predict_outcomes
from birdmiml.evaluation.ratings import MIN_CASES
from birdmiml.inference.model_predictor import build_model_predictor
from birdmiml.model.fold_index import NO_FOLD
from birdmiml.storage.model_file import Model
from birdmiml.training.migration import upgrade_model

Interval = Span | BoxAnnotation


def find_seen_intervals(model: Model, test_set: TrainingSet) -> set[Interval]:
    """Return the spans and annotations of `test_set` that overlap the training audio of `model`.

    Audio is recognised by its file's content or by its syllables, and so also after renaming,
    editing of metadata or lossless conversion.
    """
    training_set = model.load_training_set()
    trained_by_hash = defaultdict(list)
    for interval in _list_intervals(training_set):
        trained_by_hash[training_set.recordings[interval.file].content_hash].append(interval)
    known_starts_s = {
        file: _select_known_syllables(model, recording.syllables).start_s
        for file, recording in test_set.recordings.items()
    }

    def is_seen(interval: Interval) -> bool:
        content_hash = test_set.recordings[interval.file].content_hash
        if content_hash in trained_by_hash:
            return any(
                other.start_s < interval.end_s and interval.start_s < other.end_s
                for other in trained_by_hash[content_hash]
            )
        window_starts_s = known_starts_s[interval.file] // WINDOW_S * WINDOW_S
        is_overlapping = (window_starts_s < interval.end_s) & (
            interval.start_s < window_starts_s + WINDOW_S
        )
        return bool(is_overlapping.any())

    return set(filter(is_seen, _list_intervals(test_set)))


def remove_intervals(test_set: TrainingSet, intervals: Collection[Interval]) -> TrainingSet:
    """Return `test_set` without the lists and annotations that have any of `intervals`."""
    remaining = replace(
        test_set,
        lists=tuple(
            item for item in test_set.lists if not any(span in intervals for span in item.spans)
        ),
        annotations=tuple(item for item in test_set.annotations if item not in intervals),
    )
    files = sorted({interval.file for interval in _list_intervals(remaining)})
    return replace(remaining, recordings={file: test_set.recordings[file] for file in files})


def compare_held_out(old_model: Model, new_model: Model) -> ModelComparison | None:
    """Compare two models on the lists that both were trained on, by their held-out scores.

    This needs neither audio nor new lists. The decision rules were fitted to the same scores, so
    both F1 values are slightly optimistic.

    Returns:
        None if the models share fewer than `MIN_CASES` lists.
    """
    old, new = _predict_held_out(old_model), _predict_held_out(new_model)
    comparison = compare_outcomes(old, new, {*old_model.species, *new_model.species})
    return comparison if comparison.n_lists >= MIN_CASES else None


def _select_known_syllables(model: Model, syllables: Syllables) -> Syllables:
    is_stored = model.syllable_index.find_rows(syllables) >= 0
    return syllables[is_stored | (model.classifier.find_folds(syllables) != NO_FOLD)]


def _predict_held_out(model: Model) -> Outcomes:
    """Return the outcomes of the training lists, with each file name replaced by its content."""
    upgrade_model(model)
    training_set = model.load_training_set()
    recordings = training_set.recordings
    outcomes = predict_outcomes(training_set, build_model_predictor(model))

    def identify_list(species_list: SpeciesList) -> SpeciesList:
        spans = (
            replace(span, file=recordings[span.file].content_hash) for span in species_list.spans
        )
        return replace(species_list, spans=tuple(spans))

    return Outcomes({identify_list(item): states for item, states in outcomes.presence.items()})


def _list_intervals(training_set: TrainingSet) -> list[Interval]:
    spans = [span for species_list in training_set.lists for span in species_list.spans]
    return [*spans, *training_set.annotations]
