from datetime import datetime

import pytest

from birdmiml.domain.dates import DateOrder
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from tests.support.checklist_factory import (
    MARSH_A,
    RECORDINGS,
    load_checklists,
    make_list,
)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("start_s,end_s", "1200,1500"),
        ("start_s,end_s", '1.200,"1500,0"'),
        ("start_s,end_s", '"1,200",1500.0'),
        ("minutes", "20-25"),
        ("span", "20 to 25 min"),
        ("start,end", "1200,1500"),
        ("start,end", "20:00,25:00"),
        ("start,end", "0:20:00,0:25:00"),
        ("start,duration", "20 min,5 min"),
        ("start (min),duration", "20,5"),
        ("time,duration", "17:20,5"),
        ("date,start time,end time", "2025-05-13,5:20 PM,5:25 PM"),
    ],
)
def test_span_columns_in_every_notation_give_same_interval(columns, cells):
    table = f"file,{columns},species\n{MARSH_A},{cells},Wren"
    assert load_checklists(table).lists == [make_list("Wren", spans=[(MARSH_A, 1200, 1500)])]


@pytest.mark.parametrize(
    "date_and_time",
    ["13.05.25,1720", "5/13/2025,5:20pm", "13 May 2025,17h20", "45790,17.20", "20250513,17:20:00"],
)
def test_date_and_time_in_every_notation_give_same_interval(date_and_time):
    table = f"site,date,time,duration,species\nmarsh,{date_and_time},5,Wren"
    assert load_checklists(table).lists == [make_list("Wren", spans=[(MARSH_A, 1200, 1500)])]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("duration_s", "1800"),
        ("date,time", "2025-05-13,17:10"),
        ("date,time,duration", "2025-05-13,19:00,1800"),
        ("start_time,duration_s", "2025-05-13T17:00:00,1799.99"),
        ("start time,end time", "19:00,19:30"),
    ],
)
@pytest.mark.parametrize("recordings", [RECORDINGS, [Recording(MARSH_A, 1800)]])
def test_times_that_describe_whole_file_do_not_restrict_span(columns, cells, recordings):
    table = f"file,{columns},species\n{MARSH_A},{cells},Wren"
    assert load_checklists(table, recordings=recordings).lists == [
        make_list("Wren", spans=[MARSH_A])
    ]


def test_ambiguous_date_order_is_resolved_by_recordings_or_option():
    table = "site,date,time,duration,species\nfen,03/04/2025,05:00,10,Wren"
    march, april = (
        Recording(f"{month}.wav", 60, datetime(2025, month, 7 - month, 5), "fen")
        for month in (3, 4)
    )
    assert load_checklists(table, recordings=[march]).lists == [make_list("Wren", spans=["3.wav"])]
    with pytest.raises(UserError, match="03/04/2025 is ambiguous"):
        load_checklists(table, recordings=[march, april])
    result = load_checklists(table, recordings=[march, april], date_order=DateOrder.DAY_FIRST)
    assert result.lists == [make_list("Wren", spans=["4.wav"])]
