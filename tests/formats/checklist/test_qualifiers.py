from dataclasses import replace

import pytest

from birdmiml.errors import UserError
from tests.support.checklist_factory import MARSH_A, MARSH_B, load_checklists, make_list

JAY_ONLY = make_list("Jay", spans=[MARSH_A])


def load_two_rows(headings, jay_cells, kite_cells, **options):
    table = f"file,species,{headings}\n{MARSH_A},Jay,{jay_cells}\n{MARSH_A},Kite,{kite_cells}"
    (species_list,) = load_checklists(table, **options).lists
    return species_list


@pytest.mark.parametrize(
    ("headings", "jay_cells", "kite_cells"),
    [
        ("Heard or seen", "heard", "seen"),
        ("heard/seen", "H", "S"),
        ("Cue", "S", "V"),
        ("detection_method", '"seen, heard"', "seen only"),
        ("Detected", "C", "V"),
        ("How", "singing", "visual"),
        ("heard,seen", "x,x", ",x"),
        ("Seen only", "no", "yes"),
    ],
)
def test_bird_that_was_only_seen_is_uncertain(headings, jay_cells, kite_cells):
    expected = replace(JAY_ONLY, uncertain=(("Kite", 0.1),))
    assert load_two_rows(headings, jay_cells, kite_cells) == expected


@pytest.mark.parametrize(
    "table",
    [
        f"file,Jay,Kite\n{MARSH_A},H,S",
        f"file,Jay,Kite\n{MARSH_A},1,seen",
        f"file,species\n{MARSH_A},Jay (heard);Kite (seen)",
        f"file,species seen,species heard\n{MARSH_A},Kite;Jay,Jay",
        f"file,Jay,,Kite,\n,heard,seen,heard,seen\n{MARSH_A},1,1,0,2",
    ],
)
def test_bird_that_was_only_seen_is_uncertain_in_every_layout(table):
    assert load_checklists(table).lists == [replace(JAY_ONLY, uncertain=(("Kite", 0.1),))]


@pytest.mark.parametrize(
    ("headings", "jay_cells", "kite_cells", "probability"),
    [
        ("Confirmed?", "Y", "N", 0.1),
        ("is_verified", "x", "", 0.1),
        ("Certainty", "high", "low", 0.1),
        ("Confidence (%)", "100", "40", 0.4),
        ("probability,validated", "0.6,TRUE", "0.3,", 0.3),
    ],
)
def test_unverified_name_is_uncertain_and_its_list_incomplete(
    headings, jay_cells, kite_cells, probability
):
    expected = replace(JAY_ONLY, complete=False, uncertain=(("Kite", probability),))
    assert load_two_rows(headings, jay_cells, kite_cells) == expected


@pytest.mark.parametrize(("heading", "cell"), [("correct", "0"), ("verification", "rejected")])
def test_rejected_name_is_dropped(heading, cell):
    assert load_two_rows(heading, "yes", cell) == JAY_ONLY


@pytest.mark.parametrize("heading", ["Checked", "listened to", "Surveyed (y/n)"])
def test_unchecked_row_is_not_surveyed(heading):
    table = f"file,species,{heading}\n{MARSH_A},Jay,y\n{MARSH_B},,n"
    assert load_checklists(table).lists == [JAY_ONLY]


@pytest.mark.parametrize(
    "heading", ["Completed", "Complete checklist?", "full list", "is_complete"]
)
@pytest.mark.parametrize("cells", [("yes", "no"), ("x", ""), ("", "partial")])
def test_completeness_is_read_under_every_heading(heading, cells):
    table = f"file,species,{heading}\n{MARSH_A},Jay,{cells[0]}\n{MARSH_B},Jay,{cells[1]}"
    assert [item.complete for item in load_checklists(table).lists] == [True, False]


@pytest.mark.parametrize(
    ("heading", "jay_cell", "kite_cell", "cause"),
    [
        ("verified", "yes", "JS", "row 3: 'JS' under 'verified'"),
        ("confidence", "1", "4", "row 3: '4' under 'confidence'"),
        ("Detection", "S", "S", "row 2: 'S' under 'Detection' may mean seen or song"),
        ("Cue", "song", "Q", "row 3: 'Q' under 'Cue'"),
    ],
)
def test_ambiguous_value_is_rejected_unless_its_column_is_ignored(
    heading, jay_cell, kite_cell, cause
):
    with pytest.raises(UserError, match=cause):
        load_two_rows(heading, jay_cell, kite_cell)
    species_list = load_two_rows(heading, jay_cell, kite_cell, columns={heading: "other"})
    assert species_list.species == {"Jay", "Kite"}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("Picus,viridis", "Merops,viridis"), ("Merops viridis", "Picus viridis")),
        (("Pica,Pica", "Sitta,Europaea"), ("Pica pica", "Sitta europaea")),
        (("Pica,Pica pica", "Sitta,Nuthatch"), ("Nuthatch", "Pica pica")),
        (("Pica,pica", "Sitta,"), ("Pica pica",)),
    ],
)
def test_genus_is_joined_to_specific_epithet(cells, expected):
    table = f"file,genus,species\n{MARSH_A},{cells[0]}\n{MARSH_B},{cells[1]}"
    assert load_checklists(table).species == expected
