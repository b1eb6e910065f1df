"""Syllable outlines, drawn outside each mask so that they do not hide the spectrogram."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from birdmiml.report.canvas import Canvas, get_shade
from birdmiml.report.colours import GREY
from birdmiml.report.geometry import PLOT, Box

_MARGIN_PX = 8
# Levels of the blurred mask, which runs from 0 outside the syllable to 255 inside.
_CONTOUR_LEVEL, _INTERIOR_LEVEL = 98, 48


class SpeciesOverlay(NamedTuple):
    """The syllables of one species on one page, and their style.

    Attributes:
        dash_px: the dash length, or 0 for a solid line. Of the species that share a colour, all
            but the first are dashed.
        boxes, masks: one for each syllable.
        legend_suffix: the text that follows the name in the legend.
        anchors: the box to label in each song, longest song first.
    """

    name: str
    colour: str
    dash_px: int
    boxes: list[Box]
    masks: np.ndarray
    legend_suffix: str
    anchors: list[Box]

    def build_dash_mask(self, box: Box) -> np.ndarray:
        """Return diagonal stripes of the size of `box`, which dash any line that they multiply."""
        diagonals = np.add.outer(np.arange(box.height), np.arange(box.width))
        return diagonals % (2 * self.dash_px) <= self.dash_px


def draw_outline(
    canvas: Canvas, overlay: SpeciesOverlay, box: Box, mask: np.ndarray
) -> tuple[Box, np.ndarray]:
    """Outline and tint `mask`, scaled to `box`. Return the area drawn and its interior mask."""
    # Dilating and smoothing at half resolution is four times cheaper.
    half_width, half_height = -(-box.width // 2), -(-box.height // 2)
    mask_image = Image.fromarray(np.rot90(mask) * np.uint8(255))
    resized = mask_image.resize((half_width, half_height), Image.Resampling.BOX)
    padded = Image.new("L", (half_width + _MARGIN_PX, half_height + _MARGIN_PX))
    padded.paste(resized, (_MARGIN_PX // 2, _MARGIN_PX // 2))
    dilated = (np.asarray(padded.filter(ImageFilter.BoxBlur(1))) > 20) * np.uint8(255)
    blurred = Image.fromarray(dilated).filter(ImageFilter.GaussianBlur(1.1))

    padded_box = box.add_margin(_MARGIN_PX)
    area = padded_box.clip_to_bounds(PLOT)
    crop = area._replace(left=area.left - padded_box.left, top=area.top - padded_box.top)
    levels = np.asarray(blurred.resize(padded_box.size, Image.Resampling.BILINEAR))[crop.slices]

    alpha = (_THIN_CONTOUR_ALPHA if overlay.colour == GREY else _CONTOUR_ALPHA).take(levels)
    if overlay.dash_px:
        alpha *= overlay.build_dash_mask(area)
    interior_mask = levels > _INTERIOR_LEVEL
    # A dashed overlay's interior is not tinted, to distinguish it from the solid one of its colour.
    canvas.tint_mask(area, alpha > 0 if overlay.dash_px else interior_mask, overlay.colour)
    canvas.blend_mask(alpha, area.left, area.top, get_shade(overlay.colour))
    return area, interior_mask


def _build_contour_alpha(half_width: int) -> np.ndarray:
    """Return a lookup table from blurred-mask level to the alpha of an anti-aliased contour."""
    distance = np.abs(np.arange(256) - _CONTOUR_LEVEL)
    return np.clip((half_width - distance) * 8, 0, 255).astype(np.uint8)


_CONTOUR_ALPHA, _THIN_CONTOUR_ALPHA = _build_contour_alpha(50), _build_contour_alpha(32)
