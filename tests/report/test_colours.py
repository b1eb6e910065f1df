from birdmiml.domain.species import PALETTE_SIZE
from birdmiml.report.colours import GREY, PALETTE, get_colours


def test_palette_has_one_distinct_colour_per_stored_index():
    assert len(set(PALETTE)) == len(PALETTE) == PALETTE_SIZE


def test_get_colours_gives_sound_type_same_colour_regardless_of_other_names():
    assert get_colours(["type 12"])["type 12"] == get_colours(["type 1", "type 12"])["type 12"]


def test_get_colours_prefers_palette_indices_to_sorted_order():
    expected = {"unknown": GREY, "Dove": PALETTE[5], "Wren": PALETTE[1]}
    assert get_colours(["Wren", "Dove", "unknown"], {"Dove": 5}) == expected
