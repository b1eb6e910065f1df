"""The values of `--species`: names, files with one name on each line, or tables."""

import os
from collections.abc import Iterable
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.formats.tables.reader import read_tables
from birdmiml.formats.tables.text_files import read_text
from birdmiml.formats.tables.workbooks import WORKBOOK_SUFFIXES, is_workbook
from birdmiml.text import normalise_text

_FILE_SUFFIXES = (".txt", ".csv", ".tsv", *WORKBOOK_SUFFIXES)
# In decreasing precedence.
_ROLES = {
    "species": r"species( name)?",
    "scientific": r"(scientific|latin) name",
    "common": r"((common|english) )?name",
}


def read_species_names(
    values: Iterable[str | os.PathLike[str]], encoding: str | None = None
) -> list[str]:
    """Return the distinct names in `values`, in order.

    A line in BirdNET's format, `Scientific name_Common name`, is returned whole. Blank lines and
    comments that start with `#` are skipped. A table with a header gives its column of names.

    Raises:
        UserError: A file is missing, unreadable or empty.
    """
    names = []
    for value in values:
        text = os.fspath(value)
        if not is_species_file(value):
            names.append(normalise_text(text))
            continue
        lines = _read_names(Path(text), encoding)
        if not lines:
            raise UserError(f"--species {text}: the file has no names. Write one name on each line")
        names += lines
    return list(dict.fromkeys(filter(None, names)))


def is_species_file(value: str | os.PathLike[str]) -> bool:
    """Return whether `value` is a path, an existing file or a name with a text file's suffix."""
    if not isinstance(value, str) or value.lower().endswith(_FILE_SUFFIXES):
        return True
    # Unlike Path.is_file, this returns False for a name that is not a valid path.
    return os.path.isfile(value)  # noqa: PTH113


def _read_names(path: Path, encoding: str | None) -> list[str]:
    table = read_tables(path, _ROLES, encoding)[0]
    role = next((role for role in _ROLES if role in table.columns), None)
    if role and sum(map(bool, table.header.cells)) > 1:
        cells = table.get_role_cells(role)
    elif role:  # A comma in a table with one column is part of a name.
        cells = [", ".join(row.cells) for row in table.rows]
    elif is_workbook(path):
        cells = [table.header[0], *table.get_cells(0)]
    else:
        cells = read_text(path, encoding).splitlines()
    names = (normalise_text(cell).strip('",; ') for cell in cells)
    return [name for name in names if name and name[0] != "#"]
