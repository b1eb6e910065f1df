"""Reading checklist files into species lists."""

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from birdmiml.domain.name_kinds import NameKind, classify_name
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.domain.species import MAX_NAME_LENGTH, check_species_limit
from birdmiml.domain.species_lists import UNKNOWN, Span, SpeciesList
from birdmiml.formats import species_directories
from birdmiml.formats.checklist.detection_cues import SEEN_PROBABILITY
from birdmiml.formats.checklist.entries import Entry, TableContext
from birdmiml.formats.checklist.layouts import read_entries
from birdmiml.formats.tables.table import Row
from birdmiml.survey.checklists.joining import RowMatcher
from birdmiml.survey.checklists.name_warnings import find_name_warnings
from birdmiml.survey.checklists.overlaps import reconcile_lists, replace_lists
from birdmiml.survey.checklists.result import ChecklistResult, UnmatchedRows
from birdmiml.survey.checklists.sheets import read_sheets, select_sheets
from birdmiml.survey.reading import DEFAULT_READING_OPTIONS, ReadingOptions
from birdmiml.survey.species_resolver import SpeciesResolver
from birdmiml.text import format_count, format_truncated_list, normalise_key

__all__ = ["ChecklistResult", "read_checklists"]

_EntriesBySpans = dict[tuple[Span, ...], list[Entry]]


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Rows form no cycles, and scanning them takes a third of the time to read a large table."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_pause_garbage_collection()
def read_checklists(
    paths: Sequence[Path],
    recordings: Sequence[Recording],
    resolver: SpeciesResolver,
    options: ReadingOptions = DEFAULT_READING_OPTIONS,
    *,
    known_species: Collection[str] = (),
    tables_by_directory: Mapping[Path, Sequence[Path]] | None = None,
) -> ChecklistResult:
    """Read `paths` in order. A list replaces the lists of earlier paths that it overlaps.

    Args:
        paths: Tables, or keys of `tables_by_directory`.
        recordings: The recordings that rows can refer to.
        resolver: Converts names to species.
        options: With `species_from_directories`, the directories' lists precede those of `paths`.
        known_species: Species whose spelling is fixed.
        tables_by_directory: The tables of each directory in `paths`, whose rows add up.

    Raises:
        UserError: If a table is invalid or ambiguous, or the species limit is exceeded.
    """
    result = ChecklistResult(tuple(paths))
    name_keys = resolver.get_name_keys(known_species)
    matcher = RowMatcher(recordings, options.date_order)
    sources: list[tuple[str, _EntriesBySpans]] = []
    if options.species_from_directories:
        sources.append(("", _read_directory_entries(recordings, name_keys, result)))
    for path in paths:
        entries_by_spans: _EntriesBySpans = defaultdict(list)
        for table_path in (tables_by_directory or {}).get(path, [path]):
            _add_table_entries(entries_by_spans, table_path, options, matcher, name_keys, result)
        sources.append((path.name, entries_by_spans))
    entries = [entry for _, source in sources for group in source.values() for entry in group]
    name_counts = Counter(name for entry in entries for name in entry.names)
    name_counts.update(name for entry in entries for name, _ in entry.uncertain)
    species_by_name = resolver.resolve_names(name_counts, known_species)
    check_species_limit(len(set(species_by_name.values()) - {UNKNOWN, ""}))

    for source_name, source in sources:
        lists = [_merge_entries(spans, group, species_by_name) for spans, group in source.items()]
        n_total = len(result.lists) + len(lists)
        result.lists = replace_lists(result.lists, reconcile_lists(lists))
        if n_replaced := n_total - len(result.lists):
            message = f"{source_name} replaces {format_count(n_replaced, 'earlier list')}"
            result.warning_messages.append(message)
    result.lists.sort(
        key=lambda item: [(span.file, span.start_s, span.end_s) for span in item.spans]
    )
    result.warning_messages += _describe_non_species(species_by_name)
    result.warning_messages += find_name_warnings(result.list_counts, known_species)
    listed_files = {span.file for species_list in result.lists for span in species_list.spans}
    result.n_not_surveyed = sum(
        item.file not in listed_files and item.status != FAILED and item.path is not None
        for item in recordings
    )
    return result


