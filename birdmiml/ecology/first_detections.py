"""When each species was first and last detected, and how species accumulate with effort.

Only events in recordings where their species is present count, so that a stray syllable with too
little evidence neither extends a season nor adds a species.
"""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.activity import compute_recording_effort_s
from birdmiml.ecology.findings import Findings
from birdmiml.ecology.occupancy import compute_effort_s
from birdmiml.ecology.time_bins import HOUR_S, split_by_day


class DetectionDays(NamedTuple):
    """The sorted dates on which a label was detected, and those on which it was verified."""

    detected: list[date]
    verified: list[date]


class AccumulationStep(NamedTuple):
    """The numbers of labels detected and verified after `effort_hours` of audio."""

    effort_hours: float
    n_species: int
    n_verified: int


def list_detection_days(findings: Findings) -> list[DetectionDays]:
    """Return the dates of each of `findings.labels`. Undated recordings are omitted."""
    events, ordinals = findings.events, np.zeros(len(findings.events), int)
    for index, rows in findings.iter_event_rows():
        for day, start_s, _ in split_by_day(findings.recordings[index]):
            ordinals[rows][events.start_s[rows].round(3) >= start_s] = day.toordinal()
    is_counted = findings.is_event_present & (ordinals > 0)

    def list_days(mask: np.ndarray) -> list[list[date]]:
        days_by_label: list[list[date]] = [[] for _ in findings.labels]
        n_ordinals = date.max.toordinal() + 1
        for cell in np.unique(findings.label_indices[mask] * n_ordinals + ordinals[mask]).tolist():
            days_by_label[cell // n_ordinals].append(date.fromordinal(cell % n_ordinals))
        return days_by_label

    return list(map(DetectionDays, list_days(is_counted), list_days(is_counted & events.verified)))


def accumulate_species(
    findings: Findings, groups: Sequence[Sequence[int]]
) -> list[list[AccumulationStep]]:
    """Return a curve for each of `groups` of recording indices, taken in order of start time.

    A curve has a step at no effort, at each increase and at the total effort.
    """
    rows_by_recording = dict(findings.iter_event_rows())
    efforts_s, events = compute_recording_effort_s(findings), findings.events
    # Whether each event counts towards the detected species, and towards the verified species.
    is_counted = np.stack([findings.is_event_present, events.verified])
    curves = []
    for group in groups:
        first_s, total_s = np.full((2, len(findings.labels)), np.inf), 0.0
        for index in sorted(group, key=lambda index: _get_time_order(findings.recordings[index])):
            rows = rows_by_recording[index]
            labels, starts_s = findings.label_indices[rows], events.start_s[rows]
            for curve_index, row in np.argwhere(is_counted[:, rows] & np.isinf(first_s[:, labels])):
                if np.isinf(first_s[curve_index, labels[row]]):
                    effort_s = compute_effort_s(findings.silent_windows[index], 0, starts_s[row])
                    first_s[curve_index, labels[row]] = total_s + effort_s
            total_s += efforts_s[index]
        steps_s = np.unique([*first_s[np.isfinite(first_s)], total_s])
        counts = (np.searchsorted(np.sort(row), steps_s, "right").tolist() for row in first_s)
        steps = map(AccumulationStep, (steps_s / HOUR_S).tolist(), *counts)
        curves.append([AccumulationStep(0.0, 0, 0), *steps] if total_s else [])
    return curves


def _get_time_order(recording: StoredRecording) -> tuple[datetime, str]:
    """Sort by UTC where the offset is known, and undated recordings last."""
    if (start_time := recording.start_time) is None:
        return datetime.max, recording.file
    naive_time, offset = start_time.replace(tzinfo=None), start_time.utcoffset()
    return naive_time - offset if offset else naive_time, recording.file
