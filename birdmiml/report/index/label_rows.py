"""What index.html shows for each species or sound type: totals, charts and best pictures."""

from collections.abc import Collection, Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

import numpy as np

from birdmiml.domain.predictions import parse_sound_type
from birdmiml.domain.result_rows import SpeciesNames
from birdmiml.ecology.activity import Activity
from birdmiml.ecology.summary import SurveySummary
from birdmiml.report.page_selection import PageId, iter_ranked_pages
from birdmiml.survey.results import Results

MAX_PAGES_PER_LABEL = 12
CHART_HEIGHT = 100


class LabelRow(NamedTuple):
    """One label that has an event.

    Attributes:
        label_index: its index in `Findings.labels`.
        other_names: its scientific and common names, where they differ from `name`.
        n_verified: the number of verified events.
        days: the dates on which it was detected, in order.
        best_events: the row of its best event on each of its best pages.
    """

    label_index: int
    name: str
    other_names: str
    is_sound_type: bool
    n_events: int
    n_verified: int
    n_recordings: int
    n_sites: int
    best_score: float
    days: list[date]
    best_events: list[int]


class BarChart(NamedTuple):
    """SVG paths in a box that has one unit for each bin, and is CHART_HEIGHT high."""

    all_path: str
    verified_path: str
    no_effort_spans: list[tuple[int, int]]
    peak_rate: float


def build_label_rows(
    results: Results, summary: SurveySummary, pages: Collection[PageId]
) -> list[LabelRow]:
    """Return the species, then the sound types, each most widespread first."""
    findings = summary.findings
    best_events: dict[int, list[int]] = {index: [] for index in summary.ranked_labels}
    for label_index, page_id, event_row in iter_ranked_pages(findings) if pages else ():
        if page_id in pages and len(best_events[label_index]) < MAX_PAGES_PER_LABEL:
            best_events[label_index].append(event_row)
    best_scores = np.zeros(len(findings.labels))
    np.fmax.at(best_scores, findings.label_indices, findings.events.scores)
    n_events, n_verified = map(findings.count_by_label, (None, findings.events.verified))
    rows = []
    for index in summary.ranked_labels:
        name, present_counts = findings.labels[index], summary.n_present_by_site[index]
        standard_names = results.species_names.get(name, SpeciesNames())
        rows.append(
            LabelRow(
                label_index=index,
                name=name,
                other_names=" · ".join(item for item in standard_names if item not in ("", name)),
                is_sound_type=parse_sound_type(name) is not None,
                n_events=int(n_events[index]),
                n_verified=int(n_verified[index]),
                n_recordings=int(present_counts.sum()),
                n_sites=int(np.count_nonzero(present_counts)),
                best_score=float(best_scores[index]),
                days=summary.detection_days[index].detected,
                best_events=best_events[index],
            )
        )
    return sorted(rows, key=lambda row: row.is_sound_type)


def build_bar_chart(activity: Activity, label_index: int) -> BarChart:
    """Draw one label's rates, scaled to its peak."""
    peak_rate = float(activity.peak_rates[label_index])
    all_path, verified_path = (
        _build_bar_path(np.nan_to_num(rates[label_index]) / (peak_rate or 1))
        for rates in (activity.events_per_hour, activity.verified_per_hour)
    )
    no_effort_spans = list(_iter_true_spans((activity.effort_s[label_index] == 0).tolist()))
    return BarChart(all_path, verified_path, no_effort_spans, peak_rate)


def _build_bar_path(fractions: np.ndarray) -> str:
    # The minimum height keeps a single song visible.
    heights = np.clip(CHART_HEIGHT * fractions, 5, CHART_HEIGHT).round()
    return "".join(
        f"M{index}.05 {CHART_HEIGHT}h.9v-{heights[index]:g}h-.9z"
        for index in np.flatnonzero(fractions)
    )


def _iter_true_spans(flags: list[bool]) -> Iterator[tuple[int, int]]:
    """Yield the start index and the length of each run of true `flags`."""
    start_index = 0
    for flag, run in groupby(flags):
        length = len(list(run))
        if flag:
            yield start_index, length
        start_index += length
