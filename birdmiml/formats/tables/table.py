"""A table of strings whose columns have roles."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from birdmiml.errors import UserError
from birdmiml.text import normalise_key

# Maps a column role to a regular expression for its normalised heading. The first match applies.
RolePatterns = Mapping[str, str]


@dataclass(slots=True)
class Row:
    """The cells of a row, and its one-based number as a spreadsheet displays it."""

    number: int
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """A header and the non-blank rows below it.

    Attributes:
        columns: The column indices of each role.
        preceding_row: The non-blank row above the header, if any.
        role_overrides: The role that the user gave to each normalised heading.
    """

    name: str
    header: Row
    columns: dict[str, list[int]]
    rows: list[Row]
    preceding_row: Row | None = None
    role_overrides: Mapping[str, str] = field(default_factory=dict)

    def get_column(self, role: str) -> int | None:
        """Return the index of the first column with `role`, or None."""
        return self.columns[role][0] if role in self.columns else None

    def get_cell(self, row: Row, role: str) -> str:
        """Return the cell of `row` in the first column with `role`, or an empty string."""
        columns = self.columns.get(role)
        return row[columns[0]] if columns else ""

    def get_cells(self, column: int | None) -> list[str]:
        """Return the cell of each row in `column`; empty strings if `column` is None."""
        if column is None:
            return [""] * len(self.rows)
        return [row.cells[column] if column < len(row.cells) else "" for row in self.rows]

    def get_role_cells(self, role: str) -> list[str]:
        """Return the cell of each row in the first column with `role`."""
        return self.get_cells(self.get_column(role))

    def get_headings(self) -> set[str]:
        """Return the normalised headings."""
        return set(map(normalise_heading, self.header.cells))

    def list_unassigned_columns(self) -> list[int]:
        """Return the columns that have a heading and no role."""
        assigned = {column for columns in self.columns.values() for column in columns}
        return [
            column
            for column, cell in enumerate(self.header.cells)
            if cell and column not in assigned
        ]

    def reassign_roles(self, roles: RolePatterns) -> Self:
        """Return this table with its headings matched to `roles`."""
        return replace(self, columns=assign_roles(self.header.cells, roles, self.role_overrides))

    def set_role(self, column: int, role: str) -> Self:
        """Return this table with `role` for `column`, unless the user gave it a role."""
        if normalise_key(self.header[column]) in self.role_overrides:
            return self
        columns = {
            other_role: remaining
            for other_role, indices in self.columns.items()
            if (remaining := [index for index in indices if index != column])
        }
        return replace(self, columns=columns | {role: [*columns.get(role, ()), column]})

    def replace_columns(self, columns: Iterable[tuple[str, str, Sequence[str]]]) -> Self:
        """Return a table with the same rows and only `columns`: a role, heading and cells each."""
        roles, headings, cells = zip(*columns, strict=True)
        rows = [
            Row(row.number, list(row_cells))
            for row, row_cells in zip(self.rows, zip(*cells, strict=True), strict=True)
        ]
        indices = {role: [index] for index, role in enumerate(roles)}
        return replace(
            self, header=Row(self.header.number, list(headings)), columns=indices, rows=rows
        )

    def copy_columns(self, *roles: str) -> list[tuple[str, str, Sequence[str]]]:
        """Return the columns that exist of `roles`, as input for `replace_columns`."""
        return [
            (role, self.get_cell(self.header, role), self.get_role_cells(role))
            for role in roles
            if role in self.columns
        ]

    def make_error(self, row: Row, cause: object) -> UserError:
        """Return an error that prefixes `cause` with the table name and the row number."""
        return UserError(f"{self.name} row {row.number}: {cause}")

    def make_cell_error(self, column: int, cell: str, cause: object) -> UserError:
        """Return an error that names the first row with `cell` in `column`, and the heading."""
        row = next(row for row in self.rows if row[column] == cell)
        return self.make_error(row, f"{cell!r} under {self.header[column]!r} {cause}")


@lru_cache(maxsize=4096)
def normalise_heading(cell: str) -> str:
    """Convert a heading to lower-case words, so that `Begin Time (s)` equals `begin_time_s`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return " ".join(re.findall(r"[^\W_]+", normalise_key(words)))


def assign_roles(
    cells: Sequence[str], roles: RolePatterns, overrides: Mapping[str, str]
) -> dict[str, list[int]]:
    """Map each role to the indices of the headings in `cells` that have it."""
    patterns = tuple(roles.items())
    columns: dict[str, list[int]] = {}
    for column, cell in enumerate(cells):
        if role := (overrides and overrides.get(normalise_key(cell))) or _match_role(
            cell, patterns
        ):
            columns.setdefault(role, []).append(column)
    return columns


@lru_cache(maxsize=16_384)
def _match_role(cell: str, patterns: tuple[tuple[str, str], ...]) -> str:
    heading = normalise_heading(cell)
    return next((role for role, pattern in patterns if re.fullmatch(pattern, heading)), "")
