"""A raster image in a fixed palette, where each colour ramps from white through itself to black.

Each pixel is two bytes, a colour index and a shade. That makes every drawing operation one numpy
call, and maps directly to a palette PNG, which encodes several times faster than RGB. Equal shades
have equal luminance in every colour, so tinting a syllable keeps the grey dB scale valid.
"""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageColor
from PIL.PngImagePlugin import PngInfo

from birdmiml.report.colours import GREY, PALETTE
from birdmiml.report.geometry import Box

WHITE, BLACK = 0, 255
_COLOURS = (GREY, *PALETTE)
_N_SHADES = 256 // len(_COLOURS)


def get_shade(colour: str) -> int:
    """Return the shade, from WHITE to BLACK, at which the ramp of `colour` equals `colour`."""
    return BLACK - ImageColor.getcolor(colour, "L")  # type: ignore[operator]


def _build_png_palette() -> bytes:
    shades = np.linspace(WHITE, BLACK, _N_SHADES)
    ramps = [
        [np.interp(shades, [WHITE, get_shade(colour), BLACK], [255, value, 0]) for value in rgb]
        for colour, rgb in zip(_COLOURS, map(ImageColor.getrgb, _COLOURS), strict=True)
    ]
    return np.round(ramps).astype(np.uint8).transpose(0, 2, 1).tobytes()


_PNG_PALETTE = _build_png_palette()


class Canvas:
    """An image that starts white. Drawing is clipped to its bounds.

    Attributes:
        shades: uint8 (height, width), from WHITE to BLACK.
    """

    def __init__(self, width: int, height: int) -> None:
        self.bounds = Box(0, 0, width, height)
        self.shades = np.zeros((height, width), np.uint8)
        self._colour_indices = np.zeros((height, width), np.uint8)

    def fill_box(self, box: Box, shade: int, colour: str = GREY) -> None:
        self.shades[box.slices] = shade
        self._colour_indices[box.slices] = _COLOURS.index(colour)

    def tint_mask(self, box: Box, mask: np.ndarray, colour: str) -> None:
        """Set the colour of the pixels of `box` where `mask` is true, keeping their shades."""
        np.copyto(self._colour_indices[box.slices], np.uint8(_COLOURS.index(colour)), where=mask)

    def blend_mask(self, alpha: np.ndarray, left: int, top: int, shade: int = BLACK) -> Box:
        """Blend `shade` in with opacity `alpha` (uint8), keeping colours. Return the box drawn."""
        box = Box(left, top, alpha.shape[1], alpha.shape[0]).clip_to_bounds(self.bounds)
        alpha = alpha[box.top - top :, box.left - left :][: box.height, : box.width]
        target = self.shades[box.slices]
        target[:] = (target.astype(np.uint16) * ~alpha + alpha.astype(np.uint16) * shade) // 255
        return box

    def encode_png(self, metadata: Mapping[str, str]) -> bytes:
        """Encode the image as a palette PNG, with `metadata` as text chunks."""
        indices = (self.shades * np.uint16(_N_SHADES - 1) + 128 >> 8).astype(np.uint8)
        indices += self._colour_indices * np.uint8(_N_SHADES)
        image = Image.fromarray(indices)
        image.putpalette(_PNG_PALETTE)
        buffer, png_info = io.BytesIO(), PngInfo()
        for key, text in metadata.items():
            png_info.add_text(key, text)
        image.save(buffer, "PNG", compress_level=1, dpi=(200, 200), pnginfo=png_info)
        return buffer.getvalue()
