import csv

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from birdmiml.formats.tables.writer import escape_formula, format_cell, unescape_formula


@given(st.text("=+-@' \t\n\",;aé", min_size=1, max_size=5))
@example("=1+1")
@example("'=1+1")
def test_formatted_cell_never_starts_a_formula_and_round_trips(text):
    (cell_text,) = next(csv.reader([format_cell(text)]))
    assert cell_text.lstrip()[:1] not in set("=+-@")
    assert unescape_formula(cell_text) == text


@pytest.mark.parametrize("text", ["NA", "a/b-c=d.wav", "'Apapane", "<b>", "$x$"])
def test_escaping_leaves_non_formula_text_unchanged(text):
    assert escape_formula(text) == format_cell(text) == unescape_formula(text) == text
