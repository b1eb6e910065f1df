import pytest

from birdmiml.errors import UserError
from birdmiml.survey.checklists.preview import preview_checklist
from birdmiml.survey.reading import ReadingOptions
from tests.support.checklist_factory import MARSH_A, MARSH_B, load_checklists, make_list


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("nocall|No song heard|background|heavy rain|Dog barking", [make_list(spans=[MARSH_A])]),
        ("N/A|not reviewed yet|TODO", []),
        (
            "Coal/Blue Tit|Mallard x Gadwall|gull sp. (Larus sp.)|listen again later|cf. Jay",
            [make_list(spans=[MARSH_A], complete=False)],
        ),
    ],
)
def test_text_that_is_not_a_name_is_never_a_species(cells, expected):
    for cell in cells.split("|"):
        assert load_checklists(f"file,species\n{MARSH_A},{cell}").lists == expected, cell


def test_birds_whose_names_contain_sound_words_are_species():
    names = ("Cricket Warbler", "Fauvette à front d'or", "NA", "Rain Quail", "Storm Petrel", "a/b")
    assert load_checklists(f"file,species\n{MARSH_A},{';'.join(names)}").species == names


def test_alias_of_itself_makes_any_name_a_species():
    table = f"file,species\n{MARSH_A},frog"
    assert load_checklists(table, aliases="alias,species\nFrog,Frog").species == ("Frog",)


def test_covariate_columns_are_not_species():
    table = (
        "file,Obs,bft,Aircraft,Moon phase,Mud (0-3),Shade %,SNOW,Jay\n"
        f"{MARSH_A},1,2,0,1,3,20,1,0\n{MARSH_B},2,0,1,1,0,0,0,1"
    )
    assert load_checklists(table).species == ("Jay", "SNOW")


def test_result_table_is_rejected_as_checklist():
    with pytest.raises(UserError, match="birdmiml's predictions"):
        load_checklists(f"file,species,score,present,listed\n{MARSH_A},Jay,0.9,1,")


def test_column_roles_can_be_previewed_and_overridden(tmp_path):
    table = f"Tape,Boots,Jay,Moon\n{MARSH_A[:-4]},1,0,1\n"
    columns = {"tape": "file", "Boots": "other", "Moon": "species column"}
    assert load_checklists(table, columns=columns).species == ("Moon",)
    (path := tmp_path / "list.csv").write_text(table)
    assert preview_checklist(path)[0].roles[0] == ""
    (preview,) = preview_checklist(path, ReadingOptions(columns=columns))
    assert preview.roles == ["file", "other", "species column", "species column"]
    assert preview.rows == [["marsh/a", "1", "0", "1"]]
