"""Checklists in every layout and file format, and the recordings that they refer to."""

import csv
import io
import zipfile
from datetime import date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

from birdmiml.domain.recordings import Recording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.survey.checklists.reader import read_checklists
from birdmiml.survey.reading import ReadingOptions
from birdmiml.survey.species_resolver import SpeciesResolver

MARSH_A, MARSH_B, WOOD_A, WOOD_B = "marsh/a.wav", "marsh/b.wav", "wood/a.wav", "wood/Été 1.WAV"
RECORDINGS = [
    Recording(file, 1800, datetime(2025, 5, 13, hour, minute), file.split("/")[0], Path(file))
    for file, hour, minute in ((MARSH_A, 17, 0), (MARSH_B, 17, 30), (WOOD_A, 5, 0), (WOOD_B, 9, 0))
]
TIT, DAY = "Mésange bleue", date(2025, 5, 13)


def make_list(*species, spans, complete=True):
    parsed_spans = tuple(Span(*span) if isinstance(span, tuple) else Span(span) for span in spans)
    return SpeciesList(parsed_spans, frozenset(species), complete)


LISTS_BY_FILE = [
    make_list("Wren", TIT, spans=[MARSH_A]),
    make_list(spans=[MARSH_B]),
    make_list("Wren", spans=[WOOD_A]),
]
LISTS_BY_SPAN = [
    make_list("Wren", TIT, spans=[(MARSH_A, 1200), (MARSH_B, 0, 30)]),
    make_list("Wren", spans=[(WOOD_A, 90, 600)]),
]
EBIRD_HEADER = [
    "Submission ID",
    "Common Name",
    "Scientific Name",
    "Count",
    "Location ID",
    "Location",
]
EBIRD_HEADER += ["Date", "Time", "Duration (Min)", "All Obs Reported", "Observation Details"]
LAYOUTS = {
    "list in a cell": (
        [
            ["file", "species"],
            [MARSH_A, f"Wren; {TIT}"],
            [MARSH_B, ""],
            [WOOD_A, "Wren"],
            [WOOD_B, "?"],
        ],
        LISTS_BY_FILE,
    ),
    "list with commas": (
        [
            ["Species heard", "File name"],
            [f"Wren, {TIT}", MARSH_A],
            ["none", MARSH_B],
            ["Wren", WOOD_A],
        ],
        LISTS_BY_FILE,
    ),
    "row per detection": (
        [
            ["file", "species", "count"],
            [MARSH_A, "Wren", 2],
            [MARSH_A, TIT, 1],
            [MARSH_B, TIT, 0],
            [WOOD_A, "Wren", ""],
        ],
        LISTS_BY_FILE,
    ),
    "species as columns": (
        [
            ["file", "Wind", "Wren", TIT, "Total"],
            [MARSH_A, 2.5, "x", 3, 2],
            [MARSH_B, 1, "", 0, 0],
            [WOOD_A, 0, 1, "", 1],
            [WOOD_B, 0, "?", "?", ""],
        ],
        LISTS_BY_FILE,
    ),
    "files as columns": (
        [["species", MARSH_A, MARSH_B, WOOD_A], ["Wren", 1, 0, 1], [TIT, "x", "", ""]],
        LISTS_BY_FILE,
    ),
    "file and span": (
        [
            ["file", "start (min)", "end (min)", "species"],
            [MARSH_A, 20, 30, TIT],
            [WOOD_A, 1.5, 10, "Wren"],
        ],
        [make_list(TIT, spans=[(MARSH_A, 1200)]), LISTS_BY_SPAN[1]],
    ),
    "site and clock": (
        [
            ["site", "date", "time", "duration (min)", "species"],
            ["Marsh", DAY, time(17, 20), 10.5, f"Wren;{TIT}"],
            ["Wood", DAY, time(5, 1, 30), 8.5, "Wren"],
        ],
        LISTS_BY_SPAN,
    ),
    "eBird": (
        [
            EBIRD_HEADER,
            ["S2", "Wren (British)", "T. t.", "X", "L2", "wood", DAY, "05:00 AM", 30, 0],
            ["S1", "Wren", "T. t.", 1, "L1", "marsh", DAY, "05:20 PM", 15, 1, "sang; then, hid"],
            ["S1", TIT, "C. c.", 2, "L1", "marsh", DAY, "05:20 PM", 15, 1],
        ],
        [
            make_list("Wren", TIT, spans=[(MARSH_A, 1200), (MARSH_B, 0, 300)]),
            make_list("Wren", spans=[WOOD_A], complete=False),
        ],
    ),
}


def serialise_csv(rows, delimiter=",", encoding="utf-8", format_value=str, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(
        map(format_value, row) for row in rows
    )
    return ".csv", text.getvalue().encode(encoding)


def serialise_workbook(rows, merged_range=None):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Counts")
    for row in rows:
        sheet.append(row)
    if merged_range:
        sheet.merge_cells(merged_range)
    workbook.save(content)
    return ".xlsx", content.getvalue()


def serialise_zip(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("MyEBirdData.csv", serialise_csv(rows)[1])
    return ".zip", content.getvalue()


def format_french_value(value):
    if isinstance(value, date):
        return f"{value:%d/%m/%Y}"
    return str(value).replace(".", ",") if isinstance(value, float) else str(value)


def add_title_and_total_rows(rows):
    """Add title rows above the header, a blank row and a total row."""
    title = [["Dawn survey; spring, 2025"], ["Site", "all"], []]
    return [*title, *rows[:2], [""] * len(rows[0]), *rows[2:], ["Total", 3]]


def uppercase_header(rows):
    return [[cell if cell in ("Wren", TIT) else cell.upper() for cell in rows[0]], *rows[1:]]


SERIALISERS = {
    "CSV": serialise_csv,
    "TSV": lambda rows: serialise_csv(rows, "\t"),
    "French Excel": lambda rows: serialise_csv(rows, ";", "cp1252", format_french_value),
    "BOM": lambda rows: serialise_csv(rows, encoding="utf-8-sig", quoting=csv.QUOTE_ALL),
    "UTF-16": lambda rows: serialise_csv(rows, "\t", "utf-16"),
    "old Mac": lambda rows: serialise_csv(rows, lineterminator="\r"),
    "extra spaces": lambda rows: serialise_csv(rows, format_value=lambda value: f" {value}\u00a0"),
    "titles and totals": lambda rows: serialise_csv(add_title_and_total_rows(rows), ";"),
    "upper-case header": lambda rows: serialise_csv(uppercase_header(rows)),
    "xlsx": serialise_workbook,
    "xlsx with titles": lambda rows: serialise_workbook(add_title_and_total_rows(rows)),
    "zip": serialise_zip,
}


def load_checklists(*tables, recordings=RECORDINGS, aliases=None, known_species=(), **options):
    """Write and read `tables`, each of which is CSV text or a pair of suffix and bytes."""
    with TemporaryDirectory() as directory:
        paths = []
        for index, table in enumerate(tables):
            suffix, content = (".csv", table.encode()) if isinstance(table, str) else table
            paths.append(Path(directory, f"list{index}{suffix}"))
            paths[-1].write_bytes(content)
        resolver = SpeciesResolver()
        if aliases:
            alias_path = Path(directory, "aliases.csv")
            alias_path.write_text(aliases, "utf-8")
            resolver = SpeciesResolver((alias_path,))
        return read_checklists(
            paths, recordings, resolver, ReadingOptions(**options), known_species=known_species
        )
