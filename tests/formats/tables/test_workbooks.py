import io
import zipfile

import openpyxl
import pytest
import xlsxwriter

from birdmiml.errors import UserError
from tests.support.checklist_factory import MARSH_A, MARSH_B, load_checklists, make_list

EXPECTED = [make_list("Jay", "Kite", spans=[MARSH_A]), make_list("Kite", spans=[MARSH_B])]


def build_xlsx(rows, merged_ranges="", **cells):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    for merged_range in merged_ranges.split():
        workbook.active.merge_cells(merged_range)
    for name, value in cells.items():
        workbook.active[name] = value
    workbook.save(content)
    return ".xlsx", content.getvalue()


def build_ods(rows_xml):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return ".ods", content.getvalue()


def format_ods_row(*cells):
    """Format text cells; None is covered by the cell to its left, which spans two columns."""
    texts = [
        '<table:table-cell office:value-type="string" table:number-columns-spanned='
        f'"{1 + (cells[index + 1 : index + 2] == (None,))}">'
        f"<text:p>{cell}</text:p></table:table-cell>"
        if cell
        else "<table:covered-table-cell/>"
        for index, cell in enumerate(cells)
    ]
    return f"<table:table-row>{''.join(texts)}</table:table-row>"


@pytest.mark.parametrize(
    ("rows", "merged_ranges"),
    [
        (
            [["Species list"], ["file", "Jay", "Kite"], [MARSH_A, "x"], [MARSH_B, 0, 1]],
            "A1:C1 B3:C3",
        ),
        (
            [["file", "Jay", None, "Kite"], [MARSH_A, 0, 1, 1, 0], [MARSH_B, 0, 0, 0, 1]],
            "B1:C1 D1:E1",
        ),
        (
            [
                ["file", "Jay", None, "Kite"],
                [None, "<50 m", ">50 m", "<50 m", ">50 m"],
                [MARSH_A, 0, 1, 1, 0],
                [MARSH_B, 0, 0, 0, 1],
            ],
            "A1:A2 B1:C1 D1:E1",
        ),
        (
            [
                [None, "Jay", None, "Kite"],
                ["file", "am", "pm", "am", "pm"],
                [MARSH_A, 0, 1, 1, 0],
                [MARSH_B, 0, 0, 0, 1],
            ],
            "B1:C1 D1:E1",
        ),
        (
            [
                ["file", "Birds", None, "Weather"],
                [None, "Jay", "Kite", "mist", "sleet"],
                [MARSH_A, 1, 1, 1, 0],
                [MARSH_B, 0, 1, 0, 1],
            ],
            "A1:A2 B1:C1 D1:E1",
        ),
    ],
    ids=["value", "heading", "subheadings", "subheadings beside file", "group headings"],
)
def test_merged_cells_give_same_lists_as_plain_table(rows, merged_ranges):
    assert load_checklists(build_xlsx(rows, merged_ranges)).lists == EXPECTED


def test_merged_cells_of_ods_are_filled():
    rows = [("file", "Jay", "Kite"), (MARSH_A, "x", None), (MARSH_B, "0", "1")]
    assert (
        load_checklists(build_ods("".join(format_ods_row(*row) for row in rows))).lists == EXPECTED
    )


def test_value_without_heading_is_rejected():
    with pytest.raises(UserError, match="cell C2 has no heading"):
        load_checklists(f"file,Jay,,Kite,\n{MARSH_A},0,1,1,0")


def test_uncalculated_formula_is_rejected_unless_it_is_a_total():
    rows = [["file", "Jay", "Kite", "Total"], [MARSH_A, 1, 1, "=B2+C2"], [MARSH_B, 0, 1]]
    assert load_checklists(build_xlsx([*rows, ["Total", "=B2+B3"]])).lists == EXPECTED
    with pytest.raises(UserError, match="formulas in C3 have no stored result"):
        load_checklists(build_xlsx(rows, C3="=C2"))


def test_formula_with_placeholder_result_is_rejected_and_stored_result_is_read():
    def build_with_result(result):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, ["file", "species"])
            sheet.write(1, 0, MARSH_B)
            sheet.write_formula(1, 1, '="Kite"', None, result)
        return ".xlsx", content.getvalue()

    assert load_checklists(build_with_result("Kite")).lists == EXPECTED[1:]
    with pytest.raises(UserError, match="B2"):
        load_checklists(build_with_result(0))


@pytest.mark.parametrize("cell", ["XEZ900", "C1000000", "WWW999999"])
def test_far_off_cell_is_rejected_by_name(cell):
    with pytest.raises(UserError, match=f"cell {cell} is far outside"):
        load_checklists(build_xlsx([["file", "species"], [MARSH_A, "Jay"]], **{cell: "x"}))


def test_far_off_cell_of_ods_is_rejected_by_name():
    gap = (
        '<table:table-row table:number-rows-repeated="899998"><table:table-cell/></table:table-row>'
    )
    with pytest.raises(UserError, match="cell A900000"):
        load_checklists(build_ods(format_ods_row("file", "species") + gap + format_ods_row("x")))
