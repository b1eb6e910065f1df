"""A model's predictions for audio that it was not trained on, and their ratings."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from birdmiml.audio.analysis import Analysis
from birdmiml.domain.annotations import group_by_file, match_annotations
from birdmiml.domain.detections import decide_final_presence
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.recordings import Recording
from birdmiml.domain.species_lists import UNKNOWN, Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.evaluation.ratings import RATINGS, ConfusionCounts, SpeciesEvaluation
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.inference.predictors import SyllablePredictor
from birdmiml.training.dataset import get_window_range


@dataclass(frozen=True)
class Outcomes:
    """Predictions from the audio alone.

    Attributes:
        presence: for each list, the `PresenceState` of each species that the model has.
        label_pairs: the annotated and the predicted label of each annotated syllable.
    """

    presence: dict[SpeciesList, dict[str, int]] = field(default_factory=dict)
    label_pairs: tuple[tuple[str, str], ...] = ()

    def __or__(self, other: Self) -> "Outcomes":
        return Outcomes(self.presence | other.presence, self.label_pairs + other.label_pairs)

    def get_cases(self, species: str, species_lists: Iterable[SpeciesList]) -> np.ndarray:
        """Return bool (4, lists): whether each is a valid case, listed, predicted and complete.

        A list is no case if its audio could not have shown `species`, or its entry is uncertain.
        """
        cases = []
        for species_list in species_lists:
            # A species that the model lacks is predicted absent, not omitted.
            state = self.presence[species_list].get(species, PresenceState.ABSENT)
            is_uncertain = any(name == species for name, _ in species_list.uncertain)
            is_valid = state != PresenceState.NOT_KNOWN and not is_uncertain
            is_listed = species in species_list.species
            is_predicted = state == PresenceState.PRESENT
            cases.append((is_valid, is_listed, is_predicted, species_list.complete))
        return np.array(cases, bool).reshape(-1, 4).T


def predict_outcomes(test_set: TrainingSet, predictor: SyllablePredictor | None) -> Outcomes:
    """Predict the lists and annotations of `test_set`, as `annotate` would without them.

    A `predictor` of None predicts no species.
    """
    presence = {
        species_list: _predict_presence(species_list, test_set, predictor) if predictor else {}
        for species_list in test_set.lists
    }
    return Outcomes(presence, tuple(_iter_label_pairs(test_set, predictor)))


def rate_species(
    outcomes: Outcomes,
    species: Iterable[str],
    *,
    has_annotations: bool,
    fold_counts: Mapping[str, int] | None = None,
    untrained_species: Collection[str] = (),
) -> tuple[SpeciesEvaluation, ...]:
    """Return an evaluation of each of `species`, in the order of RATINGS and then by name."""
    actual_labels, predicted_labels = np.array(outcomes.label_pairs, str).reshape(-1, 2).T
    evaluations = []
    for name in species:
        cases = outcomes.get_cases(name, outcomes.presence)
        syllable_counts = ConfusionCounts.from_arrays(
            actual_labels == name, predicted_labels == name
        )
        evaluation = SpeciesEvaluation(
            name,
            ConfusionCounts.from_arrays(*cases[1:, cases[0]]),
            syllable_counts if has_annotations else None,
            n_folds=None if fold_counts is None else fold_counts[name],
            is_trained=name not in untrained_species,
        )
        evaluations.append(evaluation)
    evaluations.sort(key=lambda item: (RATINGS.index(item.rating), item.species.casefold()))
    return tuple(evaluations)


def _predict_span(
    span: Span, recording: TrainingRecording, predictor: SyllablePredictor
) -> tuple[list[str], np.ndarray]:
    """Return the label of each syllable that starts in `span`, and the evidence of presence."""
    syllables = recording.syllables[recording.syllables.get_time_slice(span.start_s, span.end_s)]
    windows = get_window_range(span, recording.duration_s)
    chunk = AudioChunk(Recording(span.file, recording.duration_s), windows)
    predictions, evidence, *_ = predictor.predict_chunk(chunk, syllables, ())
    label_names = (*predictor.species, UNKNOWN)
    return [label_names[index] for index in predictions.species.tolist()], evidence


def _predict_presence(
    species_list: SpeciesList, test_set: TrainingSet, predictor: SyllablePredictor
) -> dict[str, int]:
    """Return the states of `species.csv`, treating the list's spans as one recording."""
    label_counts, span_evidence, duration_s, band_hz = Counter[str](), [], 0.0, 0.0
    for span in species_list.spans:
        recording = test_set.recordings[span.file]
        labels, evidence = _predict_span(span, recording, predictor)
        label_counts.update(labels)
        span_evidence.append(evidence)
        duration_s += min(span.end_s, recording.duration_s) - span.start_s
        band_hz = max(band_hz, recording.band_hz)
    analysis = Analysis(recording.syllables[:0], duration_s, band_hz, "", "", (), np.zeros(1, bool))
    scores, states = predictor.predict_presence(analysis, np.concatenate(span_evidence))
    presence = decide_final_presence(predictor.species, scores, states, label_counts, set(), set())
    return dict(zip(presence.species, presence.states.tolist(), strict=True))


def _iter_label_pairs(
    test_set: TrainingSet, predictor: SyllablePredictor | None
) -> Iterator[tuple[str, str]]:
    positives = (annotation for annotation in test_set.annotations if annotation.is_positive)
    for file, annotations in group_by_file(positives).items():
        recording = test_set.recordings[file]
        labels = [UNKNOWN] * len(recording.syllables)
        if predictor:
            labels, _ = _predict_span(Span(file), recording, predictor)
        annotation_indices = match_annotations(annotations, recording.syllables)
        for annotation_index, label in zip(annotation_indices, labels, strict=True):
            if annotation_index >= 0:
                yield annotations[annotation_index].species, label
