"""Fitting the calibration and the decision rules to held-out scores."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from birdmiml.decision.calibration import (
    Calibration,
    LabelOutcomes,
    Scheme,
    Signals,
    SiteStatus,
    compute_signals,
    fit_calibration,
)
from birdmiml.decision.decision_model import DecisionModel
from birdmiml.decision.presence import (
    estimate_min_band_hz,
    fit_presence_detector,
    pool_window_evidence,
)
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.domain.training_set import TrainingSet
from birdmiml.miml.bags import NOT_KNOWN, PRESENT
from birdmiml.miml.posterior import get_supervised_mask, normalise_rows, sum_by_index
from birdmiml.training.bags import BagDataset
from birdmiml.training.dataset import get_window_range
from birdmiml.training.learners import LearnerFit, get_candidate_mask

_STATUS_BY_SCHEME = {Scheme.RECORDING: SiteStatus.KNOWN, Scheme.SITE: SiteStatus.NEW}
_SHORT_LIST_CREDIT = 4
# A species that is known only from lists with this many others is right at most half the time.
_HALF_SCORE_LIST_LENGTH = 20
# A site counts as half a site of a species when it has this many of its syllables.
_HALF_SITE_SYLLABLES = 3


def calibrate_learner(
    dataset: BagDataset, learner_fit: LearnerFit, sites: np.ndarray, site_names: frozenset[str]
) -> tuple[Calibration, dict[Scheme, np.ndarray]]:
    """Return the calibration, and each scheme's calibrated (instances, species) scores.

    `sites` is the site index of each instance, and `site_names` are the sites that have a name.
    """
    bags, posteriors = dataset.bags, learner_fit.posteriors[:, :-1]
    groups = dataset.supervision.get_instance_groups(bags)
    candidate_mask = get_candidate_mask(dataset.supervision, groups)
    correctness_by_list = _estimate_correctness(learner_fit.independent_scores, candidate_mask)
    rows = np.flatnonzero(get_supervised_mask(dataset.supervision, groups))

    signals, outcomes = {}, {}
    for scheme, (scores, _) in learner_fit.held_out.items():
        signals[scheme] = _compute_held_out_signals(dataset, learner_fit, sites, scheme)
        correctness = posteriors if scheme is Scheme.SPECIES else correctness_by_list
        labels = scores.probabilities[rows].argmax(axis=1)
        inputs = signals[scheme].select_cells(rows, labels)
        # The syllables of one window with the same label count as one observation.
        keys = bags.bag_indices[rows] * posteriors.shape[1] + labels
        _, key_indices, repeat_counts = np.unique(keys, return_inverse=True, return_counts=True)
        weights = 1 / repeat_counts[key_indices]
        outcomes[scheme] = LabelOutcomes(inputs, correctness[rows, labels], weights)
    calibration = fit_calibration(
        outcomes,
        signals[Scheme.RECORDING].window_similarity[rows, 0],
        site_names,
        _count_sites(posteriors, sites),
        _estimate_max_scores(posteriors, candidate_mask),
    )
    signals.pop(Scheme.SPECIES, None)
    return calibration, {
        key: calibration.calibrate_scores(value, _STATUS_BY_SCHEME[key])
        for key, value in signals.items()
    }


def update_calibration(
    calibration: Calibration,
    dataset: BagDataset,
    learner_fit: LearnerFit,
    sites: np.ndarray,
    site_names: frozenset[str],
) -> tuple[Calibration, dict[Scheme, np.ndarray]]:
    """Return the result of `calibrate_learner`, but with the weights of `calibration`."""
    signals = _compute_held_out_signals(dataset, learner_fit, sites, Scheme.RECORDING)
    site_counts = _count_sites(learner_fit.posteriors[:, :-1], sites)
    return (
        replace(calibration, sites=site_names, site_counts=site_counts),
        {Scheme.RECORDING: calibration.calibrate_scores(signals, SiteStatus.KNOWN)},
    )


def _compute_held_out_signals(
    dataset: BagDataset, learner_fit: LearnerFit, sites: np.ndarray, scheme: Scheme
) -> Signals:
    scores, folds = learner_fit.held_out[scheme]
    site_counts = count_sites_by_fold(learner_fit.posteriors[:, :-1], sites, folds, folds.max() + 1)
    return compute_signals(scores, dataset.bags, site_counts[folds])


def count_sites_by_fold(
    posteriors: np.ndarray, sites: np.ndarray, folds: np.ndarray, n_folds: int
) -> np.ndarray:
    """Return (n_folds, species): each species' effective number of sites outside each fold."""
    return np.array(
        [_count_sites(posteriors * (folds != i)[:, None], sites) for i in range(n_folds)]
    )


