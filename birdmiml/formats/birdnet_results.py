"""Reading BirdNET's detections (CSV, Raven, R and Kaleidoscope tables) as uncertain evidence."""

import re
from dataclasses import replace
from pathlib import Path

from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.errors import UserError
from birdmiml.formats.checklist import columns
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.checklist.qualifiers import Answer, parse_answer
from birdmiml.formats.labels import format_checksum
from birdmiml.formats.tables.numbers import parse_number_column
from birdmiml.formats.tables.table import Table
from birdmiml.text import format_count, normalise_key

NAME = "BirdNET"
ROLES = {
    "file": r"file( ?(name|path))?|begin (path|file)|in file",
    "folder": r"folder",
    "start": r"start( s| time)?|begin time( s)?|offset",
    "end": r"end( time)?( s)?",
    "duration": r"duration",
    "file offset": r"file offset( s)?",
    "common": r"common name",
    "scientific": r"scientific name",
    "species": r"species( code| name)?|label",
    "checksum": r"checksum",
    **{role: columns.ROLES[role] for role in ("confidence", "verified", "checked", "corrected")},
}
DIALECT = ChecklistDialect(
    split_on_commas=False, complete_by_default=False, is_classifier_output=True
)

_RESULT_SUFFIX = re.compile(r"(\.birdnet\..*|(\.table\.\d+)?(\.selections?)?\.\w+)$", re.IGNORECASE)
_HEADER = re.compile(r"(start|begin|offset).*(common|scientific).?name.*confidence", re.IGNORECASE)


def matches_format(table: Table) -> bool:
    roles = table.reassign_roles(ROLES).columns.keys()
    is_raven_table = "begin time s" in table.get_headings()
    has_names = is_raven_table or {"common", "scientific"} <= roles
    return has_names and {"confidence", "start"} <= roles and bool(roles & {"end", "duration"})


def matches_result_file(path: Path, head: str) -> bool:
    """Return whether a text file that starts with `head` is a table of detections."""
    header = head.partition("\n")[0].lower()
    return bool(_HEADER.search(header)) or ("begin time" in header and "confidence" in header)


def has_result_name(path: Path) -> bool:
    """Return whether BirdNET-Analyzer gives a table the name of `path`."""
    return bool(re.search(r"\.birdnet\.|^birdnet_", path.name.lower()))


def convert_table(table: Table, context: TableContext) -> Table:
    """Convert each detection of a bird to a span of its file."""
    if table.columns.keys().isdisjoint(columns.NAME_ROLES):
        raise UserError(f"{table.name} has no labels; name their column 'Common Name'")
    starts_s = parse_number_column(table, "start")
    if "end" in table.columns:
        ends_s = parse_number_column(table, "end")
        durations_s = [end_s - start_s for start_s, end_s in zip(starts_s, ends_s, strict=True)]
    else:
        durations_s = parse_number_column(table, "duration")
    if "file offset" in table.columns:  # Begin and end then count from the first file's start.
        starts_s = parse_number_column(table, "file offset")
    ends_s = [round(sum(pair), 6) for pair in zip(starts_s, durations_s, strict=True)]
    names = _select_names(table, context)
    is_own = _find_own_predictions(table, starts_s, ends_s)
    if any(is_own):
        context.log_warning(f"skipped {format_count(sum(is_own), 'unedited exported prediction')}")
    converted = table.replace_columns(
        [
            ("file", "file", _list_files(table, context.path)),
            ("start", "start (s)", _format_numbers(starts_s)),
            ("end", "end (s)", _format_numbers(ends_s)),
            ("species", "species", names),
            *table.copy_columns("confidence", "verified", "checked", "corrected"),
        ]
    )
    birds = {name for name in set(names) if classify_name(name) is NameKind.SPECIES}
    rows = [
        row
        for row, name, is_skipped in zip(converted.rows, names, is_own, strict=True)
        if not is_skipped and (name in birds or converted.get_cell(row, "corrected"))
    ]
    return replace(converted, rows=rows)


def _format_numbers(values: list[float]) -> list[str]:
    texts = {value: f"{value:.6f}" for value in set(values)}
    return [texts[value] for value in values]


def _select_names(table: Table, context: TableContext) -> list[str]:
    """Return each row's name that is already a species, or else its common name."""
    taxa = list(zip(*map(table.get_role_cells, ("common", "scientific", "species")), strict=True))
    names = {}
    for taxon in set(taxa):
        known_names = (name for name in taxon if normalise_key(name) in context.known_name_keys)
        names[taxon] = next(known_names, "") or next(filter(None, taxon), "")
    return [names[taxon] for taxon in taxa]


def _list_files(table: Table, path: Path) -> list[str]:
    """Return each row's file. A table with no file column is named after its recording."""
    if "file" not in table.columns:
        return [str(path.absolute().with_name(_RESULT_SUFFIX.sub("", path.name) or "_"))] * len(
            table.rows
        )
    files = table.get_cells(
        max(
            table.columns["file"],
            key=lambda column: len(table.rows[0][column]) if table.rows else 0,
        )
    )
    if "folder" not in table.columns:
        return files
    directories = table.get_role_cells("folder")
    return [f"/{directory}/{file}" for directory, file in zip(directories, files, strict=True)]


def _find_own_predictions(table: Table, starts_s: list[float], ends_s: list[float]) -> list[bool]:
    """Return whether each row is birdmiml's own export, neither changed nor verified."""
    if "checksum" not in table.columns:
        return [False] * len(table.rows)
    return [
        parse_answer(table.get_cell(row, "verified")) is not Answer.YES
        and table.get_cell(row, "checksum").lower()
        == format_checksum(table.get_cell(row, "common"), start_s, end_s)
        for row, start_s, end_s in zip(table.rows, starts_s, ends_s, strict=True)
    ]
