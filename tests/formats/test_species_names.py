import pytest

from birdmiml.errors import UserError
from birdmiml.formats.species_names import read_species_names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_and_files_are_combined(tmp_path, encoding):
    text = 'Species\r\n# Marsh\r\n\r\n"Héron cendré",\r\n Parus major_Great Tit \r\nWren'
    (path := tmp_path / "list").write_bytes(text.encode(encoding))
    expected = ["Wren", "Héron cendré", "Parus major_Great Tit"]
    assert read_species_names(["Wren", str(path)]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Marsh survey\n\nspecies\nWren\nTit, Great",
        "sep=;\nCode;Common name;Notes\nWR;Wren;common\nGT;Tit, Great;",
        'Wren\n"Tit, Great"',
    ],
)
def test_table_gives_only_its_column_of_names(tmp_path, text):
    (path := tmp_path / "species.csv").write_text(text, encoding="utf-8")
    assert read_species_names([path]) == ["Wren", "Tit, Great"]


def test_missing_and_empty_files_are_rejected(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        read_species_names([str(tmp_path / "missing.txt")])
    (tmp_path / "empty.txt").write_text("# No names\n", encoding="utf-8")
    with pytest.raises(UserError, match="has no names"):
        read_species_names([tmp_path / "empty.txt"])
