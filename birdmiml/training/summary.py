"""Summarising a trained model: data counts, list disagreements, colours and changes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from birdmiml.domain.model_summary import ModelSummary, SpeciesSummary
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.species import PALETTE_SIZE
from birdmiml.domain.species_lists import Span, SpeciesList, group_lists_by_file
from birdmiml.domain.training_set import TrainingSet
from birdmiml.model.classifier import SpeciesClassifier
from birdmiml.progress import Progress
from birdmiml.text import format_truncated_list
from birdmiml.training.decision_fitting import pool_list_evidence


def summarise_training(
    training_set: TrainingSet,
    classifier: SpeciesClassifier,
    held_out_scores: Mapping[str, np.ndarray],
) -> ModelSummary:
    """Summarise `training_set` and the labels that its `held_out_scores`, by file, result in."""
    species_sets = [species_list.species for species_list in training_set.lists]
    list_counts = Counter(name for species_set in species_sets for name in species_set)
    annotation_counts = Counter(annotation.species for annotation in training_set.annotations)
    syllable_counts: Counter[int] = Counter()
    lists_by_file = group_lists_by_file(training_set.lists)
    for file, recording in training_set.recordings.items():
        predictions = classifier.decision_model.assign_labels(
            recording.syllables, held_out_scores[file], lists_by_file.get(file, ()), file
        )
        syllable_counts.update(predictions.species.tolist())
    bands_hz = [recording.band_hz for recording in training_set.recordings.values()]
    return ModelSummary(
        n_recordings=len(training_set.recordings),
        n_lists=len(species_sets),
        n_empty_lists=sum(not species_set for species_set in species_sets),
        n_annotations=len(training_set.annotations),
        n_syllables=training_set.n_syllables,
        band_hz=float(np.median(bands_hz)),
        disagreements=find_disagreements(training_set, classifier, held_out_scores),
        colours=assign_palette_indices(classifier.species, species_sets),
        species={
            name: SpeciesSummary(list_counts[name], annotation_counts[name], syllable_counts[index])
            for index, name in enumerate(classifier.species)
        },
    )


def assign_palette_indices(
    species: Iterable[str], species_sets: Iterable[Collection[str]]
) -> dict[str, int]:
    """Assign each species a colour, shared with those that least often occur in the same set."""
    cooccurrences: dict[str, Counter[str]] = defaultdict(Counter)
    for species_set in species_sets:
        for name in species_set:
            cooccurrences[name].update(species_set)
    species_by_colour: list[list[str]] = [[] for _ in range(PALETTE_SIZE)]
    for name in sorted(species, key=lambda name: (-cooccurrences[name].total(), name)):
        costs = [
            (sum(cooccurrences[name][other_name] for other_name in names), len(names))
            for names in species_by_colour
        ]
        species_by_colour[costs.index(min(costs))].append(name)
    return {name: index for index, names in enumerate(species_by_colour) for name in names}


def predict_list_presence(
    species_list: SpeciesList,
    training_set: TrainingSet,
    scores: Mapping[str, np.ndarray],
    classifier: SpeciesClassifier,
) -> dict[str, int]:
    """Return each species' `PresenceState` value, treating the list's spans as one recording."""
    decision_model = classifier.decision_model
    band_hz = max(training_set.recordings[span.file].band_hz for span in species_list.spans)
    evidence, duration_s = pool_list_evidence(species_list, training_set, scores)
    _, states = decision_model.decide_presence(evidence, duration_s, band_hz)
    return dict(zip(classifier.species, states.tolist(), strict=True))


def find_disagreements(
    training_set: TrainingSet,
    classifier: SpeciesClassifier,
    held_out_scores: Mapping[str, np.ndarray],
) -> tuple[list[str], list[str]]:
    """Describe each species that is listed but not found, and each found but not listed."""
    listed_not_found, found_not_listed = [], []
    for species_list in training_set.lists:
        span = species_list.spans[0]
        is_whole_file = span == Span(span.file)
        location = span.file if is_whole_file else f"{span.file} from {span.start_s:g} s"
        states = predict_list_presence(species_list, training_set, held_out_scores, classifier)
        # The syllables of a listed species may be among those that sampling dropped.
        is_sampled = any(
            training_set.recordings[span.file].n_dropped for span in species_list.spans
        )
        for name, state in states.items():
            is_listed = name in species_list.species
            if state == PresenceState.ABSENT and is_listed and not is_sampled:
                listed_not_found.append(f"{name} in {location}")
            elif state == PresenceState.PRESENT and species_list.complete and not is_listed:
                found_not_listed.append(f"{name} in {location}")
    return listed_not_found, found_not_listed


def log_disagreements(
    listed_not_found: Sequence[str], found_not_listed: Sequence[str], *, progress: Progress
) -> None:
    """Log the first disagreements of each kind."""
    if listed_not_found:
        progress.log_info(f"Listed but not found: {format_truncated_list(listed_not_found, 2)}")
    if found_not_listed:
        progress.log_info(f"Found but not listed: {format_truncated_list(found_not_listed, 2)}")


def describe_changes(old_summary: ModelSummary, new_summary: ModelSummary) -> Iterator[str]:
    """Yield a line for each species whose supervision changed, and one for all the others."""
    unchanged_count = 0
    for name in sorted(old_summary.species.keys() | new_summary.species.keys()):
        old, new = old_summary.species.get(name), new_summary.species.get(name)
        if new is None:
            yield f"{name}: removed, because no list or annotation names it"
        elif old is None:
            counts = _get_named_counts(new).items()
            yield f"{name}: new; " + ", ".join(f"{noun} {count}" for noun, count in counts if count)
        elif (old.n_lists, old.n_annotations) != (new.n_lists, new.n_annotations):
            old_counts = _get_named_counts(old)
            yield f"{name}: " + ", ".join(
                f"{noun} {old_counts[noun]} -> {count}"
                for noun, count in _get_named_counts(new).items()
                if old_counts[noun] or count
            )
        else:
            unchanged_count += 1
    if unchanged_count:
        yield f"{unchanged_count} species: the same number of lists and annotations"


def _get_named_counts(summary: SpeciesSummary) -> dict[str, int]:
    return {
        "lists": summary.n_lists,
        "annotations": summary.n_annotations,
        "syllables": summary.n_syllables,
    }
