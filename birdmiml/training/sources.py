"""Loading supervision from a base model, checklists and annotation files.

Each function returns new `TrainingLabels`. Supervision that is added later takes precedence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path, PurePosixPath

from birdmiml.domain.recordings import Recording
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.hashing import compute_content_hash
from birdmiml.progress import Progress
from birdmiml.survey.checklists.overlaps import replace_lists
from birdmiml.survey.loader import (
    Survey,
    load_annotations,
    load_prediction_lists,
    load_species_lists,
)
from birdmiml.survey.species_resolver import SpeciesResolver
from birdmiml.text import format_count
from birdmiml.training.labels import (
    TrainingLabels,
    merge_annotations,
    merge_model_labels,
    merge_species_lists,
    rename_species,
)


def add_model_labels(labels: TrainingLabels, training_set: TrainingSet) -> TrainingLabels:
    """Add the `training_set` of a base model, whose audio need not be available."""
    local_names = _resolve_local_names(labels, training_set.recordings)
    return merge_model_labels(labels, training_set, local_names)


def apply_aliases(labels: TrainingLabels, resolver: SpeciesResolver) -> TrainingLabels:
    """Replace each species of `labels` that is an alias with the species that it stands for."""
    return rename_species(
        labels, cache(partial(resolver.resolve_name, known_species=labels.species))
    )


def add_checklist_labels(
    labels: TrainingLabels,
    survey: Survey,
    checklist_paths: Sequence[Path] = (),
    *,
    known_species: Sequence[str] = (),
    progress: Progress,
) -> TrainingLabels:
    """Add the lists in `checklist_paths`, or by default those in the survey's own checklists.

    The survey's aliases also apply to the existing `labels`, such as those of a base model.
    A checklist may also name a retained recording whose audio is absent. A name that matches one
    of `known_species` takes its spelling.

    Raises:
        UserError: if a checklist cannot be parsed.
    """
    labels = apply_aliases(labels, survey.resolver)
    checklists = load_species_lists(
        survey,
        checklist_paths,
        known_species=known_species,
        extra_recordings=_list_absent_recordings(labels),
    )
    for message in checklists.warnings:
        progress.log_warning(message)
    merged = merge_species_lists(labels, checklists.lists)
    if checklists.lists:
        progress.log_info(checklists.summary)
        if retained_count := len(merged.species_lists) - len(checklists.lists):
            retained_text = format_count(retained_count, "list")
            progress.log_info(f"Keeping {retained_text} of the old model too.")
    return merged


def add_annotation_labels(
    labels: TrainingLabels,
    survey: Survey,
    annotation_paths: Sequence[Path] = (),
    *,
    progress: Progress,
) -> TrainingLabels:
    """Add the Raven and Audacity annotations of the survey and those in `annotation_paths`."""
    annotations, warning_messages = load_annotations(
        survey, annotation_paths, known_species=labels.species
    )
    predictions = load_prediction_lists(survey, annotation_paths, known_species=labels.species)
    for message in warning_messages + predictions.warnings:
        progress.log_warning(message)
    if predictions.lists:  # A person's list takes precedence over a classifier's detections.
        progress.log_info(predictions.summary)
        species_lists = replace_lists(predictions.lists, labels.species_lists)
        labels = replace(labels, species_lists=tuple(species_lists))
    if annotations:
        count_text = format_count(len(annotations), "Raven or Audacity label")
        progress.log_info(f"Using {count_text} as ground truth.")
    return merge_annotations(labels, annotations)


def _list_absent_recordings(labels: TrainingLabels) -> list[Recording]:
    """Return the retained recordings whose file stem no available recording has."""
    available_stems = {PurePosixPath(file).stem.casefold() for file in labels.available_recordings}
    return [
        Recording(
            file,
            retained.duration_s,
            datetime.fromisoformat(retained.start_time) if retained.start_time else None,
            retained.site,
        )
        for file, retained in labels.retained_recordings.items()
        if PurePosixPath(file).stem.casefold() not in available_stems
    ]


def _resolve_local_names(
    labels: TrainingLabels, external_recordings: Mapping[str, TrainingRecording]
) -> dict[str, str]:
    """Map the file name of each of `external_recordings` to its name in `labels`.

    Recordings are identified by content hash. If a name is in use for other content, it is
    prefixed with the start of the hash.
    """
    durations_s = {recording.duration_s for recording in external_recordings.values()}
    hash_by_file = {
        file: retained.content_hash for file, retained in labels.retained_recordings.items()
    }
    # Only a file with a matching duration can have the same content, so others are not read.
    hash_by_file |= {
        file: compute_content_hash(recording.path)
        for file, recording in labels.available_recordings.items()
        if recording.path and recording.duration_s in durations_s
    }
    file_by_hash = {content_hash: file for file, content_hash in hash_by_file.items()}

    def resolve_name(file: str, content_hash: str) -> str:
        if hash_by_file.get(file) == content_hash:
            return file
        if content_hash in file_by_hash:
            return file_by_hash[content_hash]
        return labels.get_unused_name(file, content_hash)

    return {
        file: resolve_name(file, recording.content_hash)
        for file, recording in external_recordings.items()
    }
