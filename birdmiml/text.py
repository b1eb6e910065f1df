"""Normalisation of input text, and formatting of counts, durations and tables."""

import io
import sys
import time
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from birdmiml.files import get_cache_directory, write_atomically
from birdmiml.hashing import compute_fingerprint

_FULL_LIST_LIFETIME_S = 30 * 86_400
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad"))
_ASCII_PUNCTUATION = str.maketrans("\u2018\u2019\u02bc`\u2010\u2011\u2013\u2014\u2212", "''''-----")


def normalise_text(text: str) -> str:
    """Collapse whitespace, remove invisible characters and compose accents (NFC)."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))
    return " ".join(text.split())


@lru_cache(maxsize=4096)
def normalise_key(text: str) -> str:
    """Return a comparison key for `text` that ignores case, spacing and typography."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return normalise_text(text).translate(_ASCII_PUNCTUATION).casefold()


def format_count(count: int, noun: str) -> str:
    """Format `count` with the singular or plural of `noun`, as in `1,200 files`."""
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def format_truncated_list(items: Iterable[object], limit: int = 5, *, full_list: str = "") -> str:
    """Join the first `limit` of `items` with commas, and say how many more there are and where.

    Args:
        full_list: an existing output that has all the items, such as `species.csv`. By default
            they are written to a file in the cache directory, or all joined if that fails.
    """
    item_texts = [str(item) for item in items]
    if len(item_texts) > limit:
        with suppress(OSError):
            location = full_list or _write_full_list(item_texts)
            omitted_count = len(item_texts) - limit
            return f"{', '.join(item_texts[:limit])} and {omitted_count:,} more (see {location})"
    return ", ".join(item_texts)


def _write_full_list(item_texts: Sequence[str]) -> Path:
    """Write one item on each line of a file named by its content, and delete expired files."""
    directory = get_cache_directory() / "lists"
    directory.mkdir(parents=True, exist_ok=True)
    _delete_expired_lists(directory)
    path = directory / f"{compute_fingerprint(item_texts)[:12]}.txt"
    with write_atomically(path) as temporary_path:
        lines = "".join(f"{text}\n" for text in item_texts)
        temporary_path.write_text(lines, encoding="utf-8", errors="backslashreplace")
    return path


@cache
def _delete_expired_lists(directory: Path) -> None:
    """Scan `directory` once in each process."""
    for path in directory.glob("*.txt"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _FULL_LIST_LIFETIME_S:
                path.unlink()


def format_duration(duration_s: float) -> str:
    """Format `duration_s` in seconds, minutes or hours, to one decimal."""
    if duration_s >= 3600:
        return f"{duration_s / 3600:,.1f} hours"
    return f"{duration_s / 60:.1f} min" if duration_s >= 60 else f"{duration_s:.1f} s"


def format_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right_aligned: Collection[int] = ()
) -> str:
    """Format a plain-text table whose columns are aligned by terminal cell width.

    Args:
        headers: the title of each column.
        rows: the cells of each row. They are converted with `str`, and never parsed as markup.
        right_aligned: the indices of the right-aligned columns.

    Returns:
        The header line and one unwrapped line for each row, without trailing whitespace.
    """
    # Imported on first use: worker processes import this module and print no tables.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column_index, header in enumerate(headers):
        is_right_aligned = column_index in right_aligned
        table.add_column(Text(header), justify="right" if is_right_aligned else "left")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    buffer = io.StringIO()
    console = Console(
        file=buffer, width=sys.maxsize, height=1, color_system=None, force_jupyter=False
    )
    console.print(table)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
