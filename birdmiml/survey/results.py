"""A read-only view of a results directory, with the reviewer's thresholds and verdicts applied."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.detections import (
    Detections,
    SpeciesPresence,
    apply_verdicts,
    decide_final_presence,
)
from birdmiml.domain.label_counter import LabelCounter, merge_verdict_intervals
from birdmiml.domain.predictions import NO_LABEL, format_sound_type
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import LabelledSyllables, StoredRecording
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import Verdict
from birdmiml.storage.results_metadata import ResultsMetadata

_BATCH_DURATION_S = 60 * WINDOW_S


class Results(ResultsMetadata):
    """An open results directory, as a context manager. It can be read during a run.

    An instance reads a snapshot of the model's output, and belongs to one thread. The thresholds
    that it applies are read once, on first use.
    A method with a `verdicts` parameter takes the verdicts of that recording, and reads them from
    the store if the argument is None.

    Attributes:
        database: queries of the model's output, without thresholds or verdicts.
        verdict_store: the reviewer's verdicts and thresholds.

    Raises:
        UserError: if `path` contains no results, or they are damaged or have a newer format.
    """

    def syllables(
        self, file: str, start_s: float = 0.0, end_s: float = math.inf
    ) -> LabelledSyllables:
        """Return the syllables of `file` that start in [`start_s`, `end_s`), in time order.

        Returns:
            The syllables and the model's predictions. A species whose score is below its
            threshold is replaced by `NO_LABEL`. Verdicts are not applied; see `get_detections`.
        """
        syllables, predictions = self.database.read_syllables(file, start_s, end_s)
        predictions = replace(
            predictions,
            species=self._apply_thresholds(predictions.species, predictions.score),
            free_species=self._apply_thresholds(
                predictions.free_species, predictions.top_scores[:, 0]
            ),
        )
        return LabelledSyllables(syllables, predictions)

    def get_detections(
        self,
        file: str,
        start_s: float = 0.0,
        end_s: float = math.inf,
        verdicts: Sequence[Verdict] | None = None,
    ) -> Detections:
        """Return the final labels of the sounds that start in [`start_s`, `end_s`), in order."""
        margin_s = self._max_syllable_s
        verdicts = [
            verdict
            for verdict in self._resolve_verdicts(file, verdicts)
            if verdict.end_s >= start_s - margin_s and verdict.start_s < end_s + margin_s
        ]
        if not verdicts:
            return apply_verdicts(self.syllables(file, start_s, end_s), self._label_names, ())
        # The match of a verdict depends on every syllable that it overlaps.
        context_start_s = min(start_s, *(verdict.start_s - margin_s for verdict in verdicts))
        context_end_s = max(end_s, *(verdict.end_s + margin_s for verdict in verdicts))
        context = self.syllables(file, context_start_s, context_end_s)
        detections = apply_verdicts(context, self._label_names, verdicts)
        return detections[detections.syllables.get_time_slice(start_s, end_s)]

    def iter_detections(
        self, recording: StoredRecording, verdicts: Sequence[Verdict] | None = None
    ) -> Iterator[Detections]:
        """Yield all detections of `recording` in ten-minute batches."""
        verdicts = self._resolve_verdicts(recording.file, verdicts)
        for start_s in np.arange(0, recording.duration_s + WINDOW_S, _BATCH_DURATION_S).tolist():
            end_s = start_s + _BATCH_DURATION_S
            yield self.get_detections(recording.file, start_s, end_s, verdicts)

    def get_species_presence(
        self, recording: StoredRecording, verdicts: Sequence[Verdict] | None = None
    ) -> SpeciesPresence:
        """Return the final presence of each species in `recording`; of none if it failed."""
        counter = self._build_label_counter(recording.file, 0, math.inf, verdicts)
        return decide_final_presence(
            () if recording.status == FAILED else self.species,
            *self.database.get_species_scores(recording.file),
            counter.label_counts,
            counter.verified_species,
            counter.overruled_species,
        )

    def get_presence(
        self, recording: StoredRecording, verdicts: Sequence[Verdict] | None = None
    ) -> dict[str, int]:
        """Return the `PresenceState` values of `get_species_presence` by species."""
        presence = self.get_species_presence(recording, verdicts)
        return dict(zip(presence.species, presence.states.tolist(), strict=True))

    def count_labels(
        self, file: str, start_s: float, end_s: float, verdicts: Sequence[Verdict] | None = None
    ) -> Counter[str]:
        """Count the labels of `get_detections`, excluding `unknown`."""
        return self._build_label_counter(file, start_s, end_s, verdicts).label_counts

    def count_syllables(
        self, recording: StoredRecording, verdicts: Sequence[Verdict] | None = None
    ) -> int:
        """Count the detections of `recording`: its syllables, and the calls a reviewer added."""
        file, syllable_count = recording.file, recording.n_syllables
        verdicts = self._resolve_verdicts(file, verdicts)
        for interval in merge_verdict_intervals(verdicts, self._max_syllable_s):
            syllable_count += len(self.get_detections(file, *interval, verdicts))
            syllable_count -= len(self.syllables(file, *interval).syllables)
        return syllable_count

    def _build_label_counter(
        self, file: str, start_s: float, end_s: float, verdicts: Sequence[Verdict] | None
    ) -> LabelCounter:
        """Count the model's labels, and read whole syllables only where verdicts can apply."""
        verdicts = self._resolve_verdicts(file, verdicts)
        counter = LabelCounter(self._count_model_labels(file, start_s, end_s))
        for first_s, last_s in merge_verdict_intervals(verdicts, self._max_syllable_s):
            if (first_s := max(first_s, start_s)) < (last_s := min(last_s, end_s)):
                detections = self.get_detections(file, first_s, last_s, verdicts)
                counter.apply_corrections(detections, self._label_names)
        return counter

    def _count_model_labels(self, file: str, start_s: float, end_s: float) -> Counter[str]:
        if self._cached_thresholds:
            species, _, scores = self.database.read_labels(file, start_s, end_s).T
            species = self._apply_thresholds(species.astype(int), scores)
            return Counter(self._label_names[species[species >= 0]])
        rows = self.database.count_syllables_between(file, start_s, end_s)
        return Counter(
            {
                self.species[species] if species >= 0 else format_sound_type(sound_type): count
                for species, sound_type, count in rows
            }
        )

    @cached_property
    def _label_names(self) -> np.ndarray:
        return np.array([*self.species, UNKNOWN], object)

    @cached_property
    def _max_syllable_s(self) -> float:
        return max(self.front_end.max_syllable_s, WINDOW_S)

    @cached_property
    def _cached_thresholds(self) -> dict[str, float]:
        return self.get_thresholds()

    @cached_property
    def _min_scores(self) -> np.ndarray:
        """The threshold of each species, and a final 0 that `NO_LABEL` indexes."""
        return np.array([*(self._cached_thresholds.get(name, 0.0) for name in self.species), 0.0])

    def _apply_thresholds(self, species: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.where(scores < self._min_scores[species], NO_LABEL, species)

    def _resolve_verdicts(self, file: str, verdicts: Sequence[Verdict] | None) -> Sequence[Verdict]:
        return self.get_verdicts(file) if verdicts is None else verdicts
