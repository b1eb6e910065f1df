"""The final species of every recording, held in memory for filtering by species, site and day."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from birdmiml.domain.presence import PresenceState
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import Verdict
from birdmiml.survey.results import Results
from birdmiml.text import normalise_key


class Occurrence(NamedTuple):
    """A species that is present in a recording, or a sound type, which has no `score`."""

    n_syllables: int
    score: float | None
    is_verified: bool


class CatalogueEntry(NamedTuple):
    """One recording. `start_time` is in ISO 8601 format, or empty."""

    file: str
    site: str
    start_time: str
    duration_s: float
    status: str
    reason: str
    occurrences: dict[str, Occurrence]

    @property
    def day(self) -> str:
        return self.start_time[:10]


class Catalogue:
    """The entries of one version of the results database, by file. Not thread-safe."""

    def __init__(self, results: Results) -> None:
        self.entries: dict[str, CatalogueEntry] = {}
        self._revision: object = None
        self._thresholds: dict[str, float] | None = None
        self._verdicts_by_file: dict[str, list[Verdict]] = {}
        self.apply_verdicts(results)

    def apply_verdicts(self, results: Results) -> None:
        """Update the entries whose verdicts or thresholds have changed since the last call."""
        revision = results.verdict_store.get_revision()
        if revision == self._revision and self._thresholds is not None:
            return
        verdicts_by_file, thresholds = results.get_verdicts_by_file(), results.get_thresholds()
        recordings: Iterable[StoredRecording | None] = results.recordings()
        if thresholds == self._thresholds:
            recordings = [
                results.get_recording(file)
                for file in verdicts_by_file.keys() | self._verdicts_by_file.keys()
                if verdicts_by_file.get(file) != self._verdicts_by_file.get(file)
            ]
        for recording in filter(None, recordings):
            verdicts = verdicts_by_file.get(recording.file, ())
            self.entries[recording.file] = _build_entry(results, recording, verdicts)
        self._revision, self._thresholds = revision, thresholds
        self._verdicts_by_file = verdicts_by_file

    def select_entries(
        self, label: str | None, site: str | None, day: str | None, text: str = ""
    ) -> list[CatalogueEntry]:
        """Return the entries that match each filter that is not None, and whose file has `text`."""
        search_key = normalise_key(text)
        return [
            entry
            for entry in self.entries.values()
            if (label is None or label in entry.occurrences)
            and site in (None, entry.site)
            and day in (None, entry.day)
            and (not search_key or search_key in normalise_key(entry.file))
        ]


def count_recordings_by_label(entries: Iterable[CatalogueEntry]) -> Counter[str]:
    return Counter(label for entry in entries for label in entry.occurrences)


def _build_entry(
    results: Results, recording: StoredRecording, verdicts: Sequence[Verdict]
) -> CatalogueEntry:
    occurrences = {}
    if recording.status != FAILED:
        if not results.species:
            label_counts = results.count_labels(recording.file, 0, np.inf, verdicts)
            occurrences = {
                label: Occurrence(count, None, is_verified=False)
                for label, count in label_counts.items()
            }
        presence = results.get_species_presence(recording, verdicts)
        for index in np.flatnonzero(presence.states == PresenceState.PRESENT):
            name = presence.species[index]
            occurrences[name] = Occurrence(
                presence.label_counts[name],
                float(presence.scores[index]),
                bool(presence.verified[index]),
            )
    return CatalogueEntry(
        recording.file,
        recording.site,
        recording.start_time.isoformat() if recording.start_time else "",
        recording.duration_s,
        "pending" if recording.is_pending else recording.status,
        recording.reason,
        occurrences,
    )
