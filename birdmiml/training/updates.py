"""Deciding whether a few new labels can update a model, or need a fit from the start."""

from dataclasses import replace

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.domain.training_set import TrainingSet
from birdmiml.model.classifier import SpeciesClassifier
from birdmiml.model.config import ModelConfig
from birdmiml.storage.model_file import FORMAT_VERSION, Model
from birdmiml.training.labels import TrainingLabels, merge_model_labels

# An update keeps the calibration, which fits less well as the supervision changes.
_MAX_CHANGED_FRACTION = 0.15
# One verdict annotates every syllable of a song, and mostly confirms what its list implied.
_ANNOTATIONS_PER_LISTED_SYLLABLE = 4


def select_update_base(
    base_model: Model, training_set: TrainingSet, config: ModelConfig
) -> SpeciesClassifier | None:
    """Return the classifier to update, with its new `changed_fraction`, or None for a full fit.

    Only the default method without a network can be updated, and only by adding supervision of
    the same species: whatever is removed must leave no trace in the pseudo-labels.
    """
    if (
        base_model.format_version != FORMAT_VERSION
        or (base_model.config, base_model.species) != (config, training_set.species)
        or config.method != "refined"
        or config.embedder
    ):
        return None
    base_set = base_model.load_training_set()
    lists, annotations = _identify_labels(training_set)
    base_lists, base_annotations = _identify_labels(base_set)
    if not (base_lists <= lists and base_annotations <= annotations):
        return None
    # A syllable on a long list has many candidates, so it is weak supervision.
    n_entries = sum(len(item.species) for item in base_lists)
    n_listed = base_set.n_syllables * len(base_lists) / max(n_entries, 1)
    n_labels = len(base_annotations) + _ANNOTATIONS_PER_LISTED_SYLLABLE * n_listed
    added_fraction = len(lists - base_lists) / max(len(base_lists), 1)
    added_fraction += len(annotations - base_annotations) / max(n_labels, 1)
    changed_fraction = base_model.classifier.changed_fraction + added_fraction
    if not added_fraction or changed_fraction > _MAX_CHANGED_FRACTION:
        return None
    return replace(base_model.classifier, changed_fraction=changed_fraction)


def _identify_labels(training_set: TrainingSet) -> tuple[set[SpeciesList], set[BoxAnnotation]]:
    """Return the supervision with content hashes as file names, which renaming does not change."""
    hashes = {file: recording.content_hash for file, recording in training_set.recordings.items()}
    labels = merge_model_labels(TrainingLabels({}), training_set, hashes)
    return set(labels.species_lists), set(labels.annotations)
