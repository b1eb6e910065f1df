from pathlib import Path

import pytest

from birdmiml.domain.recordings import Recording
from tests.support.checklist_factory import (
    MARSH_A,
    MARSH_B,
    WOOD_A,
    WOOD_B,
    load_checklists,
    make_list,
)


@pytest.mark.parametrize(
    ("raw_path", "file"),
    [
        ("b", MARSH_B),
        ("B.WAV", MARSH_B),
        ("b.flac", MARSH_B),
        ("e\u0301te\u0301 1", WOOD_B),
        (r"C:\Users\Jo\Wood\A.WAV", WOOD_A),
        ("/Volumes/SD/b.wav", MARSH_B),
        ("./marsh/a", MARSH_A),
        ("wood/b.wav", None),
        ("/Volumes/SD/wood/b.wav", None),
        ("heath/b.wav", None),
    ],
)
def test_file_reference_matches_only_a_unique_compatible_recording(raw_path, file):
    result = load_checklists(f"file,species\n{raw_path},Wren")
    assert result.lists == ([make_list("Wren", spans=[file])] if file else [])
    assert all(
        line.endswith(f"(nearest: {MARSH_B})") and "row 2" in line for line in result.warnings
    )
    assert len(result.unmatched) == (file is None)


def test_site_column_or_directory_name_disambiguates_equal_file_names():
    assert load_checklists("site,file,species\nWood,a.wav,Wren").lists == [
        make_list("Wren", spans=[WOOD_A])
    ]
    single_site_recordings = [Recording("a.wav", 60, path=Path(WOOD_A))]
    for table in (
        f"file,species\n{MARSH_A},Tit\n{WOOD_A},Wren",
        "site,file,species\nmarsh,a,Tit\nwood,a,Wren",
    ):
        assert load_checklists(table, recordings=single_site_recordings).lists == [
            make_list("Wren", spans=["a.wav"])
        ]
