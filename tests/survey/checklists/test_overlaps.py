import math

from birdmiml.domain.species_lists import Span
from tests.support.checklist_factory import (
    MARSH_A,
    MARSH_B,
    load_checklists,
    make_list,
)


def test_later_checklist_replaces_overlapping_lists():
    result = load_checklists(
        f"file,species\n{MARSH_A},Tit\n{MARSH_B},Tit", f"file,species\n{MARSH_A},Wren\n{MARSH_B},?"
    )
    assert result.lists == [make_list("Wren", spans=[MARSH_A]), make_list("Tit", spans=[MARSH_B])]


def test_partially_overlapping_lists_become_incomplete():
    lists = load_checklists(
        f"file,start_s,end_s,species\n{MARSH_A},1,3,Tit\n{MARSH_A},2,4,Wren\n{MARSH_A},4,,Tit"
    ).lists
    assert [species_list.complete for species_list in lists] == [False, False, True]
    assert lists[-1].spans == (Span(MARSH_A, 4, math.inf),)
