"""Render a key sheet: for each species, the outlines of typical syllables and the key's text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from birdmiml.audio.syllables import Syllables
from birdmiml.report.canvas import Canvas, get_shade
from birdmiml.report.geometry import Box
from birdmiml.report.text_rendering import render_text, render_truncated_text

_WIDTH, _PANEL_HEIGHT = 1400, 262
_FONT_SIZE_PX, _LINE_HEIGHT_PX, _GAP_PX = 13, 19, 18
_GRID_STEP_HZ, _GRID_SHADE, _LABEL_SHADE = 2000, 30, 170
_SCALE_BAR_DURATIONS_MS = (20, 50, 100, 200, 500, 1000, 2000, 5000)
_SCALE_BAR_TARGET_PX = 50


class KeyPanel(NamedTuple):
    """One species' row of a sheet: the lines of its key, and the syllables to outline."""

    species: str
    lines: Sequence[str]
    syllables: Syllables


def draw_key_sheet(panels: Sequence[KeyPanel], colours: Mapping[str, str], top_hz: float) -> bytes:
    """Render `panels` one below another, each with its own time scale.

    Args:
        panels: one for each species.
        colours: each species' colour, from `get_colours`.
        top_hz: the upper limit of the frequency axis, which all panels share.

    Returns:
        A PNG.
    """
    canvas = Canvas(_WIDTH, _PANEL_HEIGHT * len(panels) + 10)
    for index, panel in enumerate(panels):
        plot = Box(left=64, top=index * _PANEL_HEIGHT + 42, width=620, height=192)
        title_mask = render_truncated_text(panel.species, _WIDTH - 80, 18, bold=True)
        canvas.blend_mask(title_mask, plot.left, plot.top - 32)
        _draw_frequency_grid(canvas, plot, top_hz)
        for line_index, line in enumerate(panel.lines):
            text_mask = render_truncated_text(line, _WIDTH - plot.right - 30, _FONT_SIZE_PX)
            top = plot.top - 8 + line_index * _LINE_HEIGHT_PX
            canvas.blend_mask(text_mask, plot.right + 20, top)
        if len(panel.syllables):
            _draw_outlines(canvas, plot, panel.syllables, top_hz, colours[panel.species])
    return canvas.encode_png({"Title": "Typical syllables and keys"})


def _draw_frequency_grid(canvas: Canvas, plot: Box, top_hz: float) -> None:
    for frequency_hz in range(0, int(top_hz) + 1, _GRID_STEP_HZ):
        y = plot.bottom - round(frequency_hz / top_hz * plot.height)
        canvas.fill_box(Box(plot.left, y, plot.width, 1), _GRID_SHADE)
        text_mask = render_text(f"{frequency_hz // 1000} kHz", _FONT_SIZE_PX - 2)
        canvas.blend_mask(text_mask, plot.left - text_mask.shape[1] - 6, y - 8, _LABEL_SHADE)


def _draw_outlines(
    canvas: Canvas, plot: Box, syllables: Syllables, top_hz: float, colour: str
) -> None:
    durations_ms = 1000 * (syllables.end_s - syllables.start_s)
    available_px = plot.width - _GAP_PX * (len(syllables) + 1)
    px_per_ms = min(available_px / durations_ms.sum(), 0.5)
    bands_px = np.clip([syllables.low_hz, syllables.high_hz], 0, top_hz) / top_hz * plot.height
    left = plot.left + _GAP_PX
    for mask, duration_ms, (low_px, high_px) in zip(
        syllables.masks(), durations_ms, bands_px.T.round().astype(int), strict=True
    ):
        width, height = max(round(duration_ms * px_per_ms), 1), max(high_px - low_px, 1)
        image = Image.fromarray(mask.T[::-1] * np.uint8(255))
        alpha = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
        box = canvas.blend_mask(alpha, left, plot.bottom - high_px, get_shade(colour))
        canvas.tint_mask(box, alpha > 0, colour)
        left += width + _GAP_PX
    _draw_scale_bar(canvas, plot, px_per_ms)


def _draw_scale_bar(canvas: Canvas, plot: Box, px_per_ms: float) -> None:
    duration_ms = min(
        _SCALE_BAR_DURATIONS_MS,
        key=lambda candidate_ms: abs(np.log(candidate_ms * px_per_ms / _SCALE_BAR_TARGET_PX)),
    )
    bar = Box(plot.left, plot.bottom + 13, round(duration_ms * px_per_ms), 2)
    canvas.fill_box(bar, _LABEL_SHADE)
    caption = f"{duration_ms:,} ms. Highest-scoring syllables, from different recordings first"
    text_mask = render_text(caption, _FONT_SIZE_PX - 2)
    canvas.blend_mask(text_mask, bar.right + 6, bar.top - 8, _LABEL_SHADE)
