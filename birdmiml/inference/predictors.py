"""The two ways to label syllables: with a trained model, or by sound type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from birdmiml.audio.analysis import Analysis
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.model.sound_types import SoundTypes
from birdmiml.storage.model_file import Model


class ChunkPrediction(NamedTuple):
    """The labels of a chunk's syllables.

    Attributes:
        evidence: (windows, species), the input of `predict_presence`.
        familiarity: (syllables,), from `Model.score_syllables`; empty if it is not measured.
    """

    predictions: SyllablePredictions
    evidence: np.ndarray
    familiarity: np.ndarray = np.empty(0, np.float32)


class SyllablePredictor(Protocol):
    """Labels chunks in the workers, and whole recordings in the main process. Must be picklable."""

    @property
    def id(self) -> str | bytes:
        """A value that changes whenever the predictions may change."""

    @property
    def model(self) -> Model | None:
        """The trained model, or None if there is none."""

    @property
    def species(self) -> tuple[str, ...]:
        """The names that species indices refer to."""

    @property
    def model_id(self) -> str:
        """The identifier that results and verdicts store; empty if there are no species."""

    @property
    def uses_location(self) -> bool:
        """Whether predictions depend on a recording's own coordinates or date."""

    def predict_chunk(
        self, chunk: AudioChunk, syllables: Syllables, species_lists: Sequence[SpeciesList]
    ) -> ChunkPrediction:
        """Label the `syllables` of `chunk`."""

    def predict_presence(
        self, analysis: Analysis, evidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each species' score and `PresenceState` from a whole recording's `evidence`."""

    def list_warnings(self, analysis: Analysis) -> list[str]:
        """Return a message for each property of a recording that limits the predictions."""


@dataclass(frozen=True)
class ModelPredictor:
    """Labels syllables with the species of a trained model."""

    model: Model
    uses_location = False

    @property
    def id(self) -> str:
        return self.model.prediction_id

    @property
    def model_id(self) -> str:
        return self.model.id

    @property
    def species(self) -> tuple[str, ...]:
        return self.model.species

    def predict_chunk(
        self, chunk: AudioChunk, syllables: Syllables, species_lists: Sequence[SpeciesList]
    ) -> ChunkPrediction:
        scores, familiarity = self.model.score_syllables(syllables, chunk.recording.site)
        decision_model, file = self.model.classifier.decision_model, chunk.recording.file
        return ChunkPrediction(
            decision_model.assign_labels(syllables, scores, species_lists, file),
            decision_model.pool_evidence(syllables, scores, chunk.windows, species_lists, file),
            familiarity,
        )

    def predict_presence(
        self, analysis: Analysis, evidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        is_silent = bool(analysis.silent_windows.all())
        return self.model.classifier.decision_model.decide_presence(
            evidence, analysis.duration_s, analysis.band_hz, is_silent=is_silent
        )

    def list_warnings(self, analysis: Analysis) -> list[str]:
        model_band_hz = self.model.summary.band_hz
        if analysis.band_hz >= model_band_hz:
            return []
        return [
            f"its band ends at {analysis.band_hz / 1000:g} kHz, below the model's "
            f"{model_band_hz / 1000:g} kHz"
        ]


@dataclass(frozen=True)
class ClusterPredictor:
    """Assigns each syllable to a sound type. It has no species, and ignores species lists."""

    sound_types: SoundTypes
    model_id, uses_location = "", False

    @property
    def id(self) -> bytes:
        return self.sound_types.centres.tobytes()

    @property
    def model(self) -> None:
        return None

    @property
    def species(self) -> tuple[str, ...]:
        return ()

    def predict_chunk(
        self, chunk: AudioChunk, syllables: Syllables, species_lists: Sequence[SpeciesList]
    ) -> ChunkPrediction:
        type_indices, typicalities = self.sound_types.assign_types(syllables.features)
        predictions = SyllablePredictions.from_sound_types(type_indices, typicalities)
        return ChunkPrediction(predictions, np.empty((len(chunk.windows), 0), np.float32))

    def predict_presence(
        self, analysis: Analysis, evidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return np.empty(0, np.float32), np.empty(0, np.int8)

    def list_warnings(self, analysis: Analysis) -> list[str]:
        return []
