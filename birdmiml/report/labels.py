"""Species labels on the plot, and the legend below it."""

import math

import numpy as np

from birdmiml.report.axes import FONT_SIZE_PX, PRIMARY_SHADE, SECONDARY_SHADE
from birdmiml.report.canvas import BLACK, WHITE, Canvas, get_shade
from birdmiml.report.geometry import PLOT, Box
from birdmiml.report.outlines import SpeciesOverlay
from birdmiml.report.placement import LabelPlacer
from birdmiml.report.text_rendering import render_text, render_truncated_text

_LABEL_FONT_SIZE_PX, _MAX_LABEL_WIDTH_PX = 14, 260
# A species is labelled again only this far from its other labels, at less than this placement
# cost, and while the page has fewer than this many labels.
_MIN_REPEAT_SPACING_PX, _MAX_REPEAT_COST_PX, _REPEAT_LABEL_LIMIT = 330, 70, 16
_LEGEND_ROW_TOPS = (PLOT.bottom + 58, PLOT.bottom + 85)


def draw_labels(canvas: Canvas, overlays: list[SpeciesOverlay], syllable_mask: np.ndarray) -> None:
    """Label each species once at any free position, then its other songs where a label fits."""
    area = PLOT.add_margin(-3)
    placer = LabelPlacer(area, syllable_mask[area.slices])
    anchors = [
        (rank, overlay, box) for overlay in overlays for rank, box in enumerate(overlay.anchors)
    ]
    lefts_by_name: dict[str, list[int]] = {}
    labels: list[tuple[SpeciesOverlay, Box, np.ndarray]] = []
    for _, overlay, box in sorted(anchors, key=lambda anchor: anchor[0]):
        labelled_lefts = lefts_by_name.setdefault(overlay.name, [])
        if labelled_lefts and len(labels) >= _REPEAT_LABEL_LIMIT:
            continue
        if any(abs(box.left - left) < _MIN_REPEAT_SPACING_PX for left in labelled_lefts):
            continue
        text_mask = render_truncated_text(overlay.name, _MAX_LABEL_WIDTH_PX, _LABEL_FONT_SIZE_PX)
        width, height = text_mask.shape[1] + 11, len(text_mask) + 1
        max_cost_px = _MAX_REPEAT_COST_PX if labelled_lefts else math.inf
        if label_box := placer.place_label(width, height, box.add_margin(4), max_cost_px):
            labelled_lefts.append(box.left)
            labels.append((overlay, label_box, text_mask))
            target = box.add_margin(3).clip_to_bounds(PLOT)
            _draw_leader_line(canvas, overlay, label_box, target, syllable_mask)
    for overlay, label_box, text_mask in labels:
        _draw_swatch(canvas, overlay, label_box)
        has_dark_background = not overlay.dash_px and get_shade(overlay.colour) > 125
        text_shade = WHITE if has_dark_background else BLACK
        canvas.blend_mask(text_mask, label_box.left + 6, label_box.top, text_shade)


def _draw_leader_line(
    canvas: Canvas, overlay: SpeciesOverlay, label_box: Box, target: Box, syllable_mask: np.ndarray
) -> None:
    """Join `label_box` to the syllable's pixels, which may end short of the edge of `target`."""
    x = min(max(target.left + target.width // 2, label_box.left), label_box.right - 2)
    if rows := np.flatnonzero(syllable_mask[target.top : target.bottom, x]).tolist():
        target = target._replace(top=target.top + rows[0], height=rows[-1] - rows[0])
    top, bottom = min(label_box.bottom, target.bottom), max(label_box.top, target.top)
    if bottom > top:
        canvas.fill_box(Box(x, top, 2, bottom - top), get_shade(overlay.colour), overlay.colour)


def _draw_swatch(canvas: Canvas, overlay: SpeciesOverlay, box: Box) -> None:
    canvas.fill_box(box, get_shade(overlay.colour), overlay.colour)
    if overlay.dash_px:
        canvas.shades[box.slices] *= overlay.build_dash_mask(box)
        canvas.fill_box(box.add_margin(-2), WHITE)


def draw_legend(canvas: Canvas, overlays: list[SpeciesOverlay]) -> None:
    """Draw an entry for each overlay, and the number omitted if the rows overflow."""
    row_tops, left = list(_LEGEND_ROW_TOPS), PLOT.left
    for index, overlay in enumerate(overlays):
        text_runs = (
            (render_truncated_text(overlay.name, _MAX_LABEL_WIDTH_PX, FONT_SIZE_PX), PRIMARY_SHADE),
            (render_text(overlay.legend_suffix, FONT_SIZE_PX), SECONDARY_SHADE),
        )
        if left + 22 + sum(text_mask.shape[1] for text_mask, _ in text_runs) > PLOT.right:
            if len(row_tops) == 1:
                text_mask = render_text(f"+{len(overlays) - index} more", FONT_SIZE_PX)
                canvas.blend_mask(text_mask, left, row_tops[0], SECONDARY_SHADE)
                return
            row_tops, left = row_tops[1:], PLOT.left
        _draw_swatch(canvas, overlay, Box(left, row_tops[0] + 3, 15, 15))
        left += 22
        for text_mask, shade in text_runs:
            left = canvas.blend_mask(text_mask, left, row_tops[0], shade).right - 1
        left += 26
    if not overlays:
        text_mask = render_text("No syllables found", FONT_SIZE_PX)
        canvas.blend_mask(text_mask, left, row_tops[0], SECONDARY_SHADE)
