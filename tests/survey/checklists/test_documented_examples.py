import re
from datetime import datetime
from pathlib import Path

import pytest

from birdmiml.domain.recordings import Recording
from birdmiml.survey.checklists.reader import read_checklists
from birdmiml.survey.species_resolver import SpeciesResolver

DOCUMENTATION = (Path(__file__).parents[3] / "docs/checklists.md").read_text("utf-8")
RECORDINGS = [
    Recording(f"{site}/20250512_0{hour}0000.WAV", 3600, datetime(2025, 5, 12, hour), site)
    for site in ("marsh", "wood")
    for hour in (5, 6)
]


@pytest.mark.parametrize(
    "example", re.findall(r"```csv\n(.*?)```", DOCUMENTATION, re.DOTALL), ids=len
)
def test_documented_checklist_is_read_without_warnings(tmp_path, example):
    path = tmp_path / "checklist.csv"
    path.write_text(example, "utf-8")
    result = read_checklists([path], RECORDINGS, SpeciesResolver())
    assert "Wren" in result.lists[0].species
    assert result.warnings == []
