"""Retaining the cross-validation's classifiers, to score the syllables that sampling dropped."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.training_set import TrainingSet
from birdmiml.model.classifier import SpeciesClassifier
from birdmiml.model.fold_index import FoldIndex
from birdmiml.model.syllable_index import TrainingSyllableIndex
from birdmiml.training.bags import BagDataset
from birdmiml.training.decision_fitting import count_sites_by_fold
from birdmiml.training.learners import LearnerFit, Scheme


def attach_fold_classifiers(
    classifier: SpeciesClassifier,
    learner_fit: LearnerFit,
    training_set: TrainingSet,
    dataset: BagDataset,
    sites: np.ndarray,
) -> SpeciesClassifier:
    """Return `classifier` with a variant for each fold, and the index that selects among them.

    `sites` are those of the `LearnerTrainer` of `learner_fit`.
    """
    n_folds, folds = len(learner_fit.fold_predictors), learner_fit.held_out[Scheme.RECORDING].folds
    site_counts = count_sites_by_fold(learner_fit.posteriors[:, :-1], sites, folds, n_folds)
    fold_classifiers = {
        fold: replace(
            classifier,
            predictor=predictor,
            calibration=replace(classifier.calibration, site_counts=site_counts[fold]),
        )
        for fold, predictor in enumerate(learner_fit.fold_predictors)
        if predictor and (folds != fold).any()
    }
    fold_index = _build_fold_index(training_set, dataset, dataset.group_folds % n_folds)
    return replace(classifier, fold_classifiers=fold_classifiers, fold_index=fold_index)


def _build_fold_index(
    training_set: TrainingSet, dataset: BagDataset, group_folds: np.ndarray
) -> FoldIndex:
    """Index the recordings that have dropped syllables."""
    species_lists = training_set.lists
    list_segments = defaultdict(list)
    # Complete lists are last, so they take precedence as they do in `dataset`.
    for group in sorted(range(len(species_lists)), key=lambda i: species_lists[i].complete):
        for span in species_lists[group].spans:
            list_segments[span.file].append((span.start_s, span.end_s, group))
    instance_groups = dataset.supervision.get_instance_groups(dataset.bags)
    groups_by_file = dataset.split_by_recording(instance_groups, training_set)

    keys: list[int] = []
    key_recordings: list[int] = []
    all_segments: list[tuple[float, ...]] = []
    for recording_index, (file, recording) in enumerate(training_set.recordings.items()):
        groups, first_rows = np.unique(groups_by_file[file], return_index=True)
        starts_s = WINDOW_S * recording.syllables.window_indices[first_rows]
        segments = [
            (start_s, start_s + WINDOW_S, group)
            for group, start_s in zip(groups, starts_s, strict=True)
            if group >= len(species_lists)
        ] + list_segments[file]
        if recording.n_dropped and segments:
            segments.insert(0, (0, math.inf, segments[0][2]))
            all_segments += [(recording_index, *segment) for segment in segments]
            keys += recording.window_keys
            key_recordings += [recording_index] * len(recording.window_keys)
    unique_keys, rows = np.unique(np.array(keys, np.uint64), return_index=True)
    table = np.reshape(all_segments, (-1, 4))
    return FoldIndex(
        TrainingSyllableIndex(unique_keys, np.array(key_recordings, int)[rows]),
        table[:, :3],
        group_folds[table[:, 3].astype(int)],
    )
