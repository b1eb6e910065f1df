"""Reading WildTrax's recorder (ARU) and point-count reports."""

import re

from birdmiml.domain.presence import PresenceState
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.errors import UserError
from birdmiml.formats.checklist.entries import ChecklistDialect, TableContext
from birdmiml.formats.checklist.presence_cells import parse_presence
from birdmiml.formats.tables.numbers import is_bare_number
from birdmiml.formats.tables.table import Table
from birdmiml.text import normalise_key

NAME = "WildTrax"
# `recording_id` is a database key, so rows are matched by location and time.
ROLES = {
    "site": r"location",
    "date": r"recording date( time)?|survey date( time)?",
    "time": r"recording time|survey time",
    "duration": r"task duration|survey duration method",
    "species": r"species code",
    "common": r"species common name",
    "scientific": r"species scientific name",
    "checked": r"task is complete|aru task status",
    "heard": r"detection heard",
    "seen": r"detection seen",
    "confidence": r"confidence",
}
DIALECT = ChecklistDialect(split_on_commas=False)

_SIGNATURES = {"recording date time", "survey duration method", "task duration"}
# Light, moderate or heavy background noise, traffic, rain, wind and aircraft.
_ABIOTIC_CODE = re.compile(r"(li|mo|he)(ba|tr|no|ra|wi|ai|tn|dt|tf)")
_ABIOTIC_NAME = re.compile(
    r"(light|moderate|heavy) (background|traffic|noise|rain|wind|air|train).*"
)
_UNIDENTIFIED_CODE = re.compile(r"un[a-z]{2}|uknw")


def matches_format(table: Table) -> bool:
    headings = table.get_headings()
    return "location" in headings and not _SIGNATURES.isdisjoint(headings)


def convert_table(table: Table, context: TableContext) -> Table:
    """Convert species codes, durations and detection types to their checklist forms."""
    if (
        not {"date", "species"} <= table.columns.keys()
        and not {"date", "common"} <= table.columns.keys()
    ):
        raise UserError(
            f"{table.name} needs the columns 'recording_date_time' or 'survey_date', and "
            "'species_code'; use WildTrax's main or point-count report"
        )
    taxa = list(zip(*map(table.get_role_cells, ("species", "common", "scientific")), strict=True))
    names = {taxon: _convert_taxon(context, *taxon) for taxon in set(taxa)}
    durations = table.get_role_cells("duration")
    converted_durations = {cell: _convert_duration(cell) for cell in set(durations)}
    detection_types = [
        "seen" if heard and parse_presence(heard) is PresenceState.ABSENT else ""
        for heard in table.get_role_cells("heard")
    ]
    dates = table.get_role_cells("date")
    if "time" not in table.columns:  # R omits the time from a timestamp at midnight.
        dates = [
            cell if ":" in cell or is_bare_number(cell or "0") else f"{cell} 00:00:00"
            for cell in dates
        ]
    checked = [
        "no" if cell and normalise_key(cell).startswith("bad") else cell
        for cell in table.get_role_cells("checked")
    ]
    return table.replace_columns(
        [
            *table.copy_columns("site", "time", "confidence"),
            ("date", "date", dates),
            ("duration", "duration (s)", [converted_durations[cell] for cell in durations]),
            ("species", "species", [names[taxon] for taxon in taxa]),
            ("detection", "detection", detection_types),
            ("checked", table.get_cell(table.header, "checked"), checked),
        ]
    )


def _convert_taxon(context: TableContext, code: str, common_name: str, scientific_name: str) -> str:
    """Return the name that is already a species, or else the code."""
    code_key, name_key = normalise_key(code), normalise_key(common_name)
    for name in filter(None, (code, common_name, scientific_name)):
        if normalise_key(name) in context.known_name_keys:
            return name
    # A real species has a scientific name, and its code may match either pattern by chance.
    if _ABIOTIC_NAME.fullmatch(name_key) or (
        _ABIOTIC_CODE.fullmatch(code_key) and not scientific_name
    ):
        return ""
    if name_key.startswith(("unidentified", "unknown")) or (
        _UNIDENTIFIED_CODE.fullmatch(code_key) and not name_key
    ):
        return UNKNOWN
    return code or common_name


def _convert_duration(cell: str) -> str:
    """Convert a method such as `0-3-5-10min` to its total; keep a task's seconds."""
    key = normalise_key(cell)
    if match := re.fullmatch(r"0(?:-([\d.]+))+ ?min\+?", key):
        return f"{match[1]} min"
    return cell if re.search(r"\d", cell) else ""