def _count_sites(posteriors: np.ndarray, sites: np.ndarray) -> np.ndarray:
    counts = sum_by_index(posteriors, sites)
    return (counts / (counts + _HALF_SITE_SYLLABLES)).sum(axis=0)


def fit_decision_model(
    training_set: TrainingSet, dataset: BagDataset, scores: Mapping[Scheme, np.ndarray]
) -> DecisionModel:
    """Fit the presence rules to each scheme's calibrated (instances, species) `scores`."""
    states = dataset.supervision.states[: len(training_set.lists)]
    best_scores, durations_s = [], []
    for scheme_scores in scores.values():
        scores_by_file = dataset.split_by_recording(scheme_scores, training_set)
        for species_list in training_set.lists:
            evidence, duration_s = pool_list_evidence(species_list, training_set, scores_by_file)
            best_scores.append(evidence.max(axis=0, initial=0))
            durations_s.append(duration_s)
    # An incomplete list gives only presences, which would bias the fit.
    is_complete = np.array([species_list.complete for species_list in training_set.lists], bool)
    known_mask = (states != NOT_KNOWN) & is_complete[:, None]
    presence_detector = fit_presence_detector(
        np.reshape(best_scores, (-1, states.shape[1])),
        np.array(durations_s),
        np.tile(states == PRESENT, (len(scores), 1)),
        np.tile(known_mask / len(scores), (len(scores), 1)),
    )

    tables = [recording.syllables for recording in training_set.recordings.values()]
    low_hz = np.concatenate([syllables.low_hz for syllables in tables])[dataset.syllable_order]
    high_hz = np.concatenate([syllables.high_hz for syllables in tables])[dataset.syllable_order]
    groups = dataset.supervision.get_instance_groups(dataset.bags)
    min_band_hz = estimate_min_band_hz(
        low_hz, high_hz, scores[Scheme.RECORDING], get_candidate_mask(dataset.supervision, groups)
    )
    return DecisionModel(training_set.species, min_band_hz, presence_detector)


def pool_list_evidence(
    species_list: SpeciesList,
    training_set: TrainingSet,
    scores: Mapping[str, np.ndarray],
) -> tuple[np.ndarray, float]:
    """Return the (windows, species) evidence in a list's spans, and their duration in seconds.

    `scores` maps each file name to the calibrated scores of its syllables in `training_set`.
    """
    span_evidence, duration_s = [], 0.0
    for span in species_list.spans:
        recording = training_set.recordings[span.file]
        rows = recording.syllables.get_time_slice(span.start_s, span.end_s)
        windows = get_window_range(span, recording.duration_s)
        window_indices = recording.syllables[rows].window_indices - windows.start
        evidence = pool_window_evidence(scores[span.file][rows], window_indices, len(windows))
        span_evidence.append(evidence)
        duration_s += min(span.end_s, recording.duration_s) - span.start_s
    return np.concatenate(span_evidence), duration_s


def _estimate_correctness(scores: np.ndarray, candidate_mask: np.ndarray) -> np.ndarray:
    """Return (instances, species): the probability that each label would be correct.

    A long list contains many wrong labels by chance, so a listed label counts only by its share of
    the list's `scores`. On a short list, being listed is itself evidence, and the share is raised.
    """
    list_lengths = np.maximum(candidate_mask.sum(axis=1, keepdims=True), 1)
    fractions = normalise_rows(scores * candidate_mask)
    return np.minimum(fractions * (1 + _SHORT_LIST_CREDIT / list_lengths), 1)


def _estimate_max_scores(posteriors: np.ndarray, candidate_mask: np.ndarray) -> np.ndarray:
    """Return each species' highest score, from the lengths of the lists that teach it.

    On long lists, a sound can accompany the wrong species every time, which no held-out list
    reveals. A few short lists or annotations settle it, so they weigh the most.
    """
    list_lengths = np.maximum(candidate_mask.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    weights = (posteriors + 1e-3) * candidate_mask / list_lengths**2
    other_counts = (weights * (list_lengths - 1)).sum(axis=0) / (weights.sum(axis=0) + 1e-12)
    return 1 / (1 + other_counts / _HALF_SCORE_LIST_LENGTH)
