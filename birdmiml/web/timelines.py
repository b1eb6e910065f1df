"""The number of syllables of each label in equal bins of a recording."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.label_counter import merge_verdict_intervals
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import Verdict
from birdmiml.survey.results import Results

BIN_COUNT = 144
# Counting takes about a microsecond per syllable, so smaller recordings need no cache.
MIN_CACHED_SYLLABLES = 20_000
MAX_PRELOADED_RECORDINGS = 20


def get_bin_duration_s(recording: StoredRecording) -> float:
    return max(recording.duration_s, 1) / BIN_COUNT


class Timelines:
    """Caches the counts of large recordings, before verdicts. Not thread-safe."""

    def __init__(self) -> None:
        self._thresholds: dict[str, float] = {}
        self._counts_by_file: dict[str, list[Counter[str]]] = {}

    def preload_counts(self, results: Results) -> None:
        """Fill the cache for the recordings with the most syllables."""
        recordings = (
            item for item in results.recordings() if item.n_syllables >= MIN_CACHED_SYLLABLES
        )
        for recording in heapq.nlargest(
            MAX_PRELOADED_RECORDINGS, recordings, key=lambda item: item.n_syllables
        ):
            self._count_model_labels(results, recording)

    def count_labels(self, results: Results, recording: StoredRecording) -> dict[str, list[int]]:
        """Return the `BIN_COUNT` counts of each final label of `recording`."""
        bin_counts = self._count_model_labels(results, recording).copy()
        bin_s, verdicts = get_bin_duration_s(recording), results.get_verdicts(recording.file)
        margin_s = max(results.front_end.max_syllable_s, WINDOW_S)
        for index in {
            index
            for start_s, end_s in merge_verdict_intervals(verdicts, margin_s)
            for index in range(max(int(start_s / bin_s), 0), min(int(end_s / bin_s) + 1, BIN_COUNT))
        }:
            bin_counts[index] = _count_bin(results, recording, index, verdicts)
        counts_by_label: dict[str, list[int]] = defaultdict(lambda: [0] * BIN_COUNT)
        for index, label_counts in enumerate(bin_counts):
            for label, syllable_count in (+label_counts).items():
                counts_by_label[label][index] = syllable_count
        return counts_by_label

    def _count_model_labels(
        self, results: Results, recording: StoredRecording
    ) -> list[Counter[str]]:
        if (thresholds := results.get_thresholds()) != self._thresholds:
            self._thresholds, self._counts_by_file = thresholds, {}
        bin_counts = self._counts_by_file.get(recording.file) or [
            _count_bin(results, recording, index, ()) for index in range(BIN_COUNT)
        ]
        if recording.n_syllables >= MIN_CACHED_SYLLABLES:
            self._counts_by_file[recording.file] = bin_counts
        return bin_counts


def _count_bin(
    results: Results, recording: StoredRecording, index: int, verdicts: Sequence[Verdict]
) -> Counter[str]:
    bin_s = get_bin_duration_s(recording)
    return results.count_labels(recording.file, index * bin_s, (index + 1) * bin_s, verdicts)
