"""The lists and annotations to train on, and pure functions that merge in further ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from birdmiml.domain.annotations import BoxAnnotation, group_by_file
from birdmiml.domain.recordings import Recording
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.domain.verdicts import Verdict
from birdmiml.survey.checklists.overlaps import replace_lists


@dataclass(frozen=True)
class TrainingLabels:
    """The supervision for a model, before any audio is analysed.

    Every span and annotation names a key of one of the two mappings.

    Attributes:
        available_recordings: the recordings whose audio can be read, by file name.
        retained_recordings: the analysed recordings that a base model stores, by file name.
        species_lists: the lists from checklists and from the base model.
        annotations: the boxes from annotation files, verdicts and the base model, oldest first.
        inherited_annotations: those of `annotations` that only the base model supplies.
    """

    available_recordings: Mapping[str, Recording]
    retained_recordings: Mapping[str, TrainingRecording] = field(default_factory=dict)
    species_lists: tuple[SpeciesList, ...] = ()
    annotations: tuple[BoxAnnotation, ...] = ()
    inherited_annotations: frozenset[BoxAnnotation] = frozenset()

    @classmethod
    def from_recordings(cls, recordings: Iterable[Recording]) -> Self:
        """Create an instance with `recordings` available and no supervision."""
        return cls({recording.file: recording for recording in recordings})

    @property
    def species(self) -> tuple[str, ...]:
        """The species that a list or a positive annotation names, sorted."""
        return TrainingSet({}, self.species_lists, self.annotations).species

    def has_recording(self, file: str) -> bool:
        """Return whether `file` is an available or a retained recording."""
        return file in self.available_recordings or file in self.retained_recordings

    def get_unused_name(self, file: str, content_hash: str) -> str:
        """Return `file`, prefixed with the start of `content_hash` if the name is in use."""
        return f"{content_hash[:8]}/{file}" if self.has_recording(file) else file


def merge_model_labels(
    labels: TrainingLabels, training_set: TrainingSet, local_names: Mapping[str, str]
) -> TrainingLabels:
    """Merge a base model's `training_set` as the oldest supervision.

    `local_names` maps each file name of `training_set` to its name in `labels`.
    """
    species_lists = tuple(
        replace(
            species_list,
            spans=tuple(replace(span, file=local_names[span.file]) for span in species_list.spans),
        )
        for species_list in training_set.lists
    )
    annotations = tuple(
        replace(annotation, file=local_names[annotation.file])
        for annotation in training_set.annotations
    )
    recordings = {
        local_names[file]: recording for file, recording in training_set.recordings.items()
    }
    merged = TrainingLabels(
        labels.available_recordings,
        {**recordings, **labels.retained_recordings},
        species_lists,
        annotations,
        frozenset(annotations),
    )
    merged = merge_species_lists(merged, labels.species_lists)
    return merge_annotations(merged, labels.annotations)


def merge_species_lists(
    labels: TrainingLabels, species_lists: Sequence[SpeciesList]
) -> TrainingLabels:
    """Add `species_lists`, which replace the older lists that they overlap."""
    return replace(labels, species_lists=tuple(replace_lists(labels.species_lists, species_lists)))


def merge_annotations(
    labels: TrainingLabels, annotations: Sequence[BoxAnnotation]
) -> TrainingLabels:
    """Add `annotations`, which replace the older annotations that they supersede."""
    return _append_annotations(labels, annotations, superseding=annotations)


def drop_inherited_annotations(
    labels: TrainingLabels, is_dropped: Callable[[BoxAnnotation], bool]
) -> TrainingLabels:
    """Remove the annotations of the base model for which `is_dropped` is true."""
    dropped = set(filter(is_dropped, labels.inherited_annotations))
    return replace(
        labels,
        annotations=tuple(item for item in labels.annotations if item not in dropped),
        inherited_annotations=labels.inherited_annotations - dropped,
    )


def rename_species(labels: TrainingLabels, get_name: Callable[[str], str]) -> TrainingLabels:
    """Replace each species of the lists and annotations with `get_name(species)`."""

    def rename_annotation(annotation: BoxAnnotation) -> BoxAnnotation:
        return replace(annotation, species=get_name(annotation.species))

    return replace(
        labels,
        species_lists=tuple(
            _rename_listed_species(species_list, get_name) for species_list in labels.species_lists
        ),
        annotations=tuple(map(rename_annotation, labels.annotations)),
        inherited_annotations=frozenset(map(rename_annotation, labels.inherited_annotations)),
    )


def merge_verdicts(labels: TrainingLabels, verdicts: Sequence[Verdict]) -> TrainingLabels:
    """Add the definite `verdicts` as annotations. The others only withdraw older annotations."""
    annotations = [verdict.to_annotation() for verdict in verdicts if verdict.is_definite]
    return _append_annotations(labels, annotations, superseding=verdicts)


def _append_annotations(
    labels: TrainingLabels,
    annotations: Sequence[BoxAnnotation],
    superseding: Iterable[BoxAnnotation],
) -> TrainingLabels:
    return replace(
        labels,
        annotations=(*_drop_superseded(labels.annotations, superseding), *annotations),
        inherited_annotations=labels.inherited_annotations.difference(annotations),
    )


def _rename_listed_species(
    species_list: SpeciesList, get_name: Callable[[str], str]
) -> SpeciesList:
    """Where names merge, a firm entry replaces an uncertain one, and the top probability wins."""
    species = frozenset(map(get_name, species_list.species))
    entries = sorted((get_name(name), probability) for name, probability in species_list.uncertain)
    uncertain = {name: probability for name, probability in entries if name not in species}
    return replace(species_list, species=species, uncertain=tuple(uncertain.items()))


def _drop_superseded(
    older_annotations: Iterable[BoxAnnotation], newer_annotations: Iterable[BoxAnnotation]
) -> list[BoxAnnotation]:
    newer_by_file = group_by_file(newer_annotations)
    return [
        older
        for older in older_annotations
        if not any(_is_superseded(older, newer) for newer in newer_by_file.get(older.file, ()))
    ]


def _is_superseded(older: BoxAnnotation, newer: BoxAnnotation) -> bool:
    """Return whether `newer` spans the midpoint of `older` and overlaps it in frequency.

    `newer` must be at least half as long, so the box of one syllable never replaces that of a song.
    """
    midpoint_s = (older.start_s + older.end_s) / 2
    return (
        newer.end_s - newer.start_s >= (older.end_s - older.start_s) / 2
        and newer.start_s <= midpoint_s <= newer.end_s
        and max(newer.low_hz, older.low_hz) < min(newer.high_hz, older.high_hz)
    )
