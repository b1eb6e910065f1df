"""Counts of events, and the effort behind them, by site, hour, day and time from sunrise."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from birdmiml.ecology import time_bins
from birdmiml.ecology.findings import Findings, get_natural_sort_key
from birdmiml.ecology.occupancy import compute_effort_s
from birdmiml.ecology.time_bins import HOUR_S, SUNRISE_BIN_S, Splitter

# A longer gap, as after a clock that was reset to 1970, gets one empty day instead of all.
MAX_FILLED_GAP_DAYS = 366
# A bin with less than this fraction of the median effort does not set a chart's scale.
_MIN_SCALE_EFFORT_FRACTION = 0.05


@dataclass(frozen=True)
class Activity:
    """Arrays of shape (labels, keys). An event counts in the bin in which it starts.

    Attributes:
        keys: the bins, in order; empty if no recording has the required metadata.
        effort_s: the analysed audio in which the label could be detected, less digital silence.
    """

    keys: list[Any]
    effort_s: np.ndarray
    n_events: np.ndarray
    n_verified: np.ndarray

    @cached_property
    def events_per_hour(self) -> np.ndarray:
        """NaN where there is no effort."""
        return self._divide_by_effort(self.n_events)

    @cached_property
    def verified_per_hour(self) -> np.ndarray:
        """NaN where there is no effort."""
        return self._divide_by_effort(self.n_verified)

    @cached_property
    def peak_rates(self) -> np.ndarray:
        """Each label's highest rate, preferring bins that have more than a few seconds of audio."""
        rates, positive_effort_s = (
            np.nan_to_num(self.events_per_hour),
            self.effort_s[self.effort_s > 0],
        )
        median_effort_s = np.median(positive_effort_s) if positive_effort_s.size else 0
        is_reliable = self.effort_s >= _MIN_SCALE_EFFORT_FRACTION * median_effort_s
        reliable_peaks = rates.max(axis=1, initial=0, where=is_reliable)
        return np.where(reliable_peaks > 0, reliable_peaks, rates.max(axis=1, initial=0))

    def _divide_by_effort(self, counts: np.ndarray) -> np.ndarray:
        return counts * HOUR_S / np.where(self.effort_s > 0, self.effort_s, np.nan)


def count_by_site(findings: Findings) -> Activity:
    return _count_by_bin(
        findings, time_bins.split_by_site, lambda sites: sorted(sites, key=get_natural_sort_key)
    )


def count_by_hour(findings: Findings) -> Activity:
    return _count_by_bin(findings, time_bins.split_by_hour, lambda _: range(24))


def count_by_day(findings: Findings) -> Activity:
    return _count_by_bin(findings, time_bins.split_by_day, _fill_days)


def count_by_sunrise(findings: Findings) -> Activity:
    return _count_by_bin(findings, time_bins.split_by_sunrise, _fill_sunrise_bins)


def sum_by_site(findings: Findings, sites: Sequence[str], values: np.ndarray) -> np.ndarray:
    """Sum `values` (recordings, labels) over each site's recordings, to shape (labels, sites)."""
    column_by_site = {site: column for column, site in enumerate(sites)}
    totals = np.zeros((len(sites), len(findings.labels)), int)
    for recording, row_values in zip(findings.recordings, values, strict=True):
        totals[column_by_site[recording.site]] += row_values
    return totals.T


def compute_recording_effort_s(findings: Findings) -> np.ndarray:
    """Return each recording's analysed duration, less digital silence."""
    pairs = zip(findings.recordings, findings.silent_windows, strict=True)
    return np.array(
        [
            compute_effort_s(silent_windows, 0, recording.duration_s)
            for recording, silent_windows in pairs
        ],
        float,
    )


def _count_by_bin(
    findings: Findings,
    split_recording: Splitter,
    list_keys: Callable[[Collection[Any]], Sequence[Any]],
) -> Activity:
    """`list_keys` maps the keys that occur to all keys of the table, in order."""
    intervals_by_recording = [list(split_recording(item)) for item in findings.recordings]
    used_keys = {interval.key for intervals in intervals_by_recording for interval in intervals}
    keys = list(list_keys(used_keys)) if used_keys else []
    column_by_key = {key: column for column, key in enumerate(keys)}
    effort_s = np.zeros((len(findings.labels), len(keys)))
    event_columns = np.full(len(findings.events), -1)
    for index, rows in findings.iter_event_rows():
        starts_s = findings.events.start_s[rows].round(3)
        for key, start_s, end_s in intervals_by_recording[index]:
            interval_effort_s = compute_effort_s(findings.silent_windows[index], start_s, end_s)
            effort_s[:, column_by_key[key]] += interval_effort_s * findings.is_surveyed[index]
            first_row, end_row = starts_s.searchsorted((start_s, end_s))
            event_columns[rows][first_row:end_row] = column_by_key[key]
    cells = findings.label_indices * len(keys) + event_columns
    is_binned = event_columns >= 0
    n_events, n_verified = (
        np.bincount(cells[is_binned], weights[is_binned], effort_s.size)
        .astype(int)
        .reshape(effort_s.shape)
        for weights in (findings.song_counts, findings.events.verified)
    )
    return Activity(keys, effort_s, n_events, n_verified)


def _fill_days(recorded_days: Collection[date]) -> list[date]:
    days = [min(recorded_days)]
    for previous_day, day in pairwise(sorted(recorded_days)):
        gap_days = (day - previous_day).days - 1
        n_filled = gap_days if gap_days <= MAX_FILLED_GAP_DAYS else 1
        days += [*(previous_day + timedelta(offset + 1) for offset in range(n_filled)), day]
    return days


def _fill_sunrise_bins(recorded_hours: Collection[float]) -> list[float]:
    step_h = SUNRISE_BIN_S / HOUR_S
    return np.arange(min(recorded_hours), max(recorded_hours) + step_h / 2, step_h).tolist()
