from itertools import product

import pytest

from birdmiml.errors import UserError
from birdmiml.formats.tables import reader, text_files, workbooks
from tests.support.checklist_factory import (
    LAYOUTS,
    LISTS_BY_FILE,
    MARSH_A,
    SERIALISERS,
    TIT,
    load_checklists,
    make_list,
    serialise_csv,
    serialise_workbook,
)


def test_merged_cell_value_applies_to_every_merged_row():
    rows = [["file", "species"], [MARSH_A, "Wren"], [None, TIT]]
    assert (
        load_checklists(serialise_workbook(rows, merged_range="A2:A3")).lists == LISTS_BY_FILE[:1]
    )


@pytest.mark.parametrize("error", ["#N/A", "#REF!"])
def test_formula_error_gives_incomplete_list(error):
    lists = load_checklists(serialise_workbook([["file", "species"], [MARSH_A, error]])).lists
    assert lists == [make_list(spans=[MARSH_A], complete=False)]


def test_undetectable_encoding_requires_encoding_option():
    table = serialise_csv([["file", "species"], [MARSH_A, "Крапивник"]], encoding="cp1251")
    assert load_checklists(table, encoding="cp1251").species == ("Крапивник",)
    with pytest.raises(UserError, match="pass --encoding"):
        load_checklists(table)


def test_workbook_over_cell_limit_is_rejected_with_its_extent(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CELLS", 1000)
    with pytest.raises(UserError, match="row 52 and column 27"):
        load_checklists(
            serialise_workbook([["file", "species"], [MARSH_A, "Wren"], *[[]] * 49, {"AA": "x"}])
        )


@pytest.mark.parametrize(
    ("serialiser", "limit"),
    [("xlsx", "MAX_BYTES"), *product(["CSV", "zip"], ["MAX_BYTES", "MAX_ROWS"])],
)
def test_table_over_size_limit_is_rejected(monkeypatch, limit, serialiser):
    monkeypatch.setattr(text_files if limit == "MAX_BYTES" else reader, limit, 3)
    with pytest.raises(UserError, match="limit"):
        load_checklists(SERIALISERS[serialiser](LAYOUTS["list in a cell"][0]))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Sýkora koňadra", "cp1250"),
        ("Dzięcioł duży", "cp1250"),
        ("Grünspecht", "mac_roman"),
        ("Pic épeiche", "mac_roman"),
        ("Mäusebussard", "cp850"),
        ("白头鹎", "gbk"),
        ("ウグイス", "shift_jis"),
    ],
)
def test_legacy_encoding_is_rejected_unless_it_is_named(name, encoding):
    table = serialise_csv([["file", "species"], [MARSH_A, name]], encoding=encoding)
    assert load_checklists(table, encoding=encoding).species == (name,)
    with pytest.raises(UserError, match="pass --encoding"):
        load_checklists(table)


def test_western_european_names_are_read_from_cp1252():
    names = ("Blåmeis", "Grünfink", "João-de-barro", "Ruiseñor común", "Œdicnème", "Þröstur")
    rows = [
        ["file", "species", "T°C"],
        [MARSH_A, ";".join(sorted(names)), "vu à Doñana par Müller"],
    ]
    assert load_checklists(serialise_csv(rows, encoding="cp1252")).species == tuple(sorted(names))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_stray_quotes_that_join_rows_are_rejected(delimiter):
    table = 'file|species|notes\nmarsh/a|Jay|"far\nmarsh/b|Kite|\nwood/a|Jay|dish 22"\n'
    with pytest.raises(UserError, match="row 2: a quote"):
        load_checklists(table.replace("|", delimiter))


def test_quoted_note_with_line_breaks_and_commas_is_one_cell():
    table = f'file,species,notes\n{MARSH_A},Jay,"cold, wet\nthen sun, wind, hail"\n'
    assert load_checklists(table).species == ("Jay",)


@pytest.mark.parametrize(
    "text", ["site,longitude\nOak Wood,\u22125.9\n", "file,species\na.wav,扮动焊疮\n"]
)
def test_utf_8_with_few_non_ascii_characters_is_not_read_as_cp1252(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert text_files.read_text(path) == text
