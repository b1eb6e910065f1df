"""Counting a recording's final labels from the model's counts and its reviewed intervals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from birdmiml.domain.detections import Detections, get_model_labels
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import Verdict


@dataclass
class LabelCounter:
    """The arguments of `decide_final_presence` that depend on syllables.

    `label_counts` starts as the count of each of the model's labels, excluding `unknown`.
    """

    label_counts: Counter[str]
    verified_species: set[str] = field(default_factory=set)
    overruled_species: set[str] = field(default_factory=set)

    def apply_corrections(self, detections: Detections, label_names: np.ndarray) -> None:
        """Replace the model's labels of `detections` with their final labels."""
        model_labels = get_model_labels(detections.predictions, label_names)
        is_changed = detections.labels != model_labels
        self.label_counts += Counter(detections.labels[is_changed])
        self.label_counts -= Counter(model_labels[is_changed])
        del self.label_counts[UNKNOWN]
        self.verified_species |= set(detections.labels[detections.verified]) - {UNKNOWN}
        had_species = detections.predictions.species >= 0
        self.overruled_species |= set(model_labels[is_changed & had_species])


def merge_verdict_intervals(
    verdicts: Iterable[Verdict], max_syllable_s: float
) -> list[tuple[float, float]]:
    """Return disjoint intervals with the start of every syllable that `verdicts` can match."""
    intervals: list[tuple[float, float]] = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.start_s):
        start_s, end_s = verdict.start_s - max_syllable_s, verdict.end_s + max_syllable_s
        if intervals and start_s <= intervals[-1][1]:
            start_s, end_s = intervals[-1][0], max(end_s, intervals.pop()[1])
        intervals.append((start_s, end_s))
    return intervals
