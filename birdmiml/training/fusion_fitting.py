"""Fitting the probe and the weights that combine a lists-only classifier with a network."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.decision.fusion import (
    BACKGROUND_LOGIT,
    PRIOR_WEIGHTS,
    FusionWeights,
    compute_network_probabilities,
    compute_training_weight,
    fit_fusion_weights,
    stack_components,
)
from birdmiml.decision.fusion_sites import fit_site_detector
from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.training_set import TrainingSet
from birdmiml.miml.landmarks import select_landmarks
from birdmiml.miml.posterior import (
    compute_prior_odds,
    compute_softmax,
    get_supervised_mask,
    normalise_rows,
)
from birdmiml.miml.pseudo_labels import PseudoLabeller
from birdmiml.miml.ridge import CrossValidatedRidge, KernelRidge, fit_ridge
from birdmiml.model.fusion_model import FusionModel, select_logits
from birdmiml.model.probe import Probe, SyllableEncoder
from birdmiml.pretrained.network import Network
from birdmiml.training.bags import BagDataset
from birdmiml.training.fitting import ArraysByFile, ClassifierFit

_N_LANDMARKS, _N_FOLD_LANDMARKS = 4096, 2048
_MAX_SAMPLE_CELLS = 1_000_000
_BLOCK_ROWS = 512
# The network's part in choosing a training syllable's species from its list.
_TARGET_LOGIT_SCALE, _TARGET_SMOOTHING, _LIST_SHARE = 0.5, 0.02, 0.25
_BAG_BALANCE_POWER = 0.6
_MIN_IGNORED_SYLLABLES = 3


def fit_fusion(
    training_set: TrainingSet,
    fit: ClassifierFit,
    network: Network,
    label_indices: np.ndarray,
    *,
    seed: int,
    n_jobs: int,
) -> tuple[FusionModel, ArraysByFile]:
    """Fit the probe, and then one set of weights for known sites and one for new sites.

    Args:
        training_set: the syllables, with embeddings, and their supervision.
        fit: the lists-only classifier of `training_set`, with its held-out scores.
        network: the network of the embeddings. Only its last layer is run.
        label_indices: the label of each of `training_set.species`, or `NO_LABEL`.
        seed: selects the landmarks.
        n_jobs: the number of threads, which does not affect the result.

    Returns:
        The fusion, and each file's fused scores with that recording held out.
    """
    n_features = N_FEATURES + network.embedding_width
    dataset = BagDataset.from_training_set(training_set, training_set.species, n_features)
    bags, supervision = dataset.bags, dataset.supervision

    def to_instances(values_by_file: Mapping[str, np.ndarray]) -> np.ndarray:
        values = np.concatenate([values_by_file[file] for file in training_set.recordings])
        return values[dataset.syllable_order]

    groups = supervision.get_instance_groups(bags)
    train_mask = get_supervised_mask(supervision, groups)
    prior_odds = compute_prior_odds(supervision, groups, background=True) * train_mask[:, None]
    posteriors = to_instances(fit.posteriors) * train_mask[:, None]
    embedding_bags = replace(bags, features=bags.features[:, N_FEATURES:])
    logits, ignored_labels = _run_network_head(
        network, embedding_bags.features, label_indices, posteriors
    )
    labeller = PseudoLabeller(bags, supervision, prior_odds)
    network_posteriors = labeller.estimate_posteriors(
        compute_softmax(_TARGET_LOGIT_SCALE * np.pad(logits - BACKGROUND_LOGIT, ((0, 0), (0, 1))))
    )
    targets = labeller.compute_targets((posteriors + network_posteriors) / 2, _BAG_BALANCE_POWER)
    # The lists' posteriors always agree best with the lists' own scores, so the labels to which
    # the weights are fitted come mostly from the network.
    posteriors = normalise_rows(
        (posteriors + _TARGET_SMOOTHING) ** _LIST_SHARE * network_posteriors ** (1 - _LIST_SHARE)
    )
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.flatnonzero(train_mask))[: _MAX_SAMPLE_CELLS // targets.shape[1]]
    training_weight = compute_training_weight(len(np.unique(bags.bag_indices[train_mask])))

    def fit_weights(
        folds: np.ndarray, local_scores: np.ndarray
    ) -> tuple[FusionWeights, np.ndarray, dict[int, KernelRidge]]:
        """Return the weights for held-out `folds`, and the probe's held-out scores and ridges."""
        solver = CrossValidatedRidge(encoded.points, fold_landmark_rows, train_mask, folds, n_jobs)
        ridge_scores, ridges = solver.fit_folds(targets)
        probe_scores = encoded.smooth_scores(ridge_scores)
        components = stack_components(logits[rows], local_scores[rows], probe_scores[rows])
        weights = fit_fusion_weights(
            components, posteriors[rows], label_indices != NO_LABEL, training_weight
        )
        return weights, probe_scores, ridges if training_set.n_dropped else {}

    with threadpool_limits(1, "blas"):
        encoder = SyllableEncoder.from_features(bags.features)
        encoded = encoder.encode_bags(bags)
        fold_landmark_rows = select_landmarks(encoded.points, train_mask, _N_FOLD_LANDMARKS, rng)
        recording_folds, local_scores = map(
            to_instances, (fit.recording_folds, fit.held_out_scores)
        )
        known_site_weights, probe_scores, fold_ridges = fit_weights(recording_folds, local_scores)
        new_site_weights, site_detector = PRIOR_WEIGHTS, None
        if fit.site_folds and fit.site_held_out_scores:
            site_folds = to_instances(fit.site_folds)
            new_site_weights, *_ = fit_weights(site_folds, to_instances(fit.site_held_out_scores))
            site_detector = fit_site_detector(embedding_bags, recording_folds, site_folds)
        points = encoded.points[train_mask]
        landmark_rows = select_landmarks(points, np.ones(len(points)), _N_LANDMARKS, rng)
        ridge = fit_ridge(points, targets[train_mask], landmark_rows)
        fusion = FusionModel(
            label_indices,
            ignored_labels,
            training_weight,
            Probe(encoder, ridge, probe_scores[np.argsort(dataset.syllable_order)], fold_ridges),
            known_site_weights,
            new_site_weights,
            site_detector,
        )
        fused_scores = np.empty_like(local_scores)
        for start in range(0, len(logits), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            fused_scores[block] = fusion.combine_scores(
                logits[block], local_scores[block], probe_scores[block], familiarity=np.ones(1)
            )
    return fusion, dataset.split_by_recording(fused_scores, training_set)


def _run_network_head(
    network: Network, embeddings: np.ndarray, label_indices: np.ndarray, posteriors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (instances, species) logits, and the labels to ignore.

    A label is ignored if most of its probability is on the syllables of species without a label,
    as when the lists name a species by a code or by its call types.
    """
    logits = np.empty((len(embeddings), len(label_indices)), np.float32)
    unmatched_shares = posteriors[:, :-1][:, label_indices == NO_LABEL].sum(axis=1)
    weights = np.array([unmatched_shares, posteriors.sum(axis=1) - unmatched_shares])
    totals, prior_odds = np.zeros((2, network.n_labels)), np.ones(network.n_labels, np.float32)
    for start in range(0, len(embeddings), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        all_logits = network.compute_logits(embeddings[rows])
        logits[rows] = select_logits(all_logits, label_indices)
        totals += weights[:, rows] @ compute_network_probabilities(all_logits, prior_odds)
    ignored_labels = np.flatnonzero(totals[0] > np.maximum(totals[1], _MIN_IGNORED_SYLLABLES))
    return logits, np.setdiff1d(ignored_labels, label_indices)
