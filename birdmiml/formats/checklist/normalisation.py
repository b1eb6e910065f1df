"""Converting a sheet to the canonical checklist shape: one audio reference per row, no totals."""

import re
from dataclasses import replace

from birdmiml.domain.recordings import AUDIO_SUFFIXES
from birdmiml.formats.checklist.columns import KEY_ROLES, NAME_ROLES
from birdmiml.formats.checklist.header_rows import combine_header_rows
from birdmiml.formats.tables.reader import TOTAL_LABEL
from birdmiml.formats.tables.table import Row, Table
from birdmiml.text import normalise_key

_SPECIES_CODE = re.compile(r"(?!ID)[A-Z][A-Z.]?")


def normalise_checklist(table: Table) -> Table | None:
    """Transpose `table` if its columns are files, drop total rows and select the file column.

    Returns:
        The converted table, or None if no column has one of KEY_ROLES.
    """
    if "file" not in table.columns and _is_audio_filename(table.header[1]):
        table = _transpose_table(table)
    table = combine_header_rows(table)
    columns = dict(table.columns)
    if "seen species" in columns and columns.keys().isdisjoint(NAME_ROLES):
        columns["species"] = columns.pop("seen species")  # Seen then means observed in any way.
    # Among two-letter species codes, TO is a Tawny Owl and not an end time, and N. is not a count.
    code_columns = {
        column
        for column, cell in enumerate(table.header.cells)
        if _SPECIES_CODE.fullmatch(cell) and normalise_key(cell) not in table.role_overrides
    }
    if len(code_columns) > 2:
        columns = {
            role: remaining
            for role, indices in columns.items()
            if (remaining := sorted({*indices} - code_columns))
        }
    rows = drop_total_rows(table).rows
    if "file" not in columns and rows and not any(map(_is_audio_filename, table.header.cells)):
        file_columns = [
            column for column, cell in enumerate(rows[0].cells) if _is_audio_filename(cell)
        ]
        columns |= {"file": file_columns[:1]} if file_columns else {}
    if len(columns.get("file", ())) > 1:  # Prefer a path to a name, and a name to a number.
        first_row = rows[0] if rows else table.header

        def get_specificity(column: int) -> tuple[bool, int]:
            return _is_audio_filename(first_row[column]), len(first_row[column])

        columns["file"] = [max(columns["file"], key=get_specificity)]
    if columns.keys().isdisjoint(KEY_ROLES):
        return None
    return replace(table, columns=columns, rows=rows)


def _is_audio_filename(cell: str) -> bool:
    return cell.lower().endswith(AUDIO_SUFFIXES)


def drop_total_rows(table: Table) -> Table:
    """Return `table` without its labelled totals, and without a last row of bare sums."""
    labels = [next(filter(None, row.cells)) for row in table.rows]
    totals = {label for label in set(labels) if TOTAL_LABEL.fullmatch(normalise_key(label))}
    rows = [row for row, label in zip(table.rows, labels, strict=True) if label not in totals]
    if (
        rows
        and not rows[-1][0]
        and not any(table.get_cell(rows[-1], role) for role in KEY_ROLES)
        and all(map(str.isdigit, filter(None, rows[-1].cells)))
    ):
        rows.pop()
    return replace(table, rows=rows)


def _transpose_table(table: Table) -> Table:
    """Transpose a species-by-file table. The new row numbers are the original column numbers."""
    species_rows = [row for row in table.rows if not TOTAL_LABEL.fullmatch(normalise_key(row[0]))]
    file_rows = [
        Row(column + 1, [file, *(row[column] for row in species_rows)])
        for column, file in enumerate(table.header.cells)
        if column and file
    ]
    header = Row(1, ["file", *(row[0] for row in species_rows)])
    return Table(f"{table.name} (columns read as rows)", header, {"file": [0]}, file_rows)
