import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import BoxAnnotation, match_annotations


def make_boxes(*bounds):
    empty_column = np.zeros((len(bounds), 0))
    return Syllables(*np.array(bounds, float).reshape(-1, 4).T, empty_column, empty_column)


def match_bounds(syllables, *bounds):
    annotations = [BoxAnnotation("a.wav", *row, "Wren") for row in bounds]
    return match_annotations(annotations, syllables).tolist()


SONG = make_boxes(
    (1, 1.2, 3000, 5000), (1.3, 1.5, 3000, 5000), (1.3, 2, 300, 600), (1.9, 3, 3000, 5000)
)


def test_song_box_matches_syllables_mostly_inside_it():
    assert match_bounds(SONG, (0.9, 2, 2500, 6000)) == [0, 0, -1, -1]


def test_annotation_without_frequencies_matches_all_frequencies():
    assert match_bounds(SONG, (0.9, 2, 0, math.inf)) == [0, 0, 0, -1]


def test_point_annotation_matches_one_syllable():
    assert match_bounds(SONG, (2.5, 2.5, 0, math.inf)) == [-1, -1, -1, 0]


def test_exact_syllable_box_excludes_nested_syllable():
    nested_syllables = make_boxes((1, 2, 1000, 8000), (1.2, 1.4, 3000, 4000))
    assert match_bounds(nested_syllables, (1, 2, 1000, 8000)) == [0, -1]


def test_box_around_fundamental_matches_harmonic_stack():
    assert match_bounds(make_boxes((1, 2, 1000, 9000)), (1, 2, 900, 1500)) == [0]


def test_competing_annotations_resolve_by_iou_then_by_order():
    syllable_box, song_box = (1, 1.2, 3000, 5000), (0.9, 1.6, 2500, 6000)
    assert match_bounds(SONG, syllable_box, song_box) == [0, 1, -1, -1]
    assert match_bounds(SONG, syllable_box, (1.001, 1.2, 3000, 5000)) == [1, -1, -1, -1]


def test_empty_or_disjoint_inputs_produce_no_matches():
    assert match_bounds(SONG) == [-1] * 4
    assert match_bounds(SONG, (50, 51, 0, 9000)) == [-1] * 4
    assert match_bounds(make_boxes(), (1, 2, 0, 9000)) == []


@given(st.integers(0, 1000))
def test_rounded_boxes_match_their_syllables_among_overlapping_ones(seed):
    rng = np.random.default_rng(seed)
    start_s, low_hz = np.sort(rng.uniform(0, 10, 60)), rng.uniform(0, 8000, 60)
    end_s, high_hz = start_s + rng.uniform(0.05, 2, 60), low_hz + rng.uniform(200, 4e3, 60)
    bounds = np.c_[start_s, end_s, low_hz, high_hz]
    selected_rows = rng.permutation(60)[:20]
    expected = np.full(60, -1)
    expected[selected_rows] = range(20)
    assert match_bounds(make_boxes(*bounds), *bounds[selected_rows].round(3)) == expected.tolist()
