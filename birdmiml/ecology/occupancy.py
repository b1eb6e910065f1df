"""Detection histories for occupancy models: the presence of each species by site and visit."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.histories import Histories
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import Verdict, select_confirmed
from birdmiml.ecology.selection import ACCEPT_ALL, DetectionFilter
from birdmiml.errors import UserError
from birdmiml.survey.results import Results

MAX_CELLS = 200_000_000
# A recorder that stops this long after a visit boundary does not start another visit.
_OVERRUN_TOLERANCE_S = 5.0


class VisitInterval(NamedTuple):
    """The interval of a recording that lies in one visit."""

    visit_index: int
    start_s: float
    end_s: float


class _VisitSchedule(NamedTuple):
    intervals_by_file: dict[str, list[VisitInterval]]
    start_by_visit: dict[int, datetime | None]


def build_histories(
    results: Results,
    recordings: Sequence[StoredRecording],
    verdicts_by_file: Mapping[str, Sequence[Verdict]],
    *,
    visit_duration: timedelta | None,
    detection_filter: DetectionFilter = ACCEPT_ALL,
) -> Histories:
    """Tabulate presence and effort, with thresholds and verdicts applied.

    Args:
        results: the open results.
        recordings: the recordings to include. Each needs a start time if `visit_duration` is set.
        verdicts_by_file: from `results.get_verdicts_by_file()`.
        visit_duration: visits are counted from the midnight before the first recording. With
            None, each recording is one visit.
        detection_filter: selects the species, each of which is present only where one of its
            syllables passes.

    Returns:
        Presence states (species, sites, visits) and effort (sites, visits). The species are the
        model's, then those that only verdicts name. Visits with no recording are omitted. A visit
        with a recording that an unfinished run has yet to analyse has no absences.

    Raises:
        UserError: if the table would exceed MAX_CELLS.
    """
    intervals_by_file, start_by_visit = (
        _schedule_by_clock(recordings, visit_duration)
        if visit_duration
        else _schedule_by_recording(recordings)
    )
    species = _list_species(results, verdicts_by_file, detection_filter)
    sites = results.get_sites()
    shape = len(species), len(sites), len(start_by_visit)
    if math.prod(shape) > MAX_CELLS:
        raise UserError(
            f"{len(start_by_visit):,} visits give a table of {math.prod(shape):,} cells, above the "
            f"limit of {MAX_CELLS:,}; pass a longer --visit"
        )
    states = np.full(shape, PresenceState.NOT_KNOWN, np.int8)
    detected_mask, effort_s = np.zeros(shape, bool), np.zeros(shape[1:])
    is_pending = np.zeros(shape[1:], bool)
    row_by_site = {site: row for row, site in enumerate(sites)}
    column_by_visit = {visit_index: column for column, visit_index in enumerate(start_by_visit)}

    for recording in recordings:
        intervals = intervals_by_file[recording.file]
        verdicts = verdicts_by_file.get(recording.file, ())
        silent_windows = results.get_silent_windows(recording.file)
        detected_states, accepted_states = _compute_interval_states(
            results, recording, intervals, verdicts, species, detection_filter
        )
        for index, interval in enumerate(intervals):
            row, column = row_by_site[recording.site], column_by_visit[interval.visit_index]
            is_pending[row, column] |= recording.is_pending
            interval_effort_s = compute_effort_s(silent_windows, interval.start_s, interval.end_s)
            if not interval_effort_s:
                continue
            effort_s[row, column] += interval_effort_s
            detected_mask[:, row, column] |= detected_states[index] == PresenceState.PRESENT
            # The maximum relies on the order NOT_KNOWN < ABSENT < PRESENT.
            states[:, row, column] = np.maximum(states[:, row, column], accepted_states[index])
    # A plain int keeps the comparisons in int8; an IntEnum would promote the table to int64.
    states[(states == PresenceState.ABSENT.value) & is_pending] = PresenceState.NOT_KNOWN
    n_unverified = int((detected_mask & (states != PresenceState.PRESENT.value)).sum())
    return Histories(species, sites, list(start_by_visit.values()), states, effort_s, n_unverified)


def compute_effort_s(silent_windows: np.ndarray, start_s: float, end_s: float) -> float:
    """Return the interval's duration, less the windows of digital silence (a recorder failure)."""
    if not silent_windows.any():
        return end_s - start_s
    window_starts_s = np.flatnonzero(silent_windows) * WINDOW_S
    silent_starts_s = np.clip(window_starts_s, start_s, end_s)
    silent_ends_s = np.clip(window_starts_s + WINDOW_S, start_s, end_s)
    return round(end_s - start_s - float((silent_ends_s - silent_starts_s).sum()), 3)


