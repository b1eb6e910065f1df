"""Fitting a classifier by any method, and its decision model on held-out scores."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.features import N_PUBLISHED_FEATURES
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.decision.calibration import Scheme
from birdmiml.domain.training_set import TrainingSet
from birdmiml.errors import UserError
from birdmiml.miml.posterior import get_supervised_mask
from birdmiml.model.classifier import SpeciesClassifier
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.training.bags import N_FOLDS, BagDataset
from birdmiml.training.decision_fitting import (
    calibrate_learner,
    fit_decision_model,
    update_calibration,
)
from birdmiml.training.default_learner import fit_default_learner
from birdmiml.training.fold_models import attach_fold_classifiers
from birdmiml.training.folds import split_into_folds
from birdmiml.training.learners import LearnerFit, LearnerTrainer
from birdmiml.training.sites import assign_missing_sites

ArraysByFile = dict[str, np.ndarray]


class ClassifierFit(NamedTuple):
    """A classifier and its cross-validation. Each array has one row per syllable of its file.

    Attributes:
        held_out_scores: calibrated scores from a learner fitted without the recording.
        site_held_out_scores: the same without the recording's site; None if there is only one.
        recording_folds, site_folds: the fold that was held out for those scores.
        posteriors: the probability of each species and of background, given the supervision.
    """

    classifier: SpeciesClassifier
    held_out_scores: ArraysByFile
    site_held_out_scores: ArraysByFile | None
    recording_folds: ArraysByFile
    site_folds: ArraysByFile | None
    posteriors: ArraysByFile


def fit_cross_validated(
    training_set: TrainingSet,
    *,
    method: str,
    seed: int,
    n_jobs: int,
    budget: float | None = None,
    front_end: FrontEndConfig | None = None,
    base: SpeciesClassifier | None = None,
    progress: Progress = NULL_PROGRESS,
) -> ClassifierFit:
    """Fit a learner to `training_set`, and then the decision model to its held-out scores.

    Args:
        training_set: the syllables and their supervision.
        method: one of `model.config.METHODS`.
        seed: the learner's random seed.
        n_jobs: the number of threads, which does not affect the result.
        budget: for `boost`, the mean number of base classifiers per syllable.
        front_end: the settings with which the syllables were extracted; None for the default.
        base: a classifier from `select_update_base`, whose decision stage is kept.
        progress: tracks the learner's updates.

    Raises:
        UserError: if no list or annotation covers a syllable.
    """
    n_features = N_PUBLISHED_FEATURES if method == "paper" else N_FEATURES
    dataset = BagDataset.from_training_set(training_set, training_set.species, n_features)
    instance_groups = dataset.supervision.get_instance_groups(dataset.bags)
    if not get_supervised_mask(dataset.supervision, instance_groups).any():
        raise UserError(
            "no syllable is inside a species list or a label. Check their start and end times"
        )

    with threadpool_limits(1, "blas"):
        sited_set = assign_missing_sites(training_set, seed)
        group_sites = [sited_set.recordings[file].site for file in dataset.group_files]
        sites = np.unique(group_sites, return_inverse=True)[1][instance_groups]
        group_folds = {Scheme.RECORDING: dataset.group_folds}
        if (folds := split_into_folds(sited_set, N_FOLDS)).by_site:
            group_folds[Scheme.SITE] = folds.get_fold_indices(dataset.group_files)

        trainer = LearnerTrainer(dataset, group_folds, sites, seed, n_jobs, progress)
        fit_by_method: dict[str, Callable[[], LearnerFit]] = {
            "refined": partial(fit_default_learner, trainer, front_end or FrontEndConfig(), base),
            "paper": trainer.fit_paper,
            "boost": partial(trainer.fit_boosted, budget),
        }
        learner_fit = fit_by_method[method]()
        site_names = frozenset(item.site for item in training_set.recordings.values()) - {""}
        if base:
            calibration, scores = update_calibration(
                base.calibration, dataset, learner_fit, sites, site_names
            )
            decision_model, changed_fraction = base.decision_model, base.changed_fraction
        else:
            calibration, scores = calibrate_learner(dataset, learner_fit, sites, site_names)
            decision_model, changed_fraction = fit_decision_model(training_set, dataset, scores), 0

    classifier = SpeciesClassifier(
        learner_fit.predictor, n_features, calibration, decision_model, changed_fraction
    )
    if training_set.n_dropped:
        classifier = attach_fold_classifiers(classifier, learner_fit, training_set, dataset, sites)
    split = partial(dataset.split_by_recording, training_set=training_set)
    has_sites = Scheme.SITE in scores
    return ClassifierFit(
        classifier,
        split(scores[Scheme.RECORDING]),
        split(scores[Scheme.SITE]) if has_sites else None,
        split(learner_fit.held_out[Scheme.RECORDING].folds),
        split(learner_fit.held_out[Scheme.SITE].folds) if has_sites else None,
        split(learner_fit.posteriors),
    )
