import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor

from birdmiml.report.colours import PALETTE, get_colours
from birdmiml.report.geometry import HEIGHT, PLOT, WIDTH
from birdmiml.report.page import Page, draw_page
from birdmiml.report.text_rendering import render_text, render_truncated_text
from tests.support.results_factory import make_syllables


def make_page(names, starts_s=None, **overrides):
    syllables = make_syllables(starts_s or np.linspace(21, 29, len(names)))
    scores, decibels = np.full(len(names), 0.9), np.zeros((1500, 256), np.float32)
    return replace(Page("a.wav", 20, 30, 12_000, decibels, syllables, names, scores), **overrides)


def render_pixels(page, mode="RGB"):
    return np.asarray(Image.open(io.BytesIO(draw_page(page))).convert(mode)).astype(int)


def match_colour(pixels, colour):
    return np.abs(pixels - ImageColor.getrgb(colour)).max(axis=-1) < 16


def test_draw_page_aligns_spectrogram_and_outline_with_axes():
    page = make_page(["Wren"], [24.0])
    page.decibels[600:637, 64:85] = 50  # 24 to 24.25 s, 3 to 4 kHz
    pixels = render_pixels(page)
    assert pixels.shape == (HEIGHT, WIDTH, 3)
    plot = pixels[PLOT.slices]
    rows, columns = np.nonzero(plot.sum(axis=-1) < 30)
    edges = columns.min(), columns.max(), rows.min(), rows.max()
    assert edges == pytest.approx((500, 531, 288, 324), abs=2)
    outline_columns = np.flatnonzero(match_colour(plot[306], PALETTE[0]))
    assert 492 < outline_columns.min() < 500 and 531 < outline_columns.max() < 539


def test_draw_page_preserves_luminance_inside_outline():
    page = make_page(["Wren"], [24.0], decibels=np.full((1500, 256), 15, np.float32))
    columns = [page.time_to_x(24.12), page.time_to_x(27)]
    inside, outside = render_pixels(page, "L")[page.frequency_to_y(3500), columns]
    assert abs(inside - outside) <= 2
    assert render_pixels(replace(page, decibels=page.decibels + 9))[100, 100, 0] < outside


@pytest.mark.parametrize("names", [["Wren"], ["Wren", "Dove"]])
def test_draw_page_keeps_species_colour_regardless_of_other_species(names):
    colours = get_colours(["Dove", "Robin", "Wren"])
    pixels = render_pixels(make_page(names, colours=colours))
    assert match_colour(pixels, colours["Wren"]).sum() > 300
    assert not match_colour(pixels, colours["Robin"]).any()


def test_draw_page_dashes_second_species_of_same_colour():
    page = make_page(["A", "B"], [22.0, 26.0], colours=dict.fromkeys("AB", PALETTE[0]))
    rows = slice(page.frequency_to_y(3900), page.frequency_to_y(2800))
    colour_mask, split_x = match_colour(render_pixels(page), PALETTE[0])[rows], page.time_to_x(24)
    solid_count, dashed_count = colour_mask[:, :split_x].sum(), colour_mask[:, split_x:].sum()
    assert 0.3 * solid_count < dashed_count < 0.7 * solid_count


@pytest.mark.parametrize(
    "name", ["$x$", "$\\frac$", "<b>", "Зяблик", "ウグイス", "a\nb", "W" * 500]
)
def test_draw_page_renders_any_name_as_plain_text(name):
    assert render_truncated_text(name, 200, 14).shape[1] <= 200
    assert render_text(name, 14).shape[1] > render_text(name[1:-1], 14).shape[1]
    assert draw_page(make_page([name], file=name)) != draw_page(make_page(["x"], file=name))


def test_draw_page_with_many_species_is_deterministic_across_threads():
    names = [f"Species number {index % 40}" for index in range(120)]
    page = make_page(names, np.linspace(19.8, 29.99, 120).tolist())
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(draw_page, [page] * 4))) == 1
