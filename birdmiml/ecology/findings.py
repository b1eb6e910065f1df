"""A whole survey's events and presences, from which index.html and every summary derive."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdmiml.domain.detections import decide_final_presence
from birdmiml.domain.predictions import parse_sound_type
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.events import Events, get_events, iter_events
from birdmiml.ecology.selection import ACCEPT_ALL, DetectionFilter
from birdmiml.ecology.thinning import WeightedEvents, thin_events, weight_equally
from birdmiml.survey.results import Results

# Above this many syllables, an overview's events would dominate the memory of `annotate`.
MAX_UNTHINNED_SYLLABLES = 1_000_000
# Even an empty table takes 2 kB, so those of many recordings are joined as they are read.
_TABLES_PER_BLOCK = 256


@dataclass(frozen=True)
class Findings:
    """A survey with thresholds and verdicts applied. Memory grows by about 150 bytes per event.

    Attributes:
        recordings: every recording, including those that were not analysed.
        silent_windows: for each recording, whether each of its windows is digital silence.
        labels: species and sound types, in natural sort order.
        states: the final `PresenceState`, with shape (recordings, labels).
        events: sorted by recording, then by time.
        recording_indices, label_indices: one for each event.
        song_counts, syllable_counts: what each event represents; see `thin_events`.
        is_thinned: whether `events` may omit some.
    """

    recordings: list[StoredRecording]
    silent_windows: list[np.ndarray]
    labels: list[str]
    states: np.ndarray
    events: Events
    recording_indices: np.ndarray
    label_indices: np.ndarray
    song_counts: np.ndarray
    syllable_counts: np.ndarray
    is_thinned: bool

    @cached_property
    def is_present(self) -> np.ndarray:
        """Shape (recordings, labels)."""
        return self.states == PresenceState.PRESENT.value

    @cached_property
    def is_event_present(self) -> np.ndarray:
        """Whether each event's label is present in its recording."""
        return self.is_present[self.recording_indices, self.label_indices]

    @cached_property
    def is_surveyed(self) -> np.ndarray:
        """Shape (recordings, labels): whether the recording counts as effort for the label."""
        is_surveyed = self.states != PresenceState.NOT_KNOWN.value
        is_surveyed[self.recording_indices, self.label_indices] = True
        return is_surveyed

    def count_by_label(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return each label's number of events, or the sum of their integer `weights`."""
        weights = self.song_counts if weights is None else weights
        return np.bincount(self.label_indices, weights, len(self.labels)).astype(int)

    def iter_event_rows(self) -> Iterator[tuple[int, slice]]:
        """Yield each recording's index and its rows of `events`."""
        bounds = np.searchsorted(self.recording_indices, range(len(self.recordings) + 1)).tolist()
        return enumerate(map(slice, bounds, bounds[1:]))


def load_findings(results: Results, detection_filter: DetectionFilter = ACCEPT_ALL) -> Findings:
    """Read all events and presences that pass `detection_filter`.

    A species is present only where one of its events passes. The labels are those that species.csv
    has rows for, and any sound types.
    """
    return _read_findings(results, list(results.recordings()), detection_filter, is_thinned=False)


def load_overview(results: Results) -> Findings:
    """Read the findings for index.html and the page images. A large survey's events are thinned."""
    recordings = list(results.recordings())
    is_large = sum(recording.n_syllables for recording in recordings) > MAX_UNTHINNED_SYLLABLES
    return _read_findings(results, recordings, ACCEPT_ALL, is_thinned=is_large)


def _read_findings(
    results: Results,
    recordings: list[StoredRecording],
    detection_filter: DetectionFilter,
    *,
    is_thinned: bool,
) -> Findings:
    verdicts_by_file = results.get_verdicts_by_file()
    labels, event_counts = set(results.species) - results.optional_species, []
    # With no recording, an empty query supplies the column types.
    blocks, tables = [], [weight_equally(get_events(results, ""))]
    for recording in recordings:
        verdicts = verdicts_by_file.get(recording.file, ())
        events = Events.concatenate(list(iter_events(results, recording, verdicts)))
        labels.update(events.labels.tolist())
        events = events[detection_filter.build_mask(events)]
        tables.append(thin_events(recording, events) if is_thinned else weight_equally(events))
        event_counts.append(len(tables[-1]))
        if len(tables) == _TABLES_PER_BLOCK:
            blocks.append(WeightedEvents.concatenate(tables))
            tables.clear()
    weighted = WeightedEvents.concatenate([*blocks, *tables])
    events = weighted.events
    del blocks, tables
    labels.update(detection_filter.species or ())
    sorted_labels = sorted(filter(detection_filter.accepts_label, labels), key=get_natural_sort_key)
    index_by_label = {label: index for index, label in enumerate(sorted_labels)}
    label_indices = np.array([index_by_label[label] for label in events.labels.tolist()], int)
    recording_indices = np.repeat(np.arange(len(recordings)), event_counts)

    # A species that only verdicts name was not looked for in the other recordings.
    default_states = [
        PresenceState.NOT_KNOWN if parse_sound_type(label) is None else PresenceState.ABSENT
        for label in sorted_labels
    ]
    states = np.tile(np.array(default_states, np.int8), (len(recordings), 1))
    states[recording_indices, label_indices] = PresenceState.PRESENT
    species_indices = [
        index for index, name in enumerate(results.species) if name in index_by_label
    ]
    columns = [index_by_label[results.species[index]] for index in species_indices]
    findings = Findings(
        recordings=recordings,
        silent_windows=[results.get_silent_windows(recording.file) for recording in recordings],
        labels=sorted_labels,
        states=states,
        events=events,
        recording_indices=recording_indices,
        label_indices=label_indices,
        song_counts=weighted.song_counts,
        syllable_counts=weighted.syllable_counts,
        is_thinned=is_thinned,
    )
    for index, rows in findings.iter_event_rows():
        if recordings[index].status == FAILED:
            states[index] = PresenceState.NOT_KNOWN
        else:
            species_states = _decide_presence(results, recordings[index], events[rows])
            states[index, columns] = species_states[species_indices]
    return findings


def _decide_presence(results: Results, recording: StoredRecording, events: Events) -> np.ndarray:
    """Return the final states given `events`, without reading the syllables again."""
    presence = decide_final_presence(
        results.species,
        *results.database.get_species_scores(recording.file),
        label_counts=Counter(events.labels.tolist()),
        verified_species=set(events.labels[events.verified].tolist()),
        overruled_species=set(),  # They change only the scores.
    )
    return presence.states


def get_natural_sort_key(name: str) -> tuple[list[str], str]:
    """Return a key that ignores case and sorts `type 2` before `type 10`."""
    tokens = re.split(r"(\d+)", name.casefold())
    return [token.zfill(12) if token.isdigit() else token for token in tokens], name
