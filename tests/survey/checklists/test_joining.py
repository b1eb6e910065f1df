from datetime import UTC, datetime

import pytest

from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from tests.support.checklist_factory import (
    MARSH_A,
    MARSH_B,
    RECORDINGS,
    load_checklists,
    make_list,
)


def test_site_is_optional_only_for_single_site_survey():
    table = "date,time,duration,species\n2025-05-13,17:30,30,Wren"
    assert load_checklists(table, recordings=RECORDINGS[:2]).lists == [
        make_list("Wren", spans=[MARSH_B])
    ]
    with pytest.raises(UserError, match="no site"):
        load_checklists(table)


def test_list_without_time_covers_whole_day_with_warning():
    result = load_checklists("site,date,species\nmarsh,2025-05-13,Wren")
    assert result.lists == [make_list("Wren", spans=[MARSH_A, MARSH_B])]
    assert "a whole day" in result.warning_messages[0]


def test_whole_hour_clock_offset_is_reported_and_matches_are_dropped():
    starts = [datetime(2025, 5, day, 3, tzinfo=UTC) for day in (13, 14, 15)]
    starts.append(datetime(2025, 5, 13, 5, tzinfo=UTC))
    recordings = [
        Recording(f"{index}.wav", 600, start, "fen") for index, start in enumerate(starts)
    ]
    rows = "".join(f"fen,2025-05-{day},05:00,10,Wren\n" for day in (13, 14, 15))
    result = load_checklists(f"site,date,time,duration,species\n{rows}", recordings=recordings)
    assert (
        "look 2 hours apart" in result.warning_messages[0] and "+2 h" in result.warning_messages[0]
    )
    assert any("row 3" in line and "nearest: 1.wav" in line for line in result.warnings)
    assert result.lists == []
