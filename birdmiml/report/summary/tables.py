"""The tidy tables of a summary. A value that has no effort behind it is None."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from birdmiml.ecology.activity import Activity
from birdmiml.ecology.summary import SurveySummary
from birdmiml.ecology.time_bins import HOUR_S
from birdmiml.formats.workbook import Table

_ACTIVITY_COLUMNS = (
    *("effort_hours", "n_events", "n_verified", "n_unverified"),
    *("events_per_hour", "verified_per_hour"),
)
_DATE_COLUMNS = (
    *("species", "first_date", "last_date", "n_days"),
    *("first_verified_date", "last_verified_date", "n_verified_days"),
)
_ACCUMULATION_COLUMNS = ("scope", "site", "effort_hours", "n_species", "n_verified_species")


def iter_tables(summary: SurveySummary) -> Iterator[Table]:
    """Yield each table for which some recording has the required metadata."""
    labels = summary.findings.labels
    yield Table(
        "species_by_site",
        ("species", "site", *_ACTIVITY_COLUMNS, "n_recordings", "n_recordings_present"),
        _iter_site_rows(summary),
    )
    for name, key_column, activity in (
        ("activity_by_hour", "hour", summary.by_hour),
        ("activity_by_day", "date", summary.by_day),
        ("activity_by_sunrise", "hours_from_sunrise", summary.by_sunrise),
    ):
        if activity.keys:
            columns = ("species", key_column, *_ACTIVITY_COLUMNS)
            yield Table(name, columns, _iter_activity_rows(labels, activity))
    if summary.by_day.keys:
        yield Table("first_last_dates", _DATE_COLUMNS, _iter_date_rows(summary))
    accumulation_rows = (
        ("survey" if site is None else "site", site or "", _round_value(effort_hours), *counts)
        for site, curve in summary.accumulation.items()
        for effort_hours, *counts in curve
    )
    yield Table("species_accumulation", _ACCUMULATION_COLUMNS, accumulation_rows)


def _iter_activity_rows(labels: Sequence[str], activity: Activity) -> Iterator[list[Any]]:
    arrays = (
        *(activity.effort_s / HOUR_S, activity.n_events, activity.n_verified),
        *(activity.n_events - activity.n_verified, activity.events_per_hour),
        activity.verified_per_hour,
    )
    for index, label in enumerate(labels):
        columns = (array[index].tolist() for array in arrays)
        for key, effort_hours, *values in zip(activity.keys, *columns, strict=True):
            cells = map(_round_value, values) if effort_hours else [None] * len(values)
            yield [label, key, _round_value(effort_hours), *cells]


def _iter_site_rows(summary: SurveySummary) -> Iterator[list[Any]]:
    rows = _iter_activity_rows(summary.findings.labels, summary.by_site)
    counts = np.column_stack([summary.n_surveyed_by_site.flat, summary.n_present_by_site.flat])
    for row, (n_surveyed, n_present) in zip(rows, counts.tolist(), strict=True):
        yield [*row, n_surveyed, n_present if n_surveyed else None]


def _iter_date_rows(summary: SurveySummary) -> Iterator[list[Any]]:
    has_effort = summary.by_day.effort_s.sum(axis=1) > 0
    for index, label in enumerate(summary.findings.labels):
        row: list[Any] = [label]
        for days in summary.detection_days[index]:
            n_days = len(days) if has_effort[index] else None
            row += [min(days, default=None), max(days, default=None), n_days]
        yield row


def _round_value(value: float) -> float:
    """Round a float to six significant digits, so that a small rate never becomes 0."""
    return value if isinstance(value, int) else float(f"{value:.6g}")
