"""Figures of the first and last dates of each species, and of species accumulation."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from birdmiml.ecology.activity import Activity
from birdmiml.ecology.first_detections import AccumulationStep, DetectionDays
from birdmiml.report.colours import PALETTE
from birdmiml.report.summary import style
from birdmiml.report.summary.activity_figures import (
    TimeAxis,
    get_row_font_size_pt,
    get_row_height_in,
)


def draw_date_figure(
    days_by_name: Sequence[tuple[str, DetectionDays]], by_day: Activity, time_axis: TimeAxis
) -> Figure:
    """Draw each species' first to last date, earliest first, with a mark for each day between."""
    days_by_name = sorted(days_by_name, key=lambda item: item[1].detected[:1] or [date.max])
    n_rows, n_days = len(days_by_name), len(by_day.keys)
    position_by_day = {day: index + 0.5 for index, day in enumerate(by_day.keys)}
    figure = style.create_figure(0.9 + n_rows * get_row_height_in(n_rows))
    axes = figure.add_subplot()
    has_no_effort = ~by_day.effort_s.any(axis=0)
    axes.stairs(n_rows * has_no_effort, range(n_days + 1), fill=True, **style.NO_EFFORT_STYLE)
    size_pt = float(np.clip(300 / n_days, 2, 6 if n_rows <= 30 else 3.5))
    marker_style: dict[str, Any] = {
        "marker": "o",
        "linestyle": "",
        "markersize": size_pt,
        "markeredgewidth": 0,
    }
    for row, (_, days) in enumerate(days_by_name):
        detected, verified = ([position_by_day[day] for day in group] for group in days)
        for positions, line_style in (
            (detected, {"color": style.UNVERIFIED_COLOUR, "linestyle": "-", "linewidth": 0.8}),
            (verified, {"color": style.VERIFIED_COLOUR}),
        ):
            axes.plot(positions, [row + 0.5] * len(positions), **marker_style | line_style)
    names = [name for name, _ in days_by_name]
    axes.set_yticks(np.arange(n_rows) + 0.5, names, size=get_row_font_size_pt(n_rows))
    axes.set_xticks(list(time_axis.ticks), list(time_axis.ticks.values()))
    axes.set(xlabel=time_axis.label, xlim=(0, n_days), ylim=(n_rows, 0))
    axes.tick_params("y", length=0)
    axes.grid(axis="y")
    marker_style["markersize"] = 5
    handles = [
        Line2D([], [], color=style.VERIFIED_COLOUR, label="Verified", **marker_style),
        Line2D([], [], color=style.UNVERIFIED_COLOUR, label="Unverified", **marker_style),
        Line2D([], [], color=style.UNVERIFIED_COLOUR, linewidth=0.8, label="First to last date"),
        style.create_no_effort_handle(),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=4)
    return figure


def draw_accumulation_figure(
    curves: Mapping[str | None, Sequence[AccumulationStep]], count_label: str
) -> Figure:
    """Draw the survey's curve, which has the key None, and each site's if there are several."""
    sites = [site for site in curves if site is not None]
    n_panels = 2 if len(sites) > 1 else 1
    figure = style.create_figure(3.1, style.WIDTH_IN if n_panels > 1 else 4.2)
    panels = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    unit, scale = ("minutes", 60) if curves[None][-1].effort_hours < 2 else ("hours", 1)
    _draw_curve(panels[0], curves[None], scale, style.UNVERIFIED_COLOUR, style.VERIFIED_COLOUR)
    panels[0].set(title="Whole survey", ylabel=count_label)
    handles = [
        Line2D([], [], color=style.UNVERIFIED_COLOUR, label="All detections"),
        Line2D([], [], color=style.VERIFIED_COLOUR, linestyle="--", label="Verified"),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=2)
    if n_panels > 1:
        panels[1].set_title(f"Each of {len(sites):,} sites")
        if len(sites) > len(PALETTE):
            for site in sites:
                colours = style.UNVERIFIED_COLOUR, style.VERIFIED_COLOUR
                _draw_curve(panels[1], curves[site], scale, *colours, line_width=0.6)
        else:
            handles = []
            for site, colour in zip(sites, PALETTE, strict=False):
                _draw_curve(panels[1], curves[site], scale, colour, colour, line_width=1.1)
                handles.append(Line2D([], [], color=colour))
            # Explicit labels, because matplotlib omits a handle whose label starts with `_`.
            site_names = [f" {style.format_name(site)}" for site in sites]
            panels[1].legend(handles, site_names, loc="upper left", bbox_to_anchor=(1, 1))
    for axes in panels:
        axes.set(xlabel=f"Recorded {unit}", ylim=(0, 1.05 * max(curves[None][-1].n_species, 1)))
        axes.margins(x=0.02)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    return figure


def _draw_curve(
    axes: Axes,
    curve: Sequence[AccumulationStep],
    units_per_hour: int,
    colour: str,
    verified_colour: str,
    line_width: float = 1.5,
) -> None:
    effort_hours, n_species, n_verified = zip(*curve, strict=True)
    effort = np.multiply(effort_hours, units_per_hour)
    axes.step(effort, n_species, where="post", color=colour, linewidth=line_width)
    axes.step(effort, n_verified, "--", where="post", color=verified_colour, lw=line_width)
