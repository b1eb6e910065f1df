"""Rasterise single lines of text. The text is never interpreted as markup."""

from functools import cache, lru_cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_FONT_DIRECTORY = "matplotlib/mpl-data/fonts/ttf"


@lru_cache(maxsize=2048)
def render_text(text: str, size_px: int, *, bold: bool = False) -> np.ndarray:
    """Return the uint8 alpha mask (height, width) of `text`. It is cached: do not modify it."""
    text = "".join(character if character.isprintable() else " " for character in text)
    font = _load_font(select_font_path(text, bold=bold), size_px)
    image = Image.new("L", (round(font.getlength(text)) + 1, round(size_px * 1.4)))
    ImageDraw.Draw(image).text((0, round(size_px * 1.05)), text, 255, font, anchor="ls")
    return np.asarray(image)


def render_truncated_text(
    text: str, max_width_px: int, size_px: int, *, bold: bool = False
) -> np.ndarray:
    """Render `text`, replacing its middle with an ellipsis if it exceeds `max_width_px`."""
    text_mask, n_characters = render_text(text, size_px, bold=bold), len(text)
    while text_mask.shape[1] > max_width_px and n_characters > 2:
        n_characters = max(n_characters * max_width_px // text_mask.shape[1] - 1, 2)
        prefix, suffix = text[: n_characters // 2], text[-(n_characters // 2) :]
        text_mask = render_text(f"{prefix}…{suffix}", size_px, bold=bold)
    return text_mask


@cache
def _load_font(font_path: str, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path, size_px)


def select_font_path(text: str, *, bold: bool) -> str:
    """Return the path of DejaVu Sans, or of an installed font if that lacks a glyph of `text`."""
    # DejaVu Sans covers Latin, Greek and Cyrillic, which end at U+0500, and the ellipsis.
    code_points = frozenset(ord(character) for character in text if "\u0500" <= character != "…")
    return _find_covering_font(code_points, bold)


@lru_cache(maxsize=256)
def _find_covering_font(code_points: frozenset[int], bold: bool) -> str:
    """Return the path of the first font that covers `code_points`, preferring DejaVu Sans."""
    # Importing matplotlib costs as much as drawing ten pages, so locate its font without importing.
    filename = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    default_path = str(distribution("matplotlib").locate_file(f"{_FONT_DIRECTORY}/{filename}"))
    if not code_points:
        return default_path
    from matplotlib.font_manager import fontManager

    fonts = sorted(
        fontManager.ttflist, key=lambda font: (font.style != "normal", font.weight != 400)
    )
    installed_paths = (font.fname for font in fonts if "lastresort" not in font.fname.lower())
    covering_paths = (
        path for path in (default_path, *installed_paths) if code_points <= _read_code_points(path)
    )
    return next(covering_paths, default_path)


@lru_cache(maxsize=8)
def _read_code_points(font_path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    return frozenset(FT2Font(font_path).get_charmap())
