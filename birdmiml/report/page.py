"""Render one page: a spectrogram with its syllables outlined and labelled."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.ecology.songs import group_songs
from birdmiml.report.axes import draw_axes, draw_title, map_decibels_to_shades
from birdmiml.report.canvas import Canvas
from birdmiml.report.colours import GREY, get_colours
from birdmiml.report.geometry import HEIGHT, PLOT, WIDTH, Box
from birdmiml.report.labels import draw_labels, draw_legend
from birdmiml.report.outlines import SpeciesOverlay, draw_outline

_NO_AUDIO_SHADE = 14
_DASH_LENGTHS_PX = (0, 7, 3)


@dataclass(frozen=True)
class Page:
    """The content of a page. `PLOT` spans `start_s` to `end_s`, and 0 Hz to `top_hz`.

    Attributes:
        decibels: (frames, frequency bins), in dB above noise, lowest frequency first.
        species, scores: one for each syllable; a sound type has the score NaN.
        colours: `get_colours` of all the model's species, so that colours agree between pages.
        audio_end_s: the end of `decibels`, if the recording ends before `end_s`.
        verified: whether a verdict confirms each syllable, or None if none does.
    """

    file: str
    start_s: float
    end_s: float
    top_hz: float
    decibels: np.ndarray
    syllables: Syllables
    species: Sequence[str]
    scores: np.ndarray
    subtitle: str = ""
    colours: Mapping[str, str] | None = None
    audio_end_s: float = math.inf
    verified: np.ndarray | None = None

    def time_to_x(self, time_s: float) -> int:
        return PLOT.left + round(PLOT.width * (time_s - self.start_s) / (self.end_s - self.start_s))

    def frequency_to_y(self, frequency_hz: float) -> int:
        return PLOT.bottom - round(PLOT.height * frequency_hz / self.top_hz)


def draw_page(page: Page, metadata: Mapping[str, str] | None = None) -> bytes:
    """Render a page. Thread-safe.

    Args:
        page: the content to draw.
        metadata: text chunks to store in the PNG.

    Returns:
        A PNG of WIDTH × HEIGHT pixels.
    """
    canvas = Canvas(WIDTH, HEIGHT)
    draw_title(canvas, page.file, page.subtitle)
    draw_axes(canvas, page.start_s, page.end_s, page.top_hz)
    _draw_spectrogram(canvas, page)
    overlays = _build_overlays(page)
    syllable_mask = np.zeros((HEIGHT, WIDTH), bool)
    for overlay in reversed(overlays):
        for box, mask in zip(overlay.boxes, overlay.masks, strict=True):
            area, interior_mask = draw_outline(canvas, overlay, box, mask)
            syllable_mask[area.slices] |= interior_mask
    draw_labels(canvas, [overlay for overlay in overlays if overlay.colour != GREY], syllable_mask)
    draw_legend(canvas, overlays)
    return canvas.encode_png(metadata or {})


def _compute_syllable_boxes(page: Page) -> list[Box]:
    edges = zip(
        map(page.time_to_x, page.syllables.start_s.tolist()),
        map(page.time_to_x, page.syllables.end_s.tolist()),
        map(page.frequency_to_y, page.syllables.high_hz.tolist()),
        map(page.frequency_to_y, page.syllables.low_hz.tolist()),
        strict=True,
    )
    return [Box(x0, y0, max(x1 - x0, 1), max(y1 - y0, 1)) for x0, x1, y0, y1 in edges]


def _build_overlays(page: Page) -> list[SpeciesOverlay]:
    """Return an overlay for each visible species, by decreasing area, with the grey one last."""
    boxes, masks = _compute_syllable_boxes(page), page.syllables.masks()
    rows_by_name: dict[str, list[int]] = {}
    for row, name in enumerate(page.species):
        if not boxes[row].clip_to_bounds(PLOT).is_empty:
            rows_by_name.setdefault(name, []).append(row)

    colours = {**get_colours(page.species), **(page.colours or {})}
    areas = np.array([box.width * box.height for box in boxes])
    overlays, colour_counts = [], Counter[str]()
    grey_name, grey_rows = UNKNOWN, rows_by_name.pop(UNKNOWN, [])
    for name, rows in sorted(rows_by_name.items(), key=lambda item: -areas[item[1]].sum()):
        colour, best_score = colours[name], float(page.scores[rows].max())
        # A page can have dozens of sound types, so only the largest of each colour is labelled.
        if colour_counts[colour] and math.isnan(best_score):
            grey_name, grey_rows = "other sounds", grey_rows + rows
            continue
        dash_px = _DASH_LENGTHS_PX[min(colour_counts[colour], len(_DASH_LENGTHS_PX) - 1)]
        verified_count = 0 if page.verified is None else int(page.verified[rows].sum())
        suffix = format_legend_suffix(len(rows), verified_count, best_score)
        species_boxes, anchors = (
            [boxes[row] for row in rows],
            _select_song_anchors(page, rows, boxes),
        )
        overlays.append(
            SpeciesOverlay(name, colour, dash_px, species_boxes, masks[rows], suffix, anchors)
        )
        colour_counts[colour] += 1
    if grey_rows:
        grey_boxes = [boxes[row] for row in grey_rows]
        suffix = format_legend_suffix(len(grey_rows), 0, math.nan)
        overlays.append(
            SpeciesOverlay(grey_name, GREY, 0, grey_boxes, masks[grey_rows], suffix, [])
        )
    return overlays


def format_legend_suffix(syllable_count: int, verified_count: int, best_score: float) -> str:
    """Return the text that follows a name in the legend."""
    if verified_count:
        return f", {verified_count} of {syllable_count} verified"
    return f" ×{syllable_count}" + ("" if math.isnan(best_score) else f", best {best_score:.2f}")


def _select_song_anchors(page: Page, rows: list[int], boxes: list[Box]) -> list[Box]:
    """Return the box to label in each song of the syllables `rows`, longest song first."""
    syllables, same_key = page.syllables[np.array(rows)], np.zeros(len(rows), int)
    song_indices = group_songs(
        recording_key=same_key,
        label=same_key,
        start_s=syllables.start_s,
        end_s=syllables.end_s,
        low_hz=syllables.low_hz,
        high_hz=syllables.high_hz,
    )
    songs: list[list[Box]] = [[] for _ in range(song_indices.max() + 1)]
    for row, song_index in zip(rows, song_indices, strict=True):
        songs[song_index].append(boxes[row].clip_to_bounds(PLOT))
    songs.sort(key=lambda song: -sum(box.width for box in song))
    middle_thirds = (song[len(song) // 3 : len(song) * 2 // 3 + 1] for song in songs)
    return [min(middle_third, key=lambda box: box.top) for middle_third in middle_thirds]


def _draw_spectrogram(canvas: Canvas, page: Page) -> None:
    audio_right = page.time_to_x(min(page.audio_end_s, page.end_s))
    audio_box = PLOT._replace(width=audio_right - PLOT.left)
    if audio_box.width > 0 and page.decibels.size:
        shades = map_decibels_to_shades(page.decibels)
        image = Image.fromarray(shades).transpose(Image.Transpose.ROTATE_90)
        resized = image.resize(audio_box.size, Image.Resampling.BILINEAR)
        canvas.shades[audio_box.slices] = np.asarray(resized)
    if audio_right < PLOT.right:
        no_audio_box = Box(audio_right, PLOT.top, PLOT.right - audio_right, PLOT.height)
        canvas.fill_box(no_audio_box, _NO_AUDIO_SHADE)
