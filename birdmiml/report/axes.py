"""The title, the axes and the dB colour bar of a page."""

import math

import numpy as np

from birdmiml.report.canvas import BLACK, WHITE, Canvas
from birdmiml.report.geometry import PLOT, Box
from birdmiml.report.text_rendering import render_text, render_truncated_text

FONT_SIZE_PX = 15
PRIMARY_SHADE, SECONDARY_SHADE = 230, 165

_MAX_DB = 50.0
_KNEE_DB, _KNEE_SHADE = 22.0, 185.0
_TICK_LENGTH_PX = 5
_COLOUR_BAR = Box(PLOT.right + 14, PLOT.top, 12, PLOT.height)


def map_decibels_to_shades(decibels: np.ndarray) -> np.ndarray:
    """Map dB above noise to uint8 shades, with the same piecewise-linear curve on every page.

    The slope is steep below the knee, for faint calls, and shallow above it, so that loud calls
    do not saturate.
    """
    upper_slope = (BLACK - _KNEE_SHADE) / (_MAX_DB - _KNEE_DB)
    above_knee = (decibels - _KNEE_DB) * upper_slope + _KNEE_SHADE
    shades = np.minimum(decibels * (_KNEE_SHADE / _KNEE_DB), above_knee)
    return np.clip(shades, WHITE, BLACK, out=shades).astype(np.uint8)


def draw_title(canvas: Canvas, title: str, subtitle: str) -> None:
    subtitle_mask = render_truncated_text(subtitle, PLOT.width * 2 // 5, FONT_SIZE_PX)
    canvas.blend_mask(subtitle_mask, PLOT.right - subtitle_mask.shape[1], 18, SECONDARY_SHADE)
    max_width_px = PLOT.width - subtitle_mask.shape[1] - 24
    title_mask = render_truncated_text(title, max_width_px, 18, bold=True)
    canvas.blend_mask(title_mask, PLOT.left, 15, PRIMARY_SHADE)


def draw_axes(canvas: Canvas, start_s: float, end_s: float, top_hz: float) -> None:
    """Draw the axes and the colour bar. This clears the plot area, so call it first."""
    for box in (PLOT, _COLOUR_BAR):
        canvas.fill_box(box.add_margin(1), SECONDARY_SHADE)
        canvas.fill_box(box, WHITE)
    _draw_time_axis(canvas, start_s, end_s)
    _draw_frequency_axis(canvas, top_hz)
    _draw_colour_bar(canvas)


def _draw_time_axis(canvas: Canvas, start_s: float, end_s: float) -> None:
    for x, text_mask in _compute_ticks(start_s, end_s, PLOT.width, max_intervals=12):
        canvas.fill_box(Box(PLOT.left + x, PLOT.bottom, 1, _TICK_LENGTH_PX + 1), SECONDARY_SHADE)
        left = PLOT.left + x + 1 - text_mask.shape[1] // 2
        canvas.blend_mask(text_mask, left, PLOT.bottom + 7, PRIMARY_SHADE)
    text_mask = render_text("Time (s)", FONT_SIZE_PX)
    left = PLOT.left + (PLOT.width - text_mask.shape[1]) // 2
    canvas.blend_mask(text_mask, left, PLOT.bottom + 28, PRIMARY_SHADE)


def _draw_frequency_axis(canvas: Canvas, top_hz: float) -> None:
    for y, text_mask in _compute_ticks(0, top_hz / 1000, PLOT.height, max_intervals=8):
        tick = Box(PLOT.left - _TICK_LENGTH_PX - 1, PLOT.bottom - 1 - y, _TICK_LENGTH_PX, 1)
        canvas.fill_box(tick, SECONDARY_SHADE)
        left = PLOT.left - 9 - text_mask.shape[1]
        canvas.blend_mask(text_mask, left, PLOT.bottom - y - 11, PRIMARY_SHADE)
    _draw_vertical_text(canvas, "Frequency (kHz)", 10)


def _draw_colour_bar(canvas: Canvas) -> None:
    gradient = map_decibels_to_shades(np.linspace(_MAX_DB, 0, PLOT.height))
    canvas.shades[_COLOUR_BAR.slices] = gradient[:, None]
    for y, text_mask in _compute_ticks(0, _MAX_DB, PLOT.height, max_intervals=5):
        canvas.blend_mask(text_mask, _COLOUR_BAR.right + 6, PLOT.bottom - y - 11, PRIMARY_SHADE)
    _draw_vertical_text(canvas, "dB above noise", _COLOUR_BAR.right + 29)


def _draw_vertical_text(canvas: Canvas, text: str, left: int) -> None:
    text_mask = np.rot90(render_text(text, FONT_SIZE_PX))
    top = PLOT.top + (PLOT.height - len(text_mask)) // 2
    canvas.blend_mask(text_mask, left, top, PRIMARY_SHADE)


def _compute_ticks(
    low: float, high: float, length_px: int, *, max_intervals: int
) -> list[tuple[int, np.ndarray]]:
    """Return the pixel offset and the rendered label of each round value in [low, high]."""
    decade = 10 ** math.floor(math.log10((high - low) / max_intervals))
    steps = (multiplier * decade for multiplier in (1, 2, 5, 10))
    step = next(step for step in steps if step * max_intervals >= high - low)
    values = step * np.arange(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    px_per_unit = (length_px + 1) / (high - low)
    return [
        (round((value - low) * px_per_unit) - 1, render_text(f"{value:.9g}", FONT_SIZE_PX))
        for value in values
    ]
