"""The final label of each syllable and the final presence of each species.

Every output derives from `apply_verdicts` and `decide_final_presence`, so that all of them agree.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables
from birdmiml.columns import ColumnTable
from birdmiml.domain.annotations import compute_iou, match_annotations
from birdmiml.domain.predictions import (
    NO_LABEL,
    LabelSource,
    SyllablePredictions,
    format_sound_type,
)
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.result_rows import LabelledSyllables
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import Verdict

_SOURCE_TEXTS = np.array([source.name.lower() for source in LabelSource], object)
# Two boxes with at least this intersection over union enclose the same sound.
_SAME_SOUND_IOU = 0.5


@dataclass(frozen=True)
class Detections(ColumnTable):
    """Columns with one row per syllable, or per confirmed box that matches no syllable.

    Attributes:
        labels: a species name, a sound type if there was no model, or `unknown`.
        scores: the model's score; 1 for a verified species; NaN for a label that is no species.
        verified: whether a reviewer assigned or confirmed the label.
        sources: `lists`, `network` or `both` for a species that the model assigned; else empty.
        verdict_texts: the `label_text` of the row's verdict, or empty.
        predictions: the model's output, before verdicts.
    """

    syllables: Syllables
    labels: np.ndarray
    scores: np.ndarray
    verified: np.ndarray
    sources: np.ndarray
    verdict_texts: np.ndarray
    predictions: SyllablePredictions

    def summarise_labels(self) -> dict[str, tuple[int, float]]:
        """Map each label except `unknown` to its count and maximum score, most frequent first."""
        label_counts = Counter(self.labels[self.labels != UNKNOWN]).most_common()
        return {
            label: (syllable_count, float(self.scores[self.labels == label].max()))
            for label, syllable_count in label_counts
        }


@dataclass(frozen=True)
class SpeciesPresence:
    """The final presence of each species in one recording. Each array has shape (species,).

    Attributes:
        species: the model's species, followed by those that only verdicts name.
        scores: the model's score; 1 if `verified`; 0 if verdicts rejected all of its syllables.
        states: `PresenceState` values.
        verified: whether a reviewer confirmed the species.
        model_scores: the scores before verdicts; NaN for a species that the model lacks.
        label_counts: the number of detections with each final label, excluding `unknown`.
    """

    species: tuple[str, ...]
    scores: np.ndarray
    states: np.ndarray
    verified: np.ndarray
    model_scores: np.ndarray
    label_counts: Counter[str]


def get_model_labels(predictions: SyllablePredictions, label_names: np.ndarray) -> np.ndarray:
    """Return the species or sound type of each of `predictions`, as an object array."""
    labels = label_names[predictions.species]
    has_sound_type = predictions.sound_type >= 0
    sound_types = predictions.sound_type[has_sound_type].tolist()
    labels[has_sound_type] = [format_sound_type(index) for index in sound_types]
    return labels


def apply_verdicts(
    labelled_syllables: LabelledSyllables, label_names: np.ndarray, verdicts: Sequence[Verdict]
) -> Detections:
    """Combine the predictions and the `verdicts` of one recording.

    A rejected label becomes `unknown`, and an `unsure` verdict has no effect. A confirmed box that
    matches no syllable becomes a detection of its own.

    Args:
        labelled_syllables: every syllable that overlaps one of `verdicts`, and any others.
        label_names: an object array with the name of each species index, then `unknown`.
        verdicts: oldest first.
    """
    syllables, predictions = labelled_syllables
    labels = get_model_labels(predictions, label_names)
    scores = np.where(predictions.species >= 0, predictions.score, math.nan)
    sources = np.where(predictions.species >= 0, _SOURCE_TEXTS[predictions.source], "")
    verified, verdict_texts = np.zeros(len(labels), bool), np.full(len(labels), "", object)
    detections = Detections(
        syllables, labels, scores, verified, sources, verdict_texts, predictions
    )
    if not verdicts:
        return detections

    rejections = {(item.bounds, item.species): item for item in verdicts if item.is_rejection}
    matches = match_annotations(verdicts, syllables)
    for row in np.flatnonzero(matches >= 0):
        verdict = verdicts[matches[row]]
        verdict = rejections.get((verdict.bounds, labels[row]), verdict)
        verdict_texts[row] = verdict.label_text
        if verdict.is_definite and (verdict.is_positive or verdict.species == labels[row]):
            label = verdict.species if verdict.is_positive else UNKNOWN
            sources[row] = sources[row] if label == labels[row] else ""
            labels[row], verified[row] = label, verdict.is_positive
            scores[row] = math.nan if label == UNKNOWN else 1
    if missed_calls := _select_missed_calls(verdicts, matches, detections):
        detections = Detections.concatenate([detections, _build_box_detections(missed_calls)])
        return detections[np.argsort(detections.syllables.start_s, kind="stable")]
    return detections


def decide_final_presence(
    species: tuple[str, ...],
    model_scores: np.ndarray,
    model_states: np.ndarray,
    label_counts: Counter[str],
    verified_species: set[str],
    overruled_species: set[str],
) -> SpeciesPresence:
    """Decide which species one recording contains.

    A species is present if a reviewer confirmed it, or if the model reports it present and some
    detection has it as its final label.

    Args:
        species, model_scores, model_states: the model's output for the recording.
        label_counts: the number of detections with each final label.
        verified_species: the labels of the verified detections, excluding `unknown`.
        overruled_species: the model's labels that a verdict replaced on some syllable.
    """
    extra_species = sorted(name for name in verified_species if name not in species)
    species = (*species, *extra_species)
    model_scores = np.append(model_scores, np.full(len(extra_species), np.nan, np.float32))
    states = np.append(model_states, np.zeros(len(extra_species), np.int8))
    scores, verified = model_scores.copy(), np.zeros(len(species), bool)
    for index in np.flatnonzero(states == PresenceState.PRESENT):
        if not label_counts[species[index]]:
            states[index] = PresenceState.ABSENT
    scores[[species.index(name) for name in overruled_species if not label_counts[name]]] = 0
    verified[[species.index(name) for name in verified_species]] = True
    states[verified], scores[verified] = PresenceState.PRESENT, 1
    return SpeciesPresence(species, scores, states, verified, model_scores, label_counts)


def _select_missed_calls(
    verdicts: Sequence[Verdict], matches: np.ndarray, detections: Detections
) -> list[Verdict]:
    """Return the confirmations that no detection represents and no later verdict replaces."""
    bounds = np.array([verdict.bounds for verdict in verdicts])
    missed_calls = []
    for index in np.setdiff1d(np.arange(len(verdicts)), matches):
        verdict = verdicts[index]
        if not verdict.is_confirmation:
            continue
        is_same_species = detections.verified & (detections.labels == verdict.species)
        is_represented = 0 in match_annotations([verdict], detections.syllables[is_same_species])
        is_replaced = (compute_iou(verdict, bounds[index + 1 :]) >= _SAME_SOUND_IOU).any()
        if not is_represented and not is_replaced:
            missed_calls.append(verdict)
    return missed_calls


def _build_box_detections(verdicts: Sequence[Verdict]) -> Detections:
    """Build a verified detection with a rectangular outline from each of `verdicts`."""
    row_count = len(verdicts)
    start_s, end_s, low_hz, high_hz = np.array([verdict.bounds for verdict in verdicts], float).T
    outlines = np.full((row_count, OUTLINE_CELLS**2 // 8), 255, np.uint8)
    features = np.empty((row_count, 0), np.float32)
    labels = np.array([verdict.species for verdict in verdicts], object)
    return Detections(
        syllables=Syllables(start_s, end_s, low_hz, high_hz, outlines, features),
        labels=labels,
        scores=np.ones(row_count),
        verified=np.ones(row_count, bool),
        sources=np.full(row_count, "", object),
        verdict_texts=labels,
        predictions=SyllablePredictions.from_sound_types(
            np.full(row_count, NO_LABEL), np.zeros(row_count)
        ),
    )