def _add_table_entries(
    entries_by_spans: _EntriesBySpans,
    path: Path,
    options: ReadingOptions,
    matcher: RowMatcher,
    name_keys: set[str],
    result: ChecklistResult,
) -> None:
    """Add the surveyed rows of `path` under their spans, and append diagnostics to `result`."""

    def log_warning(table_name: str, message: str) -> None:
        result.warning_messages.append(f"{table_name}: {message}")

    for sheet, table_format in select_sheets(read_sheets(path, options), result.warning_messages):
        context = TableContext(path, name_keys, partial(log_warning, sheet.name))
        table = table_format.convert_table(sheet, context)
        entries = read_entries(table, context, table_format.DIALECT)
        matches = matcher.match_rows(table, [entry.row for entry in entries], context.log_warning)
        row_numbers_by_reason = defaultdict(list)
        for entry, match in zip(entries, matches, strict=True):
            if isinstance(match, str):
                row_numbers_by_reason[match].append(entry.row.number)
            elif any(
                len(name) > MAX_NAME_LENGTH for name in (*entry.names, *dict(entry.uncertain))
            ):
                cause = f"a name is over {MAX_NAME_LENGTH} characters long; separate species with ;"
                raise table.make_error(entry.row, cause)
            else:
                entries_by_spans[match].append(entry)
        result.unmatched += [
            UnmatchedRows(table.name, row_numbers, reason)
            for reason, row_numbers in row_numbers_by_reason.items()
        ]


def _read_directory_entries(
    recordings: Sequence[Recording], name_keys: set[str], result: ChecklistResult
) -> _EntriesBySpans:
    """List each recording under the species of its directory. Other birds may be present."""
    entries_by_spans: _EntriesBySpans = {}
    unnamed_files, predicted_files = [], []
    for recording in recordings:
        if recording.status == FAILED or recording.path is None:
            continue
        if species_directories.is_predicted_clip(recording.file):
            predicted_files.append(recording.file)
            continue
        _, directory = species_directories.split_species_directory(recording.file.split("/")[:-1])
        names = species_directories.parse_names(directory, name_keys) if directory else []
        kinds = set(map(classify_name, names))
        if kinds - {NameKind.NOT_SURVEYED}:
            is_birdless = kinds <= {NameKind.NO_BIRD, NameKind.OTHER_SOUND}
            entries_by_spans[(Span(recording.file),)] = [
                Entry(Row(0, []), tuple(names), is_birdless)
            ]
        else:
            unnamed_files.append(recording.file)
    if predicted_files:
        result.warning_messages.append(
            f"skipped {format_count(len(predicted_files), 'clip')} that birdmiml exported as "
            "predictions; to confirm one, replace 'unverified' with 'verified' in its name"
        )
    if unnamed_files:
        result.warning_messages.append(
            f"--species-from-directories: no directory names a species for "
            f"{format_truncated_list(unnamed_files)}"
        )
    return entries_by_spans


def _merge_entries(
    spans: tuple[Span, ...], entries: Sequence[Entry], species_by_name: Mapping[str, str]
) -> SpeciesList:
    species, probabilities, is_complete = set[str](), dict[str, float](), True
    for entry in entries:
        is_complete &= entry.complete
        species.update(map(species_by_name.__getitem__, entry.names))
        for name, probability in entry.uncertain:
            name = species_by_name[name]
            probabilities[name] = max(probability, probabilities.get(name, 0))
    is_complete &= UNKNOWN not in species and probabilities.get(UNKNOWN, 0) <= SEEN_PROBABILITY
    excluded_names = species | {UNKNOWN, ""}
    uncertain = sorted(item for item in probabilities.items() if item[0] not in excluded_names)
    return SpeciesList(spans, frozenset(species - {UNKNOWN, ""}), is_complete, tuple(uncertain))


def _describe_non_species(species_by_name: Mapping[str, str]) -> list[str]:
    messages = []
    for value, meaning in ((UNKNOWN, "unidentified birds or remarks"), ("", "other sounds")):
        if names := sorted(
            name
            for name, species in species_by_name.items()
            if species == value
            and normalise_key(name) != UNKNOWN
            and classify_name(name) is not NameKind.NO_BIRD
        ):
            examples = format_truncated_list(map(repr, names))
            messages.append(f"read {examples} as {meaning}, not as species")
    return messages
