from pathlib import Path

import pytest

from birdmiml.text import format_duration, format_table, format_truncated_list


@pytest.mark.parametrize(
    ("duration_s", "expected"), [(59, "59.0 s"), (90, "1.5 min"), (3600, "1.0 hours")]
)
def test_format_duration_selects_unit_by_magnitude(duration_s, expected):
    assert format_duration(duration_s) == expected


def test_format_table_aligns_wide_characters_and_ignores_markup():
    rows = [("[red]:owl:", 7, ""), ("ウグイス", 1200, "x")]
    assert format_table(["Species", "N", "Note"], rows, right_aligned=[1]).splitlines() == [
        "Species        N  Note",
        "[red]:owl:     7",
        "ウグイス    1200  x",
    ]


def test_format_table_does_not_wrap_in_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("FORCE_COLOR", "1")
    long_name = " ".join(["Wren"] * 100)
    assert format_table(["Species"], [[long_name]]) == f"Species\n{long_name}"


def test_truncated_list_names_a_file_with_every_item():
    text = format_truncated_list("abcé", 2)
    summary, _, location = text.removesuffix(")").partition(" (see ")
    assert summary == "a, b and 2 more"
    assert Path(location).read_text(encoding="utf-8").split() == list("abcé")
    assert format_truncated_list("abc", 2, full_list="x.csv") == "a, b and 1 more (see x.csv)"


def test_list_is_not_truncated_if_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path / "file"))
    assert format_truncated_list("abc", 2) == "a, b, c"
