"""The rules that convert scores to syllable labels and to the presence of each species."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.decision.list_prior import apply_list_prior, compute_coverage_mask
from birdmiml.decision.presence import PRESENCE_THRESHOLD, PresenceDetector, pool_window_evidence
from birdmiml.domain.predictions import N_TOP, NO_LABEL, SyllablePredictions
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.species_lists import SpeciesList

SCORE_THRESHOLD = 0.4


@dataclass(frozen=True)
class DecisionModel:
    """The decision rules of a model, with their parameters fitted on held-out scores.

    Attributes:
        species: the names that score columns and species indices refer to.
        min_band_hz: (species,), the bandwidth that a recording needs to capture each species.
        presence_detector: the map from pooled evidence to presence scores.
        score_threshold: the minimum score for a label; a syllable below it is unknown.
    """

    species: tuple[str, ...]
    min_band_hz: np.ndarray
    presence_detector: PresenceDetector = field(default_factory=PresenceDetector)
    score_threshold: float = SCORE_THRESHOLD

    def assign_labels(
        self,
        syllables: Syllables,
        scores: np.ndarray,
        species_lists: Sequence[SpeciesList],
        file: str,
    ) -> SyllablePredictions:
        """Label each syllable, applying the list prior wherever a complete list covers it.

        Args:
            syllables: syllables of one recording, in order of their start.
            scores: (syllables, species), calibrated scores.
            species_lists: the lists that may cover the syllables.
            file: the recording's name in the spans of `species_lists`.
        """
        # The padding gives every syllable N_TOP columns, even if there is no candidate species.
        padding = np.zeros((len(scores), N_TOP), np.float32)
        padded_scores = np.hstack([scores, padding])
        top_species = np.argsort(-padded_scores, axis=1, kind="stable")[:, :N_TOP]
        top_scores = np.take_along_axis(padded_scores, top_species, axis=1)
        posteriors, is_listed = self._apply_lists(syllables, scores, species_lists, file)
        posteriors = np.hstack([posteriors, padding])
        return SyllablePredictions(
            species=self._apply_threshold(posteriors.argmax(axis=1), posteriors.max(axis=1)),
            score=posteriors.max(axis=1),
            listed=is_listed,
            free_species=self._apply_threshold(top_species[:, 0], top_scores[:, 0]),
            top_species=np.where(top_species < len(self.species), top_species, NO_LABEL),
            top_scores=top_scores,
            sound_type=np.full(len(scores), NO_LABEL),
        )

    def pool_evidence(
        self,
        syllables: Syllables,
        scores: np.ndarray,
        windows: range,
        species_lists: Sequence[SpeciesList] = (),
        file: str = "",
    ) -> np.ndarray:
        """Return the (windows, species) input of `decide_presence` for syllables in `windows`.

        The other parameters must be those of `assign_labels`, so that presence agrees with labels.
        """
        posteriors, _ = self._apply_lists(syllables, scores, species_lists, file)
        window_indices = syllables.window_indices - windows.start
        return pool_window_evidence(posteriors, window_indices, len(windows))

    def decide_presence(
        self, evidence: np.ndarray, duration_s: float, band_hz: float, *, is_silent: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Decide which species a recording contains.

        Args:
            evidence: (windows, species), from `pool_evidence`.
            duration_s: the duration of the audio.
            band_hz: the upper frequency limit of the audio.
            is_silent: whether every window is digital silence, as from a failed recorder.

        Returns:
            Each species' score, and its `PresenceState` as int8. The state is `NOT_KNOWN` if the
            recording is silent or `band_hz` is below the species' `min_band_hz`.
        """
        scores = self.presence_detector.score_species(evidence, duration_s)
        is_undetectable = (self.min_band_hz > band_hz) | is_silent
        states = np.where(is_undetectable, PresenceState.NOT_KNOWN, scores >= PRESENCE_THRESHOLD)
        return scores, states.astype(np.int8)

    def _apply_lists(
        self,
        syllables: Syllables,
        scores: np.ndarray,
        species_lists: Sequence[SpeciesList],
        file: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores given the complete lists, and whether one covers each syllable."""
        posteriors, is_listed = scores.copy(), np.zeros(len(scores), bool)
        for species_list in species_lists:
            coverage_mask = compute_coverage_mask(syllables, species_list, file)
            if species_list.complete and coverage_mask.any():
                uncertain_species = dict(species_list.uncertain)
                listed_mask = np.array(
                    [name in species_list.species for name in self.species], bool
                )
                uncertain_mask = np.array(
                    [name in uncertain_species for name in self.species], bool
                )
                posteriors[coverage_mask] = apply_list_prior(
                    scores[coverage_mask], listed_mask, ~listed_mask & ~uncertain_mask
                )
                is_listed |= coverage_mask
        return posteriors, is_listed

    def _apply_threshold(self, species_indices: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.where(scores >= self.score_threshold, species_indices, NO_LABEL)
