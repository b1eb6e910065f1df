"""Writing tables to an Excel workbook, in which text stays text and dates are dates."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from xlsxwriter import Workbook

MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the header.
MISSING_VALUE = "NA"

_TEXT_COLUMN_WIDTHS = {"file": 44, "species": 28, "site": 18, "verdict": 28, "reason": 40}
_NOTES_COLUMN_WIDTH = 120


class Table(NamedTuple):
    """`name` is the title of a sheet or the stem of a file. None in `rows` is a missing value."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write_workbook(path: Path, tables: Iterable[Table], notes: Sequence[str]) -> None:
    """Stream each of `tables` to a sheet, and the paragraphs `notes` to a last sheet.

    A table of more than MAX_SHEET_ROWS rows continues on further sheets. Excel has no time zones,
    so a `datetime` is written as its clock time.
    """
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "remove_timezone": True}
    with path.open("wb") as stream, Workbook(stream, options) as workbook:
        for table in tables:
            _write_table(workbook, table)
        sheet = workbook.add_worksheet("methods")
        sheet.set_column(0, 0, _NOTES_COLUMN_WIDTH, workbook.add_format({"text_wrap": True}))
        for row_index, paragraph in enumerate(notes):
            sheet.write_string(row_index, 0, paragraph)


def _write_table(workbook: "Workbook", table: Table) -> None:
    date_formats = {
        date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    missing_format = workbook.add_format({"align": "right", "font_color": "#707070"})
    sheet = _add_sheet(workbook, table.name, table.columns)
    for row_count, values in enumerate(table.rows):
        sheet_index, row_index = divmod(row_count, MAX_SHEET_ROWS)
        if sheet_index and not row_index:
            sheet = _add_sheet(workbook, f"{table.name}_{sheet_index + 1}", table.columns)
        for column_index, value in enumerate(values):
            if value is None:
                sheet.write_string(row_index + 1, column_index, MISSING_VALUE, missing_format)
            elif isinstance(value, date):
                sheet.write_datetime(row_index + 1, column_index, value, date_formats[type(value)])
            elif not isinstance(value, str):
                sheet.write_number(row_index + 1, column_index, value)
            elif value:
                sheet.write_string(row_index + 1, column_index, value)


def _add_sheet(workbook: "Workbook", name: str, columns: Sequence[str]) -> Any:
    sheet = workbook.add_worksheet(name)
    header_format = workbook.add_format({"bold": True, "bottom": 1, "bg_color": "#e1f0e9"})
    for index, column in enumerate(columns):
        min_width = 20 if column.endswith("time") else 12
        sheet.set_column(
            index, index, _TEXT_COLUMN_WIDTHS.get(column, max(len(column) + 4, min_width))
        )
        sheet.write_string(0, index, column, header_format)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, 0, len(columns) - 1)
    return sheet
