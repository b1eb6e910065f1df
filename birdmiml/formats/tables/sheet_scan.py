"""The facts about xlsx and ods sheets that calamine omits, or finds only after allocating them."""

import re
from dataclasses import dataclass, field
from posixpath import join, normpath
from xml.etree import ElementTree
from zipfile import ZipFile

# Zero-based row and column indices.
Cell = tuple[int, int]
CellRange = tuple[Cell, Cell]

_OPEN_CELL = rb' r="%b"[^<>]*+(?<!/)><(?!/)'
_COLUMN_OF_CELL = re.compile(_OPEN_CELL % rb"([A-Z]{1,3})\d+")
_CELL_REFERENCE = re.compile(_OPEN_CELL % rb"([A-Z]{1,3})(\d+)")
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})(\d+)"([^<>]*+)><(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*<[^<>]*>)'
    rb"(?:<(?:\w+:)?v>([^<]*))?"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class SheetScan:
    """The extent of a sheet's values. `merged_ranges` is filled only for ods."""

    bottom_cell: Cell = (0, 0)
    right_cell: Cell = (0, 0)
    used_row_count: int = 0
    used_column_count: int = 0
    uncalculated_cells: list[Cell] = field(default_factory=list)
    merged_ranges: list[CellRange] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return self.bottom_cell[0] + 1

    @property
    def n_columns(self) -> int:
        return self.right_cell[1] + 1


def scan_sheets(archive: ZipFile) -> dict[str, SheetScan]:
    """Scan the visible sheets of an xlsx file or all sheets of an ods file, by sheet name."""
    if "content.xml" in archive.namelist():
        return _scan_ods(archive)
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {item.get("Id"): item.get("Target", "") for item in relationships}
    # XlsxWriter stores 0 for every formula, and requests a calculation on opening.
    has_placeholders = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    scans = {}
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") == "visible":
            attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            member = normpath(join("/xl", targets[attributes["id"]])).lstrip("/")
            scans[attributes["name"]] = _scan_xlsx_sheet(archive.read(member), has_placeholders)
    return scans


def format_cell_name(row_index: int, column: int) -> str:
    """Return the A1 notation of a cell."""
    letters, remainder = "", column + 1
    while remainder:
        remainder, digit = divmod(remainder - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return f"{letters}{row_index + 1}"


def _parse_cell(letters: bytes, row_number: bytes) -> Cell:
    column = sum((letter - 64) * 26**index for index, letter in enumerate(reversed(letters)))
    return int(row_number) - 1, column - 1


def _scan_xlsx_sheet(xml: bytes, has_placeholders: bool) -> SheetScan:
    """Scan with regular expressions, which are several times faster than an XML parser."""
    cell_columns = _COLUMN_OF_CELL.findall(xml)
    if not (columns := set(cell_columns)):
        return SheetScan()
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    (right_row, *_) = re.findall(_OPEN_CELL % (last_column + rb"(\d+)"), xml)
    position, bottom_match = len(xml), None
    while not bottom_match:
        position = xml.rfind(b' r="', 0, position)
        bottom_match = _CELL_REFERENCE.match(xml, position)
    formulas = _FORMULA.findall(xml) if b"f>" in xml or b"<f " in xml else []
    return SheetScan(
        bottom_cell=_parse_cell(*bottom_match.groups()),
        right_cell=_parse_cell(last_column, right_row),
        used_row_count=max(1, min(len(cell_columns), xml.count(b"row>"))),
        used_column_count=len(columns),
        uncalculated_cells=[
            _parse_cell(letters, row_number)
            for letters, row_number, attributes, value in formulas
            if (value == b"0" and has_placeholders) or not (value or b't="str"' in attributes)
        ],
    )


def _scan_ods(archive: ZipFile) -> dict[str, SheetScan]:
    scans, scan, row_index, columns = {}, SheetScan(), 0, set[int]()
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            repeat_count = _get_count(element, "rows-repeated")
            if row_columns := _scan_ods_row(element, row_index, scan):
                scan.bottom_cell = row_index + repeat_count - 1, row_columns[-1]
                if row_columns[-1] > scan.right_cell[1]:
                    scan.right_cell = row_index, row_columns[-1]
                scan.used_row_count += repeat_count
                columns.update(row_columns)
                scan.used_column_count = len(columns)
            row_index += repeat_count
            element.clear()
        elif element.tag == f"{_TABLE}table":
            scans[element.get(f"{_TABLE}name", "")] = scan
            scan, row_index, columns = SheetScan(), 0, set()
    return scans


def _scan_ods_row(row: ElementTree.Element, row_index: int, scan: SheetScan) -> list[int]:
    """Add the merged and uncalculated cells of `row` to `scan`, and return its used columns."""
    used_columns: list[int] = []
    column = 0
    for cell in row:
        repeat_count = min(_get_count(cell, "columns-repeated"), 2**14)
        has_value = bool(cell.get(f"{_OFFICE}value-type"))
        if cell.get(f"{_TABLE}formula") and not (has_value or len(cell)):
            scan.uncalculated_cells.append((row_index, column))
        if has_value or cell.get(f"{_TABLE}formula"):
            used_columns += range(column, column + repeat_count)
            bottom = row_index + _get_count(cell, "rows-spanned") - 1
            right = column + _get_count(cell, "columns-spanned") - 1
            if (bottom, right) != (row_index, column):
                scan.merged_ranges.append(((row_index, column), (bottom, right)))
        column += repeat_count
    return used_columns


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(f"{_TABLE}number-{attribute}", 1))
