"""Figures of rates by site and by time: bars for a few species, and a heat map for many."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import (
    Formatter,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullLocator,
    PercentFormatter,
)

from birdmiml.ecology.activity import Activity
from birdmiml.report.number_format import format_rate
from birdmiml.report.summary import style
from birdmiml.report.summary.style import format_name

MAX_PANELS = 8
RATE_LABEL = "Songs per recorded hour"
_MAX_ANNOTATED_COLUMNS = 14
_MAX_VECTOR_CELLS = 10_000
_COLOUR_MAP = LinearSegmentedColormap.from_list(
    "rate", ["#dcefe6", "#7fbfa9", "#2c8069", "#0c352c"]
).with_extremes(under="white", bad="none")
_MARKER_STYLE: dict[str, Any] = {
    "markeredgewidth": 0.3,
    "marker": "o",
    "linestyle": "",
    "color": "#f0a202",
    "markeredgecolor": "black",
}


class TimeAxis(NamedTuple):
    """`ticks` maps a position to its text. The bin with index i spans positions i to i + 1."""

    label: str
    ticks: dict[float, str]


def draw_time_figure(
    activity: Activity, rows: Sequence[int], names: Sequence[str], time_axis: TimeAxis
) -> Figure:
    """Draw the `rows` of `activity`, whose species are `names`, each scaled to its own peak."""
    if len(rows) <= MAX_PANELS:
        figure, axes = _draw_bar_panels(activity, rows, names)
    else:
        peak_rates = activity.peak_rates[rows]
        fractions = activity.events_per_hour[rows] / np.where(peak_rates, peak_rates, 1)[:, None]
        figure = style.create_figure(1.2 + len(rows) * get_row_height_in(len(rows)))
        axes = _draw_heat_map(figure, fractions, activity.n_verified[rows], names, Normalize(0, 1))
        _add_colour_bar(figure, axes, "Rate, relative to the species’ peak", PercentFormatter(1))
        peak_axis = axes.secondary_yaxis("right")
        peak_axis.set_ticks(axes.get_yticks(), map(format_rate, peak_rates))
        peak_axis.tick_params(length=0, labelsize=get_row_font_size_pt(len(rows)))
        peak_axis.set_ylabel(f"Peak ({RATE_LABEL.lower()})")
    axes.set_xticks(list(time_axis.ticks), list(time_axis.ticks.values()))
    axes.set(xlabel=time_axis.label, xlim=(0, len(activity.keys)))
    return figure


def draw_site_figure(
    activity: Activity, rows: Sequence[int], names: Sequence[str], columns: Sequence[int]
) -> Figure:
    """Draw the rates of `rows` at the sites `columns`, on one logarithmic colour scale."""
    cells = np.ix_(rows, columns)
    rates, sites = activity.events_per_hour[cells], [format_name(activity.keys[i]) for i in columns]
    positive_rates = rates[rates > 0] if (rates > 0).any() else np.ones(1)
    norm = LogNorm(min(positive_rates.min(), positive_rates.max() / 10), positive_rates.max())
    width_in = min(style.WIDTH_IN, 3.2 + 0.8 * len(sites))
    site_length = max(map(len, sites))
    is_rotated = site_length * 0.07 * len(sites) > width_in - 2.4
    height_in = 1.1 + len(rows) * get_row_height_in(len(rows)) + is_rotated * 0.06 * site_length
    figure = style.create_figure(height_in, width_in)
    is_annotated = len(sites) <= _MAX_ANNOTATED_COLUMNS
    axes = _draw_heat_map(
        figure, rates, activity.n_verified[cells], names, norm, 0.88 if is_annotated else 0.5
    )
    _add_colour_bar(figure, axes, RATE_LABEL, FuncFormatter(lambda rate, _: format_rate(rate)))
    axes.set_xticks(np.arange(len(sites)) + 0.5, sites, rotation=90 * is_rotated)
    font_size_pt = min(style.FONT_SIZE_PT, 330 / len(sites))
    axes.tick_params("x", length=0, labelsize=font_size_pt)
    axes.vlines(range(1, len(sites)), 0, len(rows), "white", linewidth=0.5)
    for row, column in np.argwhere(rates > 0) if is_annotated else ():
        axes.text(
            *(column + 0.5, row + 0.53, format_rate(rates[row, column])),
            color="white" if norm(rates[row, column]) > 0.5 else style.TEXT_COLOUR,
            size=min(get_row_font_size_pt(len(rows)), 80 / len(sites)),
            ha="center",
            va="center",
            in_layout=False,
        )
    return figure


def get_row_height_in(n_rows: int) -> float:
    """Return a height at which 70 rows fit a page, and a few rows are not cramped."""
    return float(np.clip(4 / n_rows, 0.105, 0.3))


def get_row_font_size_pt(n_rows: int) -> float:
    return style.FONT_SIZE_PT if n_rows <= 30 else style.SMALL_FONT_SIZE_PT


def _draw_bar_panels(
    activity: Activity, rows: Sequence[int], names: Sequence[str]
) -> tuple[Figure, Axes]:
    figure = style.create_figure(max(2.2, 0.8 + 0.95 * len(rows)))
    panels = figure.subplots(len(rows), sharex=True, squeeze=False)[:, 0]
    edges = np.arange(len(activity.keys) + 1)
    for axes, row, name in zip(panels, rows, names, strict=True):
        top = 1.08 * (activity.peak_rates[row] or 1)
        has_no_effort = activity.effort_s[row] == 0
        axes.stairs(top * has_no_effort, edges, fill=True, **style.NO_EFFORT_STYLE)
        for rates, colour in (
            (activity.events_per_hour[row], style.UNVERIFIED_COLOUR),
            (activity.verified_per_hour[row], style.VERIFIED_COLOUR),
        ):
            axes.stairs(np.nan_to_num(rates), edges, fill=True, color=colour, linewidth=0)
        if len(edges) < 100:
            is_recorded = ~(has_no_effort[1:] & has_no_effort[:-1])
            axes.vlines(edges[1:-1][is_recorded], 0, top, "white", linewidth=0.8)
        axes.set(title=name, ylim=(0, top))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda rate, _: format_rate(rate)))
    figure.supylabel(RATE_LABEL)
    handles = [
        Patch(color=style.VERIFIED_COLOUR, label="Verified"),
        Patch(color=style.UNVERIFIED_COLOUR, label="Unverified"),
        style.create_no_effort_handle(),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=3)
    return figure, panels[-1]


def _draw_heat_map(
    figure: Figure,
    values: np.ndarray,
    n_verified: np.ndarray,
    names: Sequence[str],
    norm: Normalize,
    marker_offset: float = 0.5,
) -> Axes:
    """Draw `values` (names, columns): NaN hatched, 0 white, and a dot where a song is verified."""
    n_rows, n_columns = values.shape
    axes = figure.add_subplot()
    axes.add_patch(Rectangle((0, 0), n_columns, n_rows, zorder=-1, **style.NO_EFFORT_STYLE))
    cells = np.where(values == 0, norm.inverse(-1.0), values)
    axes.pcolormesh(cells, cmap=_COLOUR_MAP, norm=norm, rasterized=cells.size > _MAX_VECTOR_CELLS)
    axes.set(xlim=(0, n_columns), ylim=(n_rows, 0))
    axes.hlines(range(1, n_rows), 0, n_columns, "white", linewidth=0.5)
    verified_rows, verified_columns = np.nonzero(n_verified)
    size_pt = float(np.clip(220 / n_columns, 1.6, 3.5 if n_rows <= 30 else 2.6))
    axes.plot(verified_columns + marker_offset, verified_rows + 0.5, ms=size_pt, **_MARKER_STYLE)
    axes.set_yticks(np.arange(n_rows) + 0.5, names, size=get_row_font_size_pt(n_rows))
    axes.tick_params("y", length=0)
    axes.spines[:].set_visible(True)
    handles = [
        Line2D([], [], ms=3.5, label="Has a verified song", **_MARKER_STYLE),
        Patch(facecolor="white", edgecolor=style.MUTED_COLOUR, linewidth=0.5, label="No song"),
        style.create_no_effort_handle(),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=3)
    return axes


def _add_colour_bar(figure: Figure, axes: Axes, label: str, formatter: Formatter) -> None:
    image = axes.collections[0]
    height_in = figure.get_figheight()
    colour_bar = figure.colorbar(
        image,
        ax=axes,
        location="bottom",
        label=label,
        format=formatter,
        shrink=0.6,
        aspect=30,
        fraction=0.12 / height_in,
        pad=0.08 / height_in,
    )
    if isinstance(image.norm, LogNorm):
        low, high = image.get_clim()
        colour_bar.set_ticks(LogLocator(subs=(1, 2, 5) if high < 150 * low else (1,)))
        colour_bar.ax.xaxis.set_minor_locator(NullLocator())
