"""Write the figure of each summary table."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from birdmiml.ecology.summary import SurveySummary
from birdmiml.formats.detection_export import OpenOutput
from birdmiml.report import time_ticks
from birdmiml.report.summary import style
from birdmiml.report.summary.activity_figures import TimeAxis, draw_site_figure, draw_time_figure
from birdmiml.report.summary.detection_figures import draw_accumulation_figure, draw_date_figure
from birdmiml.text import format_truncated_list

MAX_FIGURE_SPECIES, MAX_FIGURE_SITES = 100, 60


def write_figures(open_output: OpenOutput, summary: SurveySummary) -> list[str]:
    """Write each figure as PNG and SVG, and return messages on what the figures omit."""
    rows = summary.ranked_labels[:MAX_FIGURE_SPECIES]
    if not rows or not summary.accumulation:
        return ["Nothing was detected, so there are no figures."]
    sites = summary.by_site.keys
    names = [*(summary.findings.labels[row] for row in rows), *sites]
    with style.use_figure_style(names):
        for name, figure in _iter_figures(summary, rows):
            style.save_figure(figure, open_output, name)
    limits = (
        (len(summary.ranked_labels), MAX_FIGURE_SPECIES, "most widespread species"),
        (len(sites), MAX_FIGURE_SITES, "sites with the most effort"),
    )
    messages = [
        f"The figures show the {limit} {noun}; the tables have all {count:,}."
        for count, limit, noun in limits
        if count > limit
    ]
    if missing_names := [name for name in names if not (name.isascii() or style.has_font(name))]:
        messages.append(
            f"No installed font can draw {format_truncated_list(missing_names, 3)} in the PNG "
            "figures; install one, or use the SVG figures."
        )
    return messages


def _iter_figures(summary: SurveySummary, rows: list[int]) -> Iterator[tuple[str, Figure]]:
    names = [style.format_name(summary.findings.labels[row]) for row in rows]
    site_order = np.argsort(-summary.by_site.effort_s.max(axis=0), kind="stable")
    site_columns = sorted(site_order[:MAX_FIGURE_SITES].tolist())
    yield "species_by_site", draw_site_figure(summary.by_site, rows, names, site_columns)
    if days := summary.by_day.keys:
        hour_label = "Time of day (UTC)" if summary.is_on_utc else "Time of day"
        hour_axis = TimeAxis(hour_label, time_ticks.get_hour_ticks())
        yield "activity_by_hour", draw_time_figure(summary.by_hour, rows, names, hour_axis)
        year_text = f" in {days[0].year}" if days[0].year == days[-1].year else ""
        day_axis = TimeAxis(f"Date{year_text}", time_ticks.get_day_ticks(days))
        yield "activity_by_day", draw_time_figure(summary.by_day, rows, names, day_axis)
        days_by_name = list(zip(names, (summary.detection_days[row] for row in rows), strict=True))
        yield "first_last_dates", draw_date_figure(days_by_name, summary.by_day, day_axis)
    if start_hours := summary.by_sunrise.keys:
        sunrise_axis = TimeAxis("Hours from sunrise", time_ticks.get_sunrise_ticks(start_hours))
        yield "activity_by_sunrise", draw_time_figure(summary.by_sunrise, rows, names, sunrise_axis)
    has_species = summary.findings.events.has_species.all()
    count_label = "Species detected" if has_species else "Sound types detected"
    yield "species_accumulation", draw_accumulation_figure(summary.accumulation, count_label)
