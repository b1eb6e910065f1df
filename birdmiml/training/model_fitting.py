"""Fitting everything that a model file holds to a training set, and saving it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from birdmiml.decision.fusion_decisions import build_decision_model
from birdmiml.domain.predictions import NO_LABEL
from birdmiml.domain.training_set import TrainingSet
from birdmiml.model.config import ModelConfig
from birdmiml.pretrained.names import match_labels
from birdmiml.pretrained.registry import load_name_matcher, load_network
from birdmiml.progress import Progress
from birdmiml.storage.model_file import Model, save_model
from birdmiml.training.fitting import fit_cross_validated
from birdmiml.training.fusion_fitting import fit_fusion
from birdmiml.training.summary import summarise_training
from birdmiml.training.updates import select_update_base


def fit_and_save_model(
    training_set: TrainingSet,
    config: ModelConfig,
    network_path: Path | None,
    model_path: Path,
    *,
    n_jobs: int,
    base_model: Model | None = None,
    training_key: str = "",
    progress: Progress,
) -> Model:
    """Fit the lists-only classifier and, given a `network_path`, its fusion with that network.

    If `training_set` adds little to that of `base_model`, its classifier is updated instead.
    """
    base = select_update_base(base_model, training_set, config) if base_model else None
    if base:
        progress.log_info("Few labels are new, so the model is updated and keeps its calibration.")
    fit = fit_cross_validated(
        training_set,
        method=config.method,
        seed=config.seed,
        n_jobs=n_jobs,
        budget=config.budget,
        front_end=config.front_end,
        base=base,
        progress=progress,
    )
    fusion, summarised_classifier, summarised_scores = None, fit.classifier, fit.held_out_scores
    if network_path:
        label_indices = _match_species(training_set.species, network_path, progress)
        network = load_network(network_path)
        fusion, summarised_scores = fit_fusion(
            training_set, fit, network, label_indices, seed=config.seed, n_jobs=n_jobs
        )
        min_band_hz = fit.classifier.decision_model.min_band_hz
        decision_model = build_decision_model(training_set.species, min_band_hz)
        summarised_classifier = replace(fit.classifier, decision_model=decision_model)
    return save_model(
        model_path,
        fit.classifier,
        training_set,
        fit.held_out_scores,
        config=config,
        summary=summarise_training(training_set, summarised_classifier, summarised_scores),
        training_key=training_key,
        fusion=fusion,
    )


def _match_species(species: tuple[str, ...], network_path: Path, progress: Progress) -> np.ndarray:
    """Return the label of each of `species`, and log those that have none."""
    matcher = load_name_matcher(network_path)
    label_indices = match_labels(species, matcher)
    unmatched_names = [species[index] for index in np.flatnonzero(label_indices == NO_LABEL)]
    if not matcher:
        progress.log_info(f"{network_path} has no label file beside it; using only its embeddings.")
    elif unmatched_names:
        progress.log_info(
            "Not in the network, so learned from the lists alone: "
            f"{matcher.describe_mismatches(unmatched_names)}"
        )
    return label_indices
