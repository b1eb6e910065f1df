"""Evaluation results as a CSV table, a text table and a plot."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from birdmiml.evaluation.comparison import BETTER, WORSE
from birdmiml.evaluation.ratings import (
    CHECK,
    DISTRUST,
    OFTEN_MISSED,
    TRUST,
    ConfusionCounts,
    SpeciesEvaluation,
)
from birdmiml.files import write_atomically
from birdmiml.formats.tables.writer import write_csv
from birdmiml.report.colours import PALETTE
from birdmiml.report.text_rendering import render_truncated_text
from birdmiml.text import format_table

ACCURACY_CAVEAT = (
    "List accuracy is not syllable accuracy: a species can be detected in the correct recording "
    "and still be assigned to the wrong syllables."
)
_LIST_COLUMNS = "species", "lists", "precision", "recall", "verdict"
_SYLLABLE_COLUMNS = "labelled_syllables", "syllable_precision", "syllable_recall"
_VERDICT_COLOURS = {
    **dict.fromkeys((TRUST, OFTEN_MISSED, BETTER), "#00684b"),
    CHECK: "#8a5f00",
    **dict.fromkeys((DISTRUST, WORSE), "#b03a00"),
}
_DPI = 100
# Plot layout, in inches.
_ROW_HEIGHT_IN, _TOP_MARGIN_IN, _BOTTOM_MARGIN_IN = 0.24, 1.15, 0.75
_NAME_WIDTH_IN, _PANEL_WIDTH_IN, _RATING_WIDTH_IN = 2.8, 3.6, 3.0


def write_evaluation_csv(path: Path, evaluations: Sequence[SpeciesEvaluation]) -> None:
    """Write a row for each species, with syllable metrics if there were annotations."""
    header = _LIST_COLUMNS + (_SYLLABLE_COLUMNS if evaluations[0].syllable_counts else ())
    rows = (
        [
            evaluation.species,
            *_round_metrics(evaluation.list_counts),
            evaluation.rating,
            *_round_metrics(evaluation.syllable_counts),
        ]
        for evaluation in evaluations
    )
    write_csv(path, header, rows)


def _round_metrics(counts: ConfusionCounts | None) -> list[float | None]:
    if counts is None:
        return []
    metrics = counts.precision, counts.recall
    return [counts.support, *(metric and round(metric, 3) for metric in metrics)]


def format_evaluation_table(evaluations: Sequence[SpeciesEvaluation]) -> str:
    """Format the metrics and the rating of each species as aligned text."""
    metric_headers = ["Lists", "Precision", "Recall"]
    if evaluations[0].syllable_counts:
        metric_headers += ["Syllables", "Precision", "Recall"]
    rows = [
        [
            evaluation.species,
            *_format_metrics(evaluation.list_counts),
            *_format_metrics(evaluation.syllable_counts),
            evaluation.rating,
        ]
        for evaluation in evaluations
    ]
    metric_indices = range(1, len(metric_headers) + 1)
    return format_table(["Species", *metric_headers, "Verdict"], rows, right_aligned=metric_indices)


def _format_metrics(counts: ConfusionCounts | None) -> list[str]:
    if counts is None:
        return []
    metrics = counts.precision, counts.recall
    metric_cells = ("-" if metric is None else f"{metric:.2f}" for metric in metrics)
    return [f"{counts.support:,}", *metric_cells]


def write_evaluation_plot(
    path: Path, evaluations: Sequence[SpeciesEvaluation], subtitle: str
) -> None:
    """Write a PNG with a row for each species. `subtitle` describes the test."""
    counts_by_title = {"Lists": [evaluation.list_counts for evaluation in evaluations]}
    syllable_counts = [evaluation.syllable_counts for evaluation in evaluations]
    if all(syllable_counts):
        counts_by_title["Labelled syllables"] = list(filter(None, syllable_counts))
    rows = [(evaluation.species, evaluation.rating) for evaluation in evaluations]
    texts = "Which species to trust", subtitle, ACCURACY_CAVEAT
    figure, panels = create_species_figure(rows, len(counts_by_title), *texts)
    for panel, (title, species_counts) in zip(panels, counts_by_title.items(), strict=True):
        _draw_panel(panel, title, species_counts)
    figure.legend(*panels[0].get_legend_handles_labels(), ncols=2, frameon=False, fontsize=9)
    save_figure(path, figure)


def create_species_figure(
    rows: Sequence[tuple[str, str]], n_panels: int, title: str, subtitle: str, footnote: str
) -> tuple[Figure, Sequence[Axes]]:
    """Lay out empty panels between the species and the verdict of each of `rows`."""
    width_in = _NAME_WIDTH_IN + _PANEL_WIDTH_IN * n_panels + _RATING_WIDTH_IN
    height_in = _TOP_MARGIN_IN + _ROW_HEIGHT_IN * len(rows) + _BOTTOM_MARGIN_IN
    figure = Figure((width_in, height_in), dpi=_DPI)
    margins = {
        "left": _NAME_WIDTH_IN / width_in,
        "right": 1 - (_RATING_WIDTH_IN + 0.45) / width_in,
        "bottom": _BOTTOM_MARGIN_IN / height_in,
        "top": 1 - _TOP_MARGIN_IN / height_in,
        "wspace": 0.25,
    }
    panels = figure.subplots(1, n_panels, squeeze=False, gridspec_kw=margins)[0]
    for panel in panels:
        panel.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
        panel.tick_params(labelsize=9, labeltop=True, length=0)
        panel.grid(axis="x", c="0.9")
        panel.set_axisbelow(True)
        panel.spines[:].set_visible(False)
    for row, (species, verdict) in enumerate(rows):
        y_in = height_in - _TOP_MARGIN_IN - _ROW_HEIGHT_IN * (row + 0.5)
        _draw_row_text(figure, species, verdict, y_in)
    draw_text = partial(figure.text, transform=figure.dpi_scale_trans, parse_math=False)
    draw_text(0.2, height_in - 0.35, title, size=13)
    draw_text(0.2, height_in - 0.57, subtitle, size=9, c="0.3")
    draw_text(0.2, 0.15, footnote, size=9, c="0.3")
    return figure, panels


def save_figure(path: Path, figure: Figure) -> None:
    """Atomically write a figure of `create_species_figure` as a PNG."""
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format="png", dpi=_DPI)


def draw_counts(panel: Axes, counts: Sequence[int], heading: str) -> None:
    """Draw a column of `counts` to the right of `panel`."""
    draw_text = partial(panel.text, 1.15, ha="right", transform=panel.get_yaxis_transform())
    for row, count in enumerate(counts):
        draw_text(row, f"{count:,}", va="center", size=9)
    draw_text(-0.85, heading, size=8, c="0.3")


def _draw_row_text(figure: Figure, species: str, verdict: str, y_in: float) -> None:
    # The name is rasterised as on a page, for font fallback and so that it is not read as mathtext.
    text_mask = render_truncated_text(species, round((_NAME_WIDTH_IN - 0.3) * _DPI), 13)
    x_px = (_NAME_WIDTH_IN - 0.1) * _DPI - text_mask.shape[1]
    y_px = y_in * _DPI - len(text_mask) / 2
    figure.figimage(text_mask, round(x_px), round(y_px), cmap="gray_r", vmin=0, vmax=255)
    figure.text(
        figure.get_figwidth() - _RATING_WIDTH_IN + 0.25,
        y_in,
        verdict,
        c=_VERDICT_COLOURS.get(verdict, "0.4"),
        size=9,
        va="center",
        transform=figure.dpi_scale_trans,
    )


def _draw_panel(panel: Axes, title: str, species_counts: Sequence[ConfusionCounts]) -> None:
    rows = range(len(species_counts))
    panel.hlines(rows, 0, 1, "0.9", lw=0.8)
    # An undefined metric becomes NaN, which is not plotted.
    precisions = np.array([counts.precision for counts in species_counts], float)
    recalls = np.array([counts.recall for counts in species_counts], float)
    panel.plot(precisions, rows, "o", c=PALETTE[0], ms=5, label="Precision")
    panel.plot(recalls, rows, "D", c=PALETTE[1], mfc="none", ms=7, label="Recall")
    draw_counts(panel, [counts.support for counts in species_counts], "count")
    panel.set_xlim(-0.03, 1.03)
    panel.set_title(title, size=10)
