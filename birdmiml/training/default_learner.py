"""Fitting the default method: pseudo-labels, and then a ridge that is weighted by site."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.features import N_PUBLISHED_FEATURES
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.decision.calibration import Scheme
from birdmiml.miml.embedding import Embedding, fit_embedding
from birdmiml.miml.expectation_maximisation import build_pseudo_labeller
from birdmiml.miml.pooled_labels import N_ROUNDS, estimate_pseudo_labels, predict_pseudo_labels
from birdmiml.miml.pooled_ridge import PooledBags, PooledRidge
from birdmiml.miml.posterior import compute_softmax
from birdmiml.miml.transfer import TransferProblem
from birdmiml.model.classifier import SpeciesClassifier, build_bags
from birdmiml.training.bags import N_FOLDS
from birdmiml.training.generated_noise import extract_noise_syllables
from birdmiml.training.learners import HeldOutScores, LearnerFit, LearnerTrainer

# The progress steps of all cross-validations, relative to one round of pseudo-labels.
_VALIDATION_STEPS = 18
# The boundaries of the feature blocks that are spectra, within which all columns share a unit.
_SPECTRUM_BOUNDARIES = 75, 115, 195, 219, 243, 328, 432, 456, 471, 567
# The published features depend on the signal level, and the last block, of rhythms, hardly at all.
_PUBLISHED_WEIGHT, _RHYTHM_WEIGHT = 0.5, 1.5


def fit_default_learner(
    trainer: LearnerTrainer, front_end: FrontEndConfig, base_classifier: SpeciesClassifier | None
) -> LearnerFit:
    """Fit to the dataset of `trainer`, whose syllables `front_end` extracted.

    With a `base_classifier` of the same species, its embedding is reused, its scores replace the
    rounds of pseudo-labels, and only recordings are held out.
    """
    bags, supervision = trainer.dataset.bags, trainer.dataset.supervision
    groups, rng = supervision.get_instance_groups(bags), np.random.default_rng(trainer.seed)
    folds = {scheme: group_folds[groups] for scheme, group_folds in trainer.group_folds.items()}
    recording_folds = folds[Scheme.RECORDING]
    base = base_classifier.predictor if base_classifier else None
    assert base is None or isinstance(base, PooledRidge)
    n_steps = _VALIDATION_STEPS + (0 if base else N_ROUNDS)
    with trainer.progress.track_progress("Training", n_steps) as advance:
        embedding = base.embedding if base else _fit_weighted_embedding(bags.features)
        pooled = PooledBags.from_bags(bags, embedding)
        labeller = build_pseudo_labeller(
            pooled.inputs, bags, supervision, recording_folds, True, rng
        )
        if base:
            posteriors = predict_pseudo_labels(pooled, labeller, base.ridge)
            independent_scores, folds = posteriors[:, :0], {Scheme.RECORDING: recording_folds}
        else:
            posteriors, scores = estimate_pseudo_labels(
                pooled, labeller, recording_folds, rng, trainer.n_jobs, partial(advance, 1)
            )
            independent_scores = compute_softmax(scores[:, :-1])
            folds |= _assign_species_folds(posteriors[:, :-1], recording_folds)
        noise = extract_noise_syllables(front_end)
        noise_bags = build_bags(noise, np.diff(noise.window_indices) > 0, N_FEATURES)
        problem = TransferProblem.from_posteriors(
            embedding, pooled, labeller, posteriors, trainer.sites, noise_bags, rng
        )
        on_scheme = partial(advance, _VALIDATION_STEPS / len(folds))
        predictor, held_out, fold_predictors = _solve_problem(
            problem, folds, trainer.n_jobs, on_scheme
        )
    return LearnerFit(predictor, posteriors, independent_scores, held_out, fold_predictors)


def _solve_problem(
    problem: TransferProblem,
    folds: Mapping[Scheme, np.ndarray],
    n_jobs: int,
    on_scheme: Callable[[], object],
) -> tuple[PooledRidge, dict[Scheme, HeldOutScores], list[PooledRidge | None]]:
    """Return the `predictor`, `held_out` and `fold_predictors` of a `LearnerFit`."""
    held_out = {}
    for scheme, scheme_folds in folds.items():
        solver = problem.build_solver(scheme_folds, n_jobs)
        ridge_scores, ridges = solver.fit_folds(problem.targets)
        if scheme is Scheme.RECORDING:
            train_mask = problem.sample_weights[: len(scheme_folds)] > 0
            predictor = problem.build_predictor(solver.fit_all_folds(problem.targets), train_mask)
            fold_predictors = [
                problem.build_predictor(ridges[fold], scheme_folds != fold)
                if fold in ridges
                else None
                for fold in range(N_FOLDS)
            ]
        del solver  # Its factors would otherwise coexist with those of the next one.
        scores = problem.build_held_out_scores(ridge_scores, scheme_folds)
        held_out[scheme] = HeldOutScores(scores, scheme_folds)
        on_scheme()
    return predictor, held_out, fold_predictors


def _assign_species_folds(
    posteriors: np.ndarray, recording_folds: np.ndarray
) -> dict[Scheme, np.ndarray]:
    """Return each syllable's fold by its likeliest species, unless all would be in one."""
    folds = posteriors.argmax(axis=1) % N_FOLDS
    if not np.ptp(folds):
        return {}
    return {Scheme.SPECIES: np.where(posteriors.any(axis=1), folds, recording_folds)}


def _fit_weighted_embedding(features: np.ndarray) -> Embedding:
    """Fit an embedding that keeps the relative scale of the columns of each spectrum.

    Otherwise a band that is nearly always empty counts as much as one that birds use, and its
    noise identifies the site.
    """
    weights, deviations = np.ones(features.shape[1], np.float32), features.std(axis=0) + 1e-6
    for start, stop in pairwise(_SPECTRUM_BOUNDARIES):
        weights[start:stop] = deviations[start:stop] / np.sqrt(np.mean(deviations[start:stop] ** 2))
    weights[:N_PUBLISHED_FEATURES] *= _PUBLISHED_WEIGHT
    weights[_SPECTRUM_BOUNDARIES[-2] :] *= _RHYTHM_WEIGHT
    return fit_embedding(features, feature_weights=weights)
