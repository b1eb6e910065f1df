"""The size, fonts and colours that all summary figures share, and how a figure is saved."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from birdmiml.formats.detection_export import OpenOutput
from birdmiml.report.text_rendering import select_font_path

WIDTH_IN = 180 / 25.4  # Two columns of a journal page.
FONT_SIZE_PT, SMALL_FONT_SIZE_PT = 8, 6.5
# The two differ in lightness, so they stay distinct in greyscale and for colour-blind readers.
VERIFIED_COLOUR, UNVERIFIED_COLOUR = "#12473b", "#7fbfa9"
TEXT_COLOUR, MUTED_COLOUR, GRID_COLOUR = "#1d2428", "#56636b", "#e6e9eb"
NO_EFFORT_STYLE: dict[str, Any] = {
    "facecolor": "#f1f2f3",
    "edgecolor": "#c9ced2",
    "hatch": "/////",
    "linewidth": 0,
}
IMAGE_FORMATS = ("png", "svg")
_MAX_NAME_LENGTH = 36
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
}

_PARAMETERS = {
    "font.size": FONT_SIZE_PT,
    "text.parse_math": False,  # A `$` in a name is text.
    "text.color": TEXT_COLOUR,
    "axes.labelsize": FONT_SIZE_PT,
    "axes.titlesize": FONT_SIZE_PT,
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "axes.edgecolor": MUTED_COLOUR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID_COLOUR,
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "figure.labelsize": FONT_SIZE_PT,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # Text stays editable.
    "svg.hashsalt": "birdmiml",  # The same data give the same file.
}


@contextmanager
def use_figure_style(names: Iterable[str]) -> Iterator[None]:
    """Replace the user's matplotlib settings, with fonts that cover the scripts of `names`."""
    font_paths = {select_font_path(format_name(name), bold=False) for name in names}
    families = sorted(get_font(path).family_name for path in font_paths)
    font_families = list(dict.fromkeys(["DejaVu Sans", *families, "sans-serif"]))
    parameters = _PARAMETERS | {"font.family": font_families}
    with matplotlib.style.context(["default", parameters]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # See `has_font`.
        yield


def has_font(name: str) -> bool:
    """Return whether an installed font has every character of `name`."""
    text = format_name(name)
    return set(map(ord, text)) <= get_font(select_font_path(text, bold=False)).get_charmap().keys()


def create_figure(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    return Figure((width_in, height_in), layout="constrained")


def create_no_effort_handle() -> Patch:
    return Patch(label="No effort", **NO_EFFORT_STYLE)


def format_name(name: str) -> str:
    """Make a species or site name printable on one line, and shorten its middle if it is long."""
    name = "".join(character if character.isprintable() else " " for character in name)
    if len(name) > _MAX_NAME_LENGTH:
        return f"{name[: _MAX_NAME_LENGTH // 2]}…{name[1 - _MAX_NAME_LENGTH // 2 :]}"
    return name or "No site"


def save_figure(figure: Figure, open_output: OpenOutput, stem: str) -> None:
    """Write `figure` in each of IMAGE_FORMATS."""
    # A figure that keeps a layout engine is laid out again, and drawn twice, for every format.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    for image_format in IMAGE_FORMATS:
        with open_output(f"{stem}.{image_format}") as path:
            figure.savefig(path, format=image_format, **_SAVE_OPTIONS[image_format])