def _schedule_by_recording(recordings: Sequence[StoredRecording]) -> _VisitSchedule:
    """Make the n-th recording at each site its n-th visit."""
    intervals_by_file, visit_counts = {}, Counter[str]()
    for recording in sorted(
        recordings, key=lambda recording: (_get_naive_start(recording), recording.file)
    ):
        visit_index = visit_counts[recording.site]
        intervals_by_file[recording.file] = [VisitInterval(visit_index, 0, recording.duration_s)]
        visit_counts[recording.site] += 1
    n_visits = max(visit_counts.values(), default=0)
    return _VisitSchedule(intervals_by_file, dict.fromkeys(range(n_visits)))


def _schedule_by_clock(
    recordings: Sequence[StoredRecording], visit_duration: timedelta
) -> _VisitSchedule:
    """Split the recordings at each multiple of `visit_duration` from the first midnight."""
    origin = datetime.combine(min(map(_get_naive_start, recordings)), time())
    visit_s, intervals_by_file = visit_duration.total_seconds(), defaultdict(list)
    for recording in recordings:
        first_visit_index, offset = divmod(_get_naive_start(recording) - origin, visit_duration)
        split_limit_s = recording.duration_s - _OVERRUN_TOLERANCE_S if recording.continuous else 0
        splits_s = np.arange(visit_s - offset.total_seconds(), split_limit_s, visit_s).tolist()
        spans_s = pairwise([0.0, *splits_s, recording.duration_s])
        for visit_index, (start_s, end_s) in enumerate(spans_s, first_visit_index):
            intervals_by_file[recording.file].append(VisitInterval(visit_index, start_s, end_s))
    visit_indices = {
        interval.visit_index for intervals in intervals_by_file.values() for interval in intervals
    }
    return _VisitSchedule(
        intervals_by_file,
        {index: origin + index * visit_duration for index in sorted(visit_indices)},
    )


def _get_naive_start(recording: StoredRecording) -> datetime:
    """Return the start time without its time zone. An undated recording sorts last."""
    return (recording.start_time or datetime.max).replace(tzinfo=None)


def _list_species(
    results: Results,
    verdicts_by_file: Mapping[str, Sequence[Verdict]],
    detection_filter: DetectionFilter,
) -> list[str]:
    """Return the model's species, less the optional ones that were not found, then the others."""
    included_species = set(results.species) - results.optional_species
    included_species.update(
        detection_filter.species or (),
        (results.species[index] for index in results.database.count_syllables_by_species()),
        (item.species for items in verdicts_by_file.values() for item in select_confirmed(items)),
    )
    species = [name for name in results.species if name in included_species]
    species += sorted(included_species.difference(species))
    return list(filter(detection_filter.accepts_label, species))


def _compute_interval_states(
    results: Results,
    recording: StoredRecording,
    intervals: list[VisitInterval],
    verdicts: Sequence[Verdict],
    species: list[str],
    detection_filter: DetectionFilter,
) -> np.ndarray:
    """Return the presence states (2, intervals, species), without and with `detection_filter`.

    A species that is present in `recording` is present in the intervals that hold its syllables.
    """
    state_by_name = results.get_presence(recording, verdicts)
    recording_states = np.array(
        [state_by_name.get(name, PresenceState.NOT_KNOWN) for name in species], np.int8
    )
    has_syllable = np.zeros((2, len(intervals), len(species)), bool)
    if len(intervals) == 1 and not (detection_filter.min_score or detection_filter.verified_only):
        return np.broadcast_to(recording_states, has_syllable.shape)
    splits_s = [interval.start_s for interval in intervals[1:]]
    index_by_name = {name: index for index, name in enumerate(species)}
    for detections in results.iter_detections(recording, verdicts):
        columns = np.array([index_by_name.get(name, -1) for name in detections.labels], int)
        rows = np.searchsorted(splits_s, detections.syllables.start_s, "right")
        is_accepted = (columns >= 0) & detection_filter.build_mask(detections)
        for table, mask in zip(has_syllable, (columns >= 0, is_accepted), strict=True):
            table[rows[mask], columns[mask]] = True
    return np.minimum(recording_states, has_syllable)
