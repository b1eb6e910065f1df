import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdmiml.errors import UserError
from tests.support.checklist_factory import (
    LAYOUTS,
    MARSH_A,
    MARSH_B,
    SERIALISERS,
    TIT,
    WOOD_A,
    WOOD_B,
    load_checklists,
    make_list,
    serialise_csv,
    serialise_workbook,
)


@pytest.mark.parametrize("serialiser", SERIALISERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_read_checklists_gives_same_lists_for_every_layout_and_file_format(layout, serialiser):
    rows, expected = LAYOUTS[layout]
    result = load_checklists(SERIALISERS[serialiser](rows))
    assert (result.lists, result.unmatched) == (expected, [])


NAMES = ["Wren", TIT, "NA", "=1+1", "<b>", "$x$", "a/b", "Cetti's Warbler", 'the "buzzer"']


@given(
    expected=st.dictionaries(
        st.sampled_from([MARSH_A, MARSH_B, WOOD_A, WOOD_B]),
        st.sets(st.sampled_from(NAMES)),
        min_size=1,
    ),
    layout=st.sampled_from(["cell", "rows", "columns"]),
    serialiser=st.sampled_from(
        [
            serialiser
            for serialiser in SERIALISERS
            if "xlsx" not in serialiser and "upper" not in serialiser
        ]
    ),
    random=st.randoms(),
)
def test_read_checklists_round_trips_random_lists_with_perturbed_spellings(
    expected, layout, serialiser, random
):
    def perturb_name(name):
        return random.choice([name, name.upper(), f" {name.lower()} ", name.replace(" ", "  ")])

    def perturb_path(file):
        return random.choice([file, file.upper(), file[:-4], "E:\\" + file.replace("/", "\\")])

    header = ["file", *map(perturb_name, NAMES)] if layout == "columns" else ["file", "species"]
    rows = {
        "cell": [
            [perturb_path(file), ";".join(map(perturb_name, sorted(species)))]
            for file, species in expected.items()
        ],
        "rows": [
            [perturb_path(file), perturb_name(name)]
            for file, species in expected.items()
            for name in sorted(species) or [""]
        ],
        "columns": [
            [perturb_path(file), *(int(name in species) for name in NAMES)]
            for file, species in expected.items()
        ],
    }[layout]
    random.shuffle(rows)
    result = load_checklists(SERIALISERS[serialiser]([header, *rows]), known_species=NAMES)
    assert result.lists == [make_list(*expected[file], spans=[file]) for file in sorted(expected)]


@given(
    st.sampled_from(list(LAYOUTS)),
    st.lists(
        st.tuples(st.integers(0, 300), st.sampled_from([*'",;:-?\n09', "99999", ""])), max_size=4
    ),
)
def test_read_checklists_with_mutated_text_gives_valid_spans_or_user_error(layout, mutations):
    text = serialise_csv(LAYOUTS[layout][0])[1].decode()
    for index, replacement in mutations:
        text = text[: index % len(text)] + replacement + text[index % len(text) + 1 :]
    try:
        spans = [
            span for species_list in load_checklists(text).lists for span in species_list.spans
        ]
    except UserError as error:
        assert "list0.csv" in str(error)
    else:
        assert all(0 <= span.start_s < span.end_s for span in spans)


def test_read_checklists_distinguishes_silent_from_not_surveyed():
    result = load_checklists(f"file,species\n{MARSH_A},Wren\n{MARSH_B}\n{WOOD_A},?")
    assert result.lists == [make_list("Wren", spans=[MARSH_A]), make_list(spans=[MARSH_B])]
    assert result.summary.endswith("1 surveyed and silent; 2 recordings not surveyed")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,species\na.wav,Wren", f"row 2: 'a.wav' could be {MARSH_A}, {WOOD_A}"),
        (f"file,start,end,species\n{MARSH_A},20,30,Wren", "seconds or minutes"),
        (f"file,start,end,species\n{MARSH_A},17:20,17:25,Wren", "may be a time of day"),
        (f"file,start_s,end_s,species\n{MARSH_A},9,3,Wren", "empty or negative"),
        (f'file,start_s,end_s,species\n{MARSH_A},0,"1,200",Wren', "thousands or decimals"),
        (f"file,species\n{MARSH_A},Wren\n,Tit\n{MARSH_B},Tit", "row 3: no file"),
        (f'file,species\n{MARSH_A},"Wren\n{MARSH_B},Tit', "row 2: a quote"),
        (f"file,species,notes\n{MARSH_A},Wren,Tit,windy", "more cells than the header"),
        (f"file,Wren,Tit\n{MARSH_A},1,maybe\n{MARSH_B},1,1", "row 2: 'maybe' under 'Tit'"),
        (f"file,what\n{MARSH_A},Wren", "no species"),
        (f"{MARSH_A},Wren\n{MARSH_B},Tit", "expected a header"),
        ("site,date,time,duration,species\nwood,13 May,05:00,5,Wren", "not a complete date"),
        ("site,date,time,duration,species\nwood,2025-05-13,dawn,5,Wren", "not a time of day"),
        ("site,date,time,duration,species\nwood,2025-05-13,05:00,600,Wren", "ambiguous unit"),
        ("", "is empty"),
        ((".xlsx", b"file,species"), "not a readable workbook"),
        ((".csv", serialise_workbook([["file"]])[1]), "is not text"),
        (
            f"file,species\n{MARSH_A}," + ";".join(f"s{index}" for index in range(2001)),
            "limit of 2,000",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_read_checklists_rejects_invalid_table_with_its_cause(table, cause):
    with pytest.raises(UserError, match=cause):
        load_checklists(table)
