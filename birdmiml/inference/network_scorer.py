"""Scoring syllables with a network, a model of the lists if there is one, and a survey adapter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from birdmiml.audio.analysis import N_FEATURES
from birdmiml.audio.syllables import Syllables
from birdmiml.decision.fusion import (
    BACKGROUND_LOGIT,
    adapt_scores,
    compute_network_probabilities,
    compute_rival_certainties,
    join_scores,
)
from birdmiml.domain.predictions import NO_LABEL, LabelSource
from birdmiml.domain.recordings import Recording
from birdmiml.inference.candidates import CandidateSpecies
from birdmiml.model.adaptation import SurveyAdapter
from birdmiml.model.classifier import SpeciesClassifier, build_bags
from birdmiml.model.fold_index import NO_FOLD
from birdmiml.model.fusion_model import FusionModel, select_logits
from birdmiml.model.syllable_index import TrainingSyllableIndex
from birdmiml.pretrained.registry import load_network

# An optional species gets a column only if some syllable has at least this probability.
_MIN_OPTIONAL_SCORE = 0.01
# The score at which the network or the lists count as a source of a name.
_MIN_SUPPORT = 0.1
_BATCH_SYLLABLES = 256


class FusedModel(Protocol):
    """The parts of a model that the scorer uses."""

    @property
    def classifier(self) -> SpeciesClassifier: ...

    @property
    def fusion(self) -> FusionModel: ...

    @property
    def syllable_index(self) -> TrainingSyllableIndex: ...

    def score_syllables(self, syllables: Syllables, site: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the lists-only (syllables, species) scores and each syllable's familiarity."""


class FusedScores(NamedTuple):
    """The scores of a subset of the candidates, which starts with the required ones.

    Attributes:
        species_indices: (columns,), increasing indices into `CandidateSpecies.species`.
        scores: (syllables, columns), the probability of each name.
        sources: (syllables, columns), the `LabelSource` of each name.
        familiarity: (syllables,), the probability of a training site; empty without a model.
    """

    species_indices: np.ndarray
    scores: np.ndarray
    sources: np.ndarray
    familiarity: np.ndarray


@dataclass(frozen=True)
class NetworkScorer:
    """Scores syllables from their stored embeddings, running only the network's last layer."""

    network_path: Path
    candidates: CandidateSpecies
    model: FusedModel | None = None
    adapter: SurveyAdapter | None = None

    def score_syllables(self, syllables: Syllables, recording: Recording) -> FusedScores:
        """Score `syllables`, which are whole windows of `recording` from `split_into_batches`."""
        candidates, network = self.candidates, load_network(self.network_path)
        logits = network.compute_logits(syllables.features[:, N_FEATURES:])
        prior_odds, other_indices = candidates.compute_prior_odds(recording, network.n_labels)
        if self.model:
            prior_odds[self.model.fusion.ignored_labels] = 0
        probabilities = compute_network_probabilities(logits, prior_odds)

        max_probabilities = probabilities.max(axis=0)[candidates.label_indices[other_indices]]
        found_indices = other_indices[max_probabilities >= _MIN_OPTIONAL_SCORE]
        species_indices = np.union1d(np.arange(candidates.n_required), found_indices)
        labels = candidates.label_indices[species_indices]
        is_trained = species_indices < candidates.n_trained
        is_scored = (is_trained & (labels != NO_LABEL)) | np.isin(species_indices, other_indices)
        network_scores = probabilities[:, labels] * is_scored
        scores, familiarity = network_scores, np.empty(0, np.float32)
        sources = np.full(scores.shape, LabelSource.NETWORK, np.int8)
        adapter_weights = np.ones((len(scores), 1), np.float32)
        if self.model:
            trained = slice(candidates.n_trained)
            fused_scores, list_scores, familiarity = _score_trained_species(
                self.model,
                syllables,
                recording.site,
                logits,
                self.adapter.site_log_odds if self.adapter else 0,
            )
            trained_labels = labels[is_trained & is_scored]
            probabilities[:, trained_labels] = 0
            logits[:, self.model.fusion.ignored_labels] = BACKGROUND_LOGIT
            max_other_scores = self.model.fusion.has_labels * np.maximum(
                probabilities.max(axis=1, keepdims=True),
                compute_rival_certainties(logits, trained_labels),
            )
            scores = join_scores(
                fused_scores,
                network_scores[:, trained.stop :],
                max_other_scores,
                is_scored[trained],
            )
            # Many lists from this site are better evidence than the model's own predictions.
            adapter_weights -= self.model.fusion.training_weight * familiarity[:, None]
            sources[:, trained] = _identify_sources(list_scores, network_scores[:, trained])
        if self.adapter:
            support = self.adapter.predict_support(syllables, species_indices)
            scores = scores + adapter_weights * (adapt_scores(scores, support) - scores)
        return FusedScores(species_indices, scores, sources, familiarity)


def split_into_batches(syllables: Syllables) -> Iterator[Syllables]:
    """Yield non-empty runs of whole windows, small enough for a score of every label."""
    window_starts = np.searchsorted(syllables.window_indices, syllables.window_indices)
    batch_starts = np.unique(window_starts[::_BATCH_SYLLABLES])
    for start, stop in zip(batch_starts, [*batch_starts[1:], len(syllables)], strict=False):
        yield syllables[start:stop]


def _score_trained_species(
    model: FusedModel, syllables: Syllables, site: str, logits: np.ndarray, site_log_odds: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the fused scores, the best scores from the lists alone, and the familiarity."""
    local_scores, familiarity = model.score_syllables(syllables, site)
    bags = build_bags(syllables, np.diff(syllables.window_indices) > 0, syllables.features.shape[1])
    training_rows = model.syllable_index.find_rows(syllables)
    folds = model.classifier.find_folds(syllables)
    probe_scores = model.fusion.probe.score_bags(bags, training_rows, folds)
    if site_detector := model.fusion.site_detector:
        embedding_bags = replace(bags, features=bags.features[:, N_FEATURES:])
        familiarity = site_detector.compute_familiarity(embedding_bags, site_log_odds)
        familiarity[(training_rows >= 0) | (folds != NO_FOLD)] = 1
    logits = select_logits(logits, model.fusion.label_indices)
    fused_scores = model.fusion.combine_scores(logits, local_scores, probe_scores, familiarity)
    return fused_scores, np.maximum(local_scores, probe_scores[:, :-1]), familiarity


def _identify_sources(list_scores: np.ndarray, network_scores: np.ndarray) -> np.ndarray:
    """Return `BOTH` where both scores reach `_MIN_SUPPORT`, and else the source of the higher."""
    stronger_sources = np.where(
        network_scores > list_scores, LabelSource.NETWORK, LabelSource.LISTS
    )
    is_shared = np.minimum(list_scores, network_scores) >= _MIN_SUPPORT
    return np.where(is_shared, LabelSource.BOTH, stronger_sources)
