"""Reading the visible sheets of a workbook as rows of strings."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import ParseError

from birdmiml.errors import UserError
from birdmiml.formats.tables.sheet_scan import CellRange, SheetScan, format_cell_name, scan_sheets
from birdmiml.formats.tables.text_files import check_size, read_bytes

MAX_CELLS = 30_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The text of a formula cell that has no stored result.
UNCALCULATED = "#UNCALCULATED!"
_MAX_CELLS_WITH_OUTLIER = 200_000
_MAX_EXTENT_RATIO = 10


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """Map the display name of each visible sheet to its rows, with merged cells filled.

    Raises:
        UserError: If the file is not a workbook, or a sheet is too large.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    stream = io.BytesIO(read_bytes(path))
    supports_merged_cells = path.suffix.lower() != ".ods"
    sheets, scans = {}, {}
    try:
        if zipfile.is_zipfile(stream):
            archive = zipfile.ZipFile(stream)
            check_size(path, sum(member.file_size for member in archive.infolist()))
            scans = scan_sheets(archive)
        for name, scan in scans.items():
            _check_outlier(f"{path} [{name}]", scan)
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        names = [
            metadata.name
            for metadata in workbook.sheets_metadata
            if metadata.visible == SheetVisibleEnum.Visible
        ]
        for name in names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=supports_merged_cells)
            _check_extent(f"{path} [{name}]", *(index + 1 for index in sheet.end or (0, 0)))
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [list(map(_format_value, row)) for row in values]
            scan = scans.get(name, SheetScan())
            for row_index, column in scan.uncalculated_cells:
                rows += [[] for _ in range(len(rows), row_index + 1)]
                rows[row_index] += [""] * (column + 1 - len(rows[row_index]))
                rows[row_index][column] = UNCALCULATED
            _fill_merged_cells(
                rows, sheet.merged_cell_ranges if supports_merged_cells else scan.merged_ranges
            )
            sheets[f"{path.name} [{name}]" if len(names) > 1 else path.name] = rows
    except (CalamineError, zipfile.BadZipFile, ParseError, KeyError, ValueError) as error:
        raise UserError(
            f"{path} is not a readable workbook ({error}); copy the table into a new workbook"
        ) from error
    return sheets


def _check_outlier(sheet_name: str, scan: SheetScan) -> None:
    """Reject a sheet before the library allocates every cell up to its farthest value."""
    used_count = scan.used_row_count * scan.used_column_count
    if scan.n_rows * scan.n_columns > max(_MAX_CELLS_WITH_OUTLIER, _MAX_EXTENT_RATIO * used_count):
        is_row_outlier = scan.n_rows / scan.used_row_count > scan.n_columns / scan.used_column_count
        cell_name = format_cell_name(*(scan.bottom_cell if is_row_outlier else scan.right_cell))
        raise UserError(f"{sheet_name}: cell {cell_name} is far outside the table; delete it")
    _check_extent(sheet_name, scan.n_rows, scan.n_columns)


def _check_extent(sheet_name: str, n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise UserError(
            f"{sheet_name} extends to row {n_rows:,} and column {n_columns:,}, over the "
            f"limit of {MAX_CELLS:,} cells; delete values outside the table, or split it"
        )


def _fill_merged_cells(rows: list[list[str]], merged_ranges: Iterable[CellRange]) -> None:
    """Copy each merged value to its whole range, except a title or footnote alone in its row."""
    width = max(map(len, rows), default=0)
    # Single columns come first, because they decide whether a value is alone in its row.
    for (top, left), (bottom, right) in sorted(
        merged_ranges, key=lambda item: item[1][1] - item[0][1]
    ):
        if top >= len(rows) or left >= len(rows[top]):
            continue
        is_alone = left == 0 and not any(rows[top][1:])
        stop = left + 1 if is_alone else min(right + 1, width)
        for row in rows[top : bottom + 1]:
            row += [""] * (stop - len(row))
            row[left:stop] = [rows[top][left]] * (stop - left)


def _format_value(value: object) -> str:
    if isinstance(value, str):
        return value
    value = getattr(value, "value", value)  # Keep errors such as #REF! distinct from blank cells.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
