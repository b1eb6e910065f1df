import pytest

from tests.support.checklist_factory import MARSH_A, MARSH_B, WOOD_A, load_checklists


@pytest.mark.parametrize(
    ("rows", "species"),
    [
        (f"{MARSH_A},wren ;WREN\n{MARSH_B},Wren", ("Wren",)),
        (f"{MARSH_A},Wren,Robin", ("Robin", "Wren")),
        (f'{MARSH_A},"Wren, Robin, and Jay."', ("Jay", "Robin", "Wren")),
        (f"{MARSH_A},\"['Wren', 'Robin']\"\n{MARSH_B},[]", ("Robin", "Wren")),
        (f"{MARSH_A},鹪鹩、乌鸫", ("乌鸫", "鹪鹩")),
        (f'{MARSH_A},"Wren (2)\nRobin x3"', ("Robin", "Wren")),
        (f'{MARSH_A},"Tit, Great; Wren"\n{MARSH_B},"Wren, Robin"', ("Robin", "Tit, Great", "Wren")),
        (f"{MARSH_A},Cetti’s Warbler;Cetti's warbler", ("Cetti's warbler",)),
    ],
)
def test_name_cells_are_split_on_every_separator(rows, species):
    assert load_checklists(f"file,species\n{rows}").species == species


@pytest.mark.parametrize("names", ["Sp1,Sp2,Sp3", "N.,TO,WR"])
def test_presence_matrix_accepts_species_headings_that_resemble_roles(names):
    assert load_checklists(f"file,{names}\n{MARSH_A},1,x,2").species == tuple(names.split(","))


@pytest.mark.parametrize("heading", ["Air temp (°C)", "No. of observers", "Wind (Bft)", "Week"])
def test_presence_matrix_excludes_metadata_columns(heading):
    table = f"file,{heading},Rain Quail,Cloud Cisticola\n{MARSH_A},1,1,0\n{MARSH_B},12,0,2"
    assert load_checklists(table).species == ("Cloud Cisticola", "Rain Quail")


def test_presence_matrix_warns_of_column_with_all_counts_above_one():
    (message,) = load_checklists(
        f"file,Stiefel,Wren\n{MARSH_A},9,3\n{MARSH_B},12,0\n{WOOD_A},11,2"
    ).warning_messages
    assert "'Stiefel' as species" in message and "Wren" not in message
