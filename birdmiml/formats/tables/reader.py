"""Reading tables (CSV, TSV, workbooks, zipped CSV) as normalised strings."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.tables.sheet_scan import format_cell_name
from birdmiml.formats.tables.table import RolePatterns, Row, Table, assign_roles
from birdmiml.formats.tables.text_files import read_text
from birdmiml.formats.tables.workbooks import (
    UNCALCULATED,
    WORKBOOK_SUFFIXES,
    is_workbook,
    read_workbook,
)
from birdmiml.formats.tables.writer import unescape_formula
from birdmiml.text import format_truncated_list, normalise_key, normalise_text

MAX_ROWS = 2_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".zip", *WORKBOOK_SUFFIXES)
TOTAL_LABEL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt|mean|average)( ?[:(=].*| (of|per|for) .*"
    r"| (species|birds|count|detections|individuals|files|recordings|\d+):?)?|.* total"
)
_HEADER_SEARCH_ROWS = 50
_DELIMITERS = "\t;,|"
_FILE_NAME = re.compile(r".+\.(wav|flac|mp3|ogg|aiff?|m4a)", re.IGNORECASE)
_MIN_KEY_SIMILARITY = 50


class _NormalisedCells(dict[str, str]):
    """Normalises each distinct cell once, so that equal cells also share one string."""

    def __missing__(self, cell: str) -> str:
        if "\n" in cell:
            text = "\n".join(map(normalise_text, cell.strip().split("\n")))
        else:
            text = normalise_text(cell)
        self[cell] = text = unescape_formula(text)
        return text


def find_tables(directory: Path, stem: str) -> list[Path]:
    """Return the sorted tables named `stem` in `directory`, in any letter case and format."""
    return sorted(
        path
        for path in (directory.iterdir() if directory.is_dir() else ())
        if path.name.lower().startswith(f"{stem}.") and path.suffix.lower() in TABLE_SUFFIXES
    )


def read_tables(
    path: Path,
    roles: RolePatterns,
    encoding: str | None = None,
    role_overrides: Mapping[str, str] | None = None,
) -> list[Table]:
    """Read one table from each non-empty visible sheet, or one from a text file.

    The header is the leading row that matches the most roles. Title rows above it, blank rows
    and repetitions of the header are skipped.

    Args:
        path: A file with one of TABLE_SUFFIXES. Any other suffix is read as delimited text.
        roles: Heading pattern of each column role.
        encoding: Encoding of a text file, or None to detect it.
        role_overrides: The role of each heading that `roles` must not decide.

    Raises:
        UserError: If the file is unreadable, malformed, empty or over a size limit.
    """
    overrides = {normalise_key(heading): role for heading, role in (role_overrides or {}).items()}
    sheets: Mapping[str, Iterable[list[str]]]
    if is_workbook(path):
        sheets = read_workbook(path)
    else:
        sheets = {path.name: _parse_delimited_text(path.name, read_text(path, encoding), roles)}
    tables = []
    for name, raw_rows in sheets.items():
        normalised_cells = _NormalisedCells()
        cell_rows = (list(map(normalised_cells.__getitem__, cells)) for cells in raw_rows)
        rows = [Row(number, cells) for number, cells in enumerate(cell_rows, 1) if any(cells)]
        if rows:
            leading_rows = [row.cells for row in rows[:_HEADER_SEARCH_ROWS]]
            index = _find_header_index(leading_rows, roles, overrides)
            header = Row(rows[index].number, [normalise_text(cell) for cell in rows[index].cells])
            body = [row for row in rows[index + 1 :] if row.cells != rows[index].cells]
            columns = assign_roles(header.cells, roles, overrides)
            preceding_row = rows[index - 1] if index else None
            tables.append(Table(name, header, columns, body, preceding_row, overrides))
            if UNCALCULATED in normalised_cells and columns:
                _check_formulas(tables[-1])
    if not tables:
        raise UserError(f"{path} is empty")
    return tables


def _check_formulas(table: Table) -> None:
    """Raise UserError for formulas with no stored result, except in totals and ignored columns."""
    cell_names = [
        format_cell_name(row.number - 1, column)
        for row in (table.header, *table.rows)
        if not TOTAL_LABEL.fullmatch(normalise_key(row[0]))
        for column, cell in enumerate(row.cells)
        if cell == UNCALCULATED and column not in table.columns.get("other", ())
    ]
    if cell_names:
        raise UserError(
            f"{table.name}: the formulas in {format_truncated_list(cell_names)} have no stored "
            "result; open the workbook in a spreadsheet program, recalculate it and save it"
        )


def _find_header_index(
    rows: Sequence[Sequence[str]], roles: RolePatterns, overrides: Mapping[str, str]
) -> int:
    # Values such as `heard` are also headings, but a header does not start with a file name.
    role_counts = [
        0 if _FILE_NAME.fullmatch(cells[0]) else len(assign_roles(cells, roles, overrides))
        for cells in rows
    ]
    if not (max_count := max(role_counts)):
        return 0
    candidates = [index for index, role_count in enumerate(role_counts) if role_count == max_count]
    return max(candidates, key=lambda index: sum(map(bool, rows[index])))


def _detect_delimiter(text: str, roles: RolePatterns) -> str:
    # Use the header only: data cells may contain lists separated by semicolons or commas.
    leading_lines = islice(io.StringIO(text[:1_000_000]), _HEADER_SEARCH_ROWS)
    lines = [line[:20_000] for line in leading_lines] or [""]
    rows = [re.split(f"[{_DELIMITERS}]", line) for line in lines]
    header = lines[_find_header_index(rows, roles, {})]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(re.sub(r'"[^"]*"', "x", header), _DELIMITERS).delimiter
    except csv.Error:
        return ","  # The table has one column.


def _parse_delimited_text(name: str, text: str, roles: RolePatterns) -> Iterator[list[str]]:
    if (row_count := text.count("\n")) > MAX_ROWS:
        raise UserError(f"{name} has {row_count:,} rows, over the limit of {MAX_ROWS:,}; split it")
    # An unclosed quote makes the sentinel part of the last cell instead of a row of its own.
    sentinel = "\0"
    lines = chain(io.StringIO(text), [sentinel])
    delimiter = _detect_delimiter(text, roles)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = line_count = 0
    try:
        for number, cells in enumerate(reader, 1):
            if cells == [sentinel]:
                return
            if cells and cells[-1].endswith(sentinel):
                raise UserError(f'{name} row {number}: a quote (") is never closed; remove it')
            if reader.line_num > line_count + 1 and _contains_other_rows(cells, delimiter):
                raise UserError(
                    f'{name} row {number}: a quote (") joins it to the rows below; remove it'
                )
            line_count = reader.line_num
            yield cells
    except csv.Error as error:
        raise UserError(
            f'{name} row {number + 1}: {error}; check for an unmatched quote (")'
        ) from error


def _contains_other_rows(cells: Sequence[str], delimiter: str) -> bool:
    """Return whether a line inside a quoted cell has the shape of a row and not of prose."""
    from rapidfuzz.fuzz import ratio

    first_line, *lines = (line.split(delimiter) for line in delimiter.join(cells).split("\n"))
    column, cell = next((index, cell) for index, cell in enumerate(cells) if "\n" in cell)
    if delimiter not in cell:
        return False
    return any(
        len(line) > max(column, 1)
        and (
            delimiter == "\t"
            or (line[0].strip() and ratio(line[0], first_line[0]) >= _MIN_KEY_SIMILARITY)
            or len(line) == len(first_line) == len(cells) > 2
        )
        for line in lines
    )
