"""Atomic CSV writing with protection against spreadsheet formula injection."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from birdmiml.files import write_atomically

_FORMULA_PREFIX = re.compile(r"'*\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if _FORMULA_PREFIX.match(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA_PREFIX.match(text) else text


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    delimiter: str = ",",
    encoding: str = "utf-8",
) -> None:
    """Stream `header` and `rows` to `path` atomically.

    Every `str` value is escaped as text, so pass numbers as numbers. None gives an empty cell.
    """
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding=encoding, newline="") as stream,
    ):
        writer = csv.writer(stream, delimiter=delimiter)
        writer.writerow(map(escape_formula, header))
        writer.writerows(
            [escape_formula(value) if isinstance(value, str) else value for value in row]
            for row in rows
        )


def format_cell(text: str) -> str:
    """Escape and quote `text` for use in a line passed to `write_csv_lines`."""
    text = escape_formula(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_csv_lines(path: Path, header: Sequence[str], lines: Iterable[str]) -> None:
    """Stream preformatted, CRLF-terminated `lines` to `path` atomically. Faster on large tables."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as stream,
    ):
        stream.write(",".join(map(format_cell, header)) + "\r\n")
        stream.writelines(lines)
