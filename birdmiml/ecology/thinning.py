"""Reducing a recording's events to those that an overview shows, without changing its totals."""

from dataclasses import dataclass

import numpy as np

from birdmiml.columns import ColumnTable
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.events import Events, get_event_windows
from birdmiml.ecology.time_bins import HOUR_S, split_by_hour


@dataclass(frozen=True)
class WeightedEvents(ColumnTable):
    """`events`, and the numbers of songs and of syllables that each one represents."""

    events: Events
    song_counts: np.ndarray
    syllable_counts: np.ndarray


def weight_equally(events: Events) -> WeightedEvents:
    """Return all `events`, each representing only itself."""
    return WeightedEvents(events, np.ones(len(events), int), events.n_syllables)


def thin_events(recording: StoredRecording, events: Events) -> WeightedEvents:
    """Keep the windows that have a verified event, or a label's best event of a clock hour.

    The first window is also kept. Each omitted event is counted in the best one of its label and
    hour, so the totals by site, day and hour stay exact.
    """
    hour_starts_s = [interval.start_s for interval in split_by_hour(recording)]
    hour_starts_s = hour_starts_s or np.arange(0, recording.duration_s, HOUR_S).tolist()
    hours = np.searchsorted(hour_starts_s, events.start_s.round(3), "right")
    labels, label_indices = np.unique(events.labels, return_inverse=True)
    groups = hours * len(labels) + label_indices
    order = np.lexsort([-events.n_syllables, -np.nan_to_num(events.scores).round(2)])
    group_keys, first_indices = np.unique(groups[order], return_index=True)
    best_rows, windows = order[first_indices], get_event_windows(events)
    is_kept = np.isin(windows, [0, *windows[best_rows], *windows[events.verified]])
    targets = np.where(is_kept, np.arange(len(events)), best_rows[group_keys.searchsorted(groups)])
    song_counts, syllable_counts = (
        np.bincount(targets, weights, len(events))[is_kept].astype(int)
        for weights in (None, events.n_syllables)
    )
    return WeightedEvents(events[is_kept], song_counts, syllable_counts)
