"""The checklist that the user makes by listening: an ordinary table, edited one list at a time."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, field_validator, model_validator

from birdmiml.errors import UserError
from birdmiml.formats.checklist.columns import ROLES
from birdmiml.formats.checklist.normalisation import drop_total_rows
from birdmiml.formats.checklist.qualifiers import Answer, parse_answer
from birdmiml.formats.tables.numbers import is_bare_number, parse_number
from birdmiml.formats.tables.reader import read_tables
from birdmiml.formats.tables.writer import write_csv
from birdmiml.text import normalise_key
from birdmiml.web.schemas import NonNegativeFinite, SpeciesName

HEADER = ("file", "start (s)", "end (s)", "species", "complete")
NO_SPECIES = "none"
_OWN_ROLES = ("file", "start", "end", "species", "complete")
_REMEDY = "correct the file, or rename it and load it as a checklist"


class ListenedSpan(BaseModel):
    """The species heard in a span of `file`, or in all of it if the bounds are None."""

    file: str
    start_s: NonNegativeFinite | None = None
    end_s: NonNegativeFinite | None = None
    species: list[SpeciesName] = []
    complete: bool = True

    @field_validator("species")
    @classmethod
    def reject_separator(cls, names: list[str]) -> list[str]:
        if invalid_names := [name for name in names if ";" in name or is_bare_number(name)]:
            raise ValueError(f"{invalid_names[0]!r} must be one name, not a number or a list")
        return list(dict.fromkeys(names))

    @model_validator(mode="after")
    def check_bounds(self) -> Self:
        bounds = self.start_s, self.end_s
        if bounds != (None, None) and (None in bounds or (self.start_s or 0) >= (self.end_s or 0)):
            raise ValueError(f"start_s={self.start_s} must be less than end_s={self.end_s}")
        return self


def load_listened_spans(path: Path) -> list[ListenedSpan]:
    return [span for span, _ in _read_rows(path)]


def save_listened_span(path: Path, span: ListenedSpan, *, delete: bool = False) -> None:
    """Replace or `delete` the list of `span`. A checklist with no lists is deleted."""
    rows = {_get_key(item): (item, added_cells) for item, added_cells in _read_rows(path)}
    _, added_cells = rows.pop(_get_key(span), (span, {}))
    if not delete:
        rows[_get_key(span)] = span, added_cells
    if not rows:
        path.unlink(missing_ok=True)
        return
    added_headings = list(dict.fromkeys(heading for _, cells in rows.values() for heading in cells))
    cell_rows = [
        (
            *(item.file, item.start_s, item.end_s, _format_names(item.species), int(item.complete)),
            *map(cells.get, added_headings),
        )
        for _, (item, cells) in sorted(rows.items())
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    # Excel needs the byte-order mark to decode non-ASCII names.
    write_csv(path, (*HEADER, *added_headings), cell_rows, encoding="utf-8-sig")


def _get_key(span: ListenedSpan) -> tuple[str, float]:
    return span.file, span.start_s or 0


def _read_rows(path: Path) -> list[tuple[ListenedSpan, dict[str, str]]]:
    """Return each row's span, and its cells by heading in the columns that the user added."""
    if not path.exists():
        return []
    table = read_tables(path, ROLES)[0]
    if not {"file", "species"} <= table.columns.keys():
        raise UserError(f"{table.name} needs the columns 'file' and 'species'; {_REMEDY}")
    own_columns = set(map(table.get_column, _OWN_ROLES))
    added_columns = {
        heading: column
        for column, heading in enumerate(table.header.cells)
        if heading and column not in own_columns
    }
    rows = []
    for row in drop_total_rows(table).rows:
        try:
            span = _parse_span(*(table.get_cell(row, role) for role in _OWN_ROLES))
        except ValueError as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
            raise table.make_error(
                row, f"{cause.removeprefix('Value error, ')}; {_REMEDY}"
            ) from error
        rows.append((span, {heading: row[column] for heading, column in added_columns.items()}))
    return rows


def _parse_span(file: str, start: str, end: str, names: str, complete: str) -> ListenedSpan:
    if (answer := parse_answer(complete)) not in (Answer.YES, Answer.NO, Answer.BLANK):
        raise ValueError(f"complete={complete!r} must be 1 or 0")
    return ListenedSpan(
        file=file,
        start_s=parse_number(start) if start else None,
        end_s=parse_number(end) if end else None,
        species=[name for name in names.split(";") if normalise_key(name) not in ("", NO_SPECIES)],
        complete=answer != Answer.NO,
    )


def _format_names(names: list[str]) -> str:
    cell = ";".join(names) or NO_SPECIES
    # Without any semicolon in the table, a comma would separate species.
    return f"{cell};" if "," in cell else cell
