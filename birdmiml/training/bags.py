"""Converting a training set to the learners' input: bags of instances and their supervision."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.decision.list_prior import compute_coverage_mask
from birdmiml.domain.annotations import BoxAnnotation, group_by_file, match_annotations
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.training_set import TrainingSet, get_trainable_species
from birdmiml.miml.bags import ABSENT, BACKGROUND, NOT_KNOWN, PRESENT, UNSET, Bags, Supervision
from birdmiml.model.classifier import build_bags
from birdmiml.training.folds import split_into_folds

N_FOLDS = 8
_MIN_FOLDS = 4


@dataclass(frozen=True)
class BagDataset:
    """Syllables as instances, sorted by group.

    Each list is a group, and so are the unlisted syllables of each window. A bag is the syllables
    of one group in one window.

    Attributes:
        bags: the instances' features and times.
        supervision: the groups' label states and the instances' own labels.
        group_folds: (groups,), the cross-validation fold of each group.
        group_files: the first recording of each group.
        syllable_order: (instances,), each one's row in the training set's concatenated syllables.
    """

    bags: Bags
    supervision: Supervision
    group_folds: np.ndarray
    group_files: tuple[str, ...]
    syllable_order: np.ndarray

    @classmethod
    def from_training_set(
        cls, training_set: TrainingSet, species: tuple[str, ...], n_features: int
    ) -> Self:
        """Build the dataset with `species` as labels and the first `n_features` feature columns."""
        species_lists = training_set.lists
        group_files = [species_list.spans[0].file for species_list in species_lists]
        list_states = np.empty((len(species_lists), len(species)), np.int8)
        groups_by_file = defaultdict(list)
        for group, species_list in enumerate(species_lists):
            unlisted_state = ABSENT if species_list.complete else NOT_KNOWN
            states_by_name = dict.fromkeys(dict(species_list.uncertain), NOT_KNOWN)
            states_by_name |= dict.fromkeys(get_trainable_species(species_list), PRESENT)
            list_states[group] = [states_by_name.get(name, unlisted_state) for name in species]
            for file in {span.file for span in species_list.spans}:
                groups_by_file[file].append(group)

        annotations_by_file, recording_tables = group_by_file(training_set.annotations), []
        for recording_index, (file, recording) in enumerate(training_set.recordings.items()):
            syllables = recording.syllables
            groups, windows = np.full(len(syllables), UNSET), syllables.window_indices
            # Complete lists are applied last, so they take precedence where lists overlap.
            for group in sorted(groups_by_file[file], key=lambda i: species_lists[i].complete):
                groups[compute_coverage_mask(syllables, species_lists[group], file)] = group
            unlisted_windows, offsets = np.unique(windows[groups == UNSET], return_inverse=True)
            groups[groups == UNSET] = len(group_files) + offsets
            group_files += [file] * len(unlisted_windows)
            label_rows = _encode_annotations(syllables, annotations_by_file.get(file, []), species)
            recording_indices = np.full(len(syllables), recording_index)
            recording_tables.append([groups, recording_indices, windows, *label_rows])
        table = np.hstack(recording_tables)
        syllable_order = np.argsort(table[0], kind="stable")
        table = table[:, syllable_order]
        groups, instance_labels, excluded_labels = table[[0, 3, 4]]
        # A bag ends wherever the group, the recording or the window changes.
        boundaries = abs(np.diff(table[:3])).sum(axis=0) > 0

        all_syllables = Syllables.concatenate(
            [recording.syllables for recording in training_set.recordings.values()]
        )
        bags = build_bags(all_syllables[syllable_order], boundaries, n_features)
        padding = ((0, len(group_files) - len(species_lists)), (0, 0))
        states = np.pad(list_states, padding, constant_values=NOT_KNOWN)
        bag_groups = groups[bags.offsets[:-1]]
        supervision = Supervision(states, bag_groups, instance_labels, excluded_labels)
        group_folds = _assign_folds(training_set, group_files)
        return cls(bags, supervision, group_folds, tuple(group_files), syllable_order)

    def split_by_recording(
        self, values: np.ndarray, training_set: TrainingSet
    ) -> dict[str, np.ndarray]:
        """Split `values`, one row per instance, into an array in syllable order for each file."""
        recordings = training_set.recordings
        end_rows = np.cumsum([len(recording.syllables) for recording in recordings.values()])
        arrays = np.split(values[np.argsort(self.syllable_order)], end_rows[:-1])
        return dict(zip(recordings, arrays, strict=True))


def _encode_annotations(
    syllables: Syllables, annotations: Sequence[BoxAnnotation], species: tuple[str, ...]
) -> np.ndarray:
    """Return (2, syllables): each syllable's label and its excluded label, or `UNSET`."""
    species_indices = {name: index for index, name in enumerate(species)}
    label_indices = {**species_indices, UNKNOWN: BACKGROUND}
    label_pairs = [
        (label_indices.get(annotation.species, UNSET), UNSET)
        if annotation.is_positive
        else (UNSET, species_indices.get(annotation.species, UNSET))
        for annotation in annotations
    ]
    # An unmatched syllable has index -1, which selects the appended pair.
    return np.array([*label_pairs, (UNSET, UNSET)])[match_annotations(annotations, syllables)].T


def _assign_folds(training_set: TrainingSet, group_files: list[str]) -> np.ndarray:
    """Return each group's fold: by recording, or by group if there are only a few long ones."""
    folds = split_into_folds(training_set, N_FOLDS, by_site=False)
    if len(folds.files) < _MIN_FOLDS and len(group_files) > len(training_set.recordings):
        return np.arange(len(group_files)) % N_FOLDS
    return folds.get_fold_indices(group_files)
