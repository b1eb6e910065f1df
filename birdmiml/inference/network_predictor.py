"""Labelling syllables with a pretrained network, alone or combined with a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from birdmiml.audio.analysis import Analysis
from birdmiml.audio.syllables import Syllables
from birdmiml.decision.decision_model import DecisionModel
from birdmiml.decision.fusion_decisions import build_decision_model, cancel_presence_margin
from birdmiml.domain.predictions import NO_LABEL, LabelSource, SyllablePredictions
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.inference.network_scorer import FusedScores, NetworkScorer, split_into_batches
from birdmiml.inference.predictors import ChunkPrediction, ModelPredictor
from birdmiml.storage.model_file import Model


@dataclass(frozen=True)
class NetworkPredictor:
    """A `SyllablePredictor` for the scores of `scorer`, whose model, if any, is `model`."""

    scorer: NetworkScorer
    model: Model | None
    id: str

    @property
    def species(self) -> tuple[str, ...]:
        return self.scorer.candidates.species

    @property
    def model_id(self) -> str:
        return self.model.id if self.model else self.id

    @property
    def uses_location(self) -> bool:
        return self.scorer.candidates.range_filter is not None

    def predict_chunk(
        self, chunk: AudioChunk, syllables: Syllables, species_lists: Sequence[SpeciesList]
    ) -> ChunkPrediction:
        """Label `syllables`. The evidence has one row, the maximum over the chunk's windows."""
        evidence = np.zeros((1, len(self.species)), np.float32)
        predictions = [SyllablePredictions.from_sound_types(np.empty(0, int), np.empty(0))]
        familiarities = [np.empty(0, np.float32)]
        for batch in split_into_batches(syllables):
            fused = self.scorer.score_syllables(batch, chunk.recording)
            columns, decision_model = (
                fused.species_indices,
                self._select_rules(fused.species_indices),
            )
            labels = decision_model.assign_labels(
                batch, fused.scores, species_lists, chunk.recording.file
            )
            familiarities.append(fused.familiarity)
            predictions.append(_map_to_candidates(labels, fused))
            window_evidence = decision_model.pool_evidence(
                batch, fused.scores, chunk.windows, species_lists, chunk.recording.file
            )
            if self.model:
                site_weight = self.model.fusion.training_weight * fused.familiarity.mean()
                window_evidence = cancel_presence_margin(window_evidence, site_weight)
            evidence[0, columns] = np.maximum(evidence[0, columns], window_evidence.max(axis=0))
        return ChunkPrediction(
            SyllablePredictions.concatenate(predictions), evidence, np.concatenate(familiarities)
        )

    def predict_presence(
        self, analysis: Analysis, evidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scores, states = self._select_rules(np.arange(len(self.species))).decide_presence(
            evidence,
            analysis.duration_s,
            analysis.band_hz,
            is_silent=bool(analysis.silent_windows.all()),
        )
        return scores * evidence.any(axis=0), states

    def list_warnings(self, analysis: Analysis) -> list[str]:
        return ModelPredictor(self.model).list_warnings(analysis) if self.model else []

    def _select_rules(self, species_indices: np.ndarray) -> DecisionModel:
        """Return the decision rules for the columns `species_indices`."""
        # An infinite bandwidth makes a species that nothing can detect not known, not absent.
        min_band_hz = np.where(self.scorer.candidates.label_indices == NO_LABEL, np.inf, 0)
        trained_rules = self.model.classifier.decision_model if self.model else None
        if trained_rules:
            min_band_hz[: len(trained_rules.species)] = trained_rules.min_band_hz
        species = tuple(map(self.species.__getitem__, species_indices.tolist()))
        return build_decision_model(species, min_band_hz[species_indices])


def _map_to_candidates(predictions: SyllablePredictions, fused: FusedScores) -> SyllablePredictions:
    """Convert column indices to species indices, and add each name's source."""
    # `NO_LABEL` selects the appended column.
    species_indices = np.append(fused.species_indices, NO_LABEL)
    all_sources = np.pad(fused.sources, ((0, 0), (0, 1)), constant_values=LabelSource.NETWORK)
    sources = all_sources[np.arange(len(predictions)), predictions.species]
    is_on_list = predictions.listed & (sources == LabelSource.NETWORK)
    return replace(
        predictions,
        species=species_indices[predictions.species],
        free_species=species_indices[predictions.free_species],
        top_species=species_indices[predictions.top_species],
        source=np.where(is_on_list, LabelSource.BOTH, sources),
    )
