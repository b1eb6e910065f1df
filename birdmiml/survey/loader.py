"""The entry point for input: open a survey once, then load its species lists and annotations."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from birdmiml.formats import birdnet_results
from birdmiml.formats.tables.reader import find_tables
from birdmiml.formats.tables.text_files import read_head
from birdmiml.storage.export_manifest import find_export_directory
from birdmiml.survey.annotation_files import read_annotation_files
from birdmiml.survey.checklists.reader import ChecklistResult, read_checklists
from birdmiml.survey.clock_zones import restore_clock_zones
from birdmiml.survey.deployments import DeploymentTable
from birdmiml.survey.reading import DEFAULT_READING_OPTIONS, ReadingOptions
from birdmiml.survey.scanner import read_recording, scan_directory
from birdmiml.survey.sites import assign_sites
from birdmiml.survey.species_resolver import SpeciesResolver
from birdmiml.text import format_truncated_list


@dataclass(frozen=True)
class Survey:
    """The contents of an audio directory.

    Attributes:
        audio_directory: The path passed to `open_survey`.
        recordings: Sorted by `file`, with absolute paths and with deployments applied.
        checklist_paths: The `checklist.*` tables in the directory.
        annotation_paths: The text files under the directory, which may contain annotations.
        deployments_path: The deployments table that was applied, if any.
        resolver: The species resolver for checklists, annotation files and verdicts.
    """

    audio_directory: Path
    recordings: tuple[Recording, ...]
    options: ReadingOptions = DEFAULT_READING_OPTIONS
    checklist_paths: tuple[Path, ...] = ()
    annotation_paths: tuple[Path, ...] = ()
    deployments_path: Path | None = None
    resolver: SpeciesResolver = field(default_factory=SpeciesResolver)


def open_survey(
    audio_directory: Path,
    options: ReadingOptions = DEFAULT_READING_OPTIONS,
    *,
    allow_empty: bool = False,
) -> Survey:
    """Scan `audio_directory` and read its audio headers and deployments table.

    Checklists, aliases and annotation files are located but not parsed.

    Args:
        audio_directory: The root of the recordings. It is never written to.
        options: Input options.
        allow_empty: Whether a directory with no recordings is valid.

    Raises:
        UserError: If the directory is missing or empty, or the deployments table is invalid.
    """
    if not audio_directory.is_dir():
        cause = "is a file" if audio_directory.exists() else "does not exist"
        raise UserError(f"{audio_directory} {cause}; pass the directory of the recordings")

    alias_paths = find_tables(audio_directory, "aliases")
    alias_paths += [options.aliases] if options.aliases else []
    deployments_paths = find_tables(audio_directory, "deployments")
    deployments_path = options.deployments or next(reversed(deployments_paths), None)
    deployments = DeploymentTable(deployments_path, options) if deployments_path else None
    listing = scan_directory(audio_directory)
    recordings = [read_recording(*item) for item in listing.audio_files]
    recordings = assign_sites(restore_clock_zones(recordings), options)
    if not recordings and not allow_empty:
        raise UserError(
            f"no recordings in {audio_directory}; "
            "pass a directory with WAV, FLAC, MP3, Ogg or AIFF files"
        )
    if deployments and recordings:
        recordings = deployments.apply_deployments(recordings, audio_directory.absolute().name)
    return Survey(
        audio_directory=audio_directory,
        recordings=tuple(recordings),
        options=options,
        checklist_paths=tuple(find_tables(audio_directory, "checklist")),
        annotation_paths=tuple(listing.text_paths),
        deployments_path=deployments_path,
        resolver=SpeciesResolver(tuple(alias_paths), options.encoding),
    )


def load_species_lists(
    survey: Survey,
    checklist_paths: Sequence[Path] = (),
    *,
    known_species: Collection[str] = (),
    extra_recordings: Iterable[Recording] = (),
) -> ChecklistResult:
    """Read checklists and join their rows to the recordings of `survey`.

    Args:
        survey: The output of `open_survey`.
        checklist_paths: Checklists in increasing precedence, or directories of BirdNET
            results. They replace the survey's own checklist or, without one, its BirdNET results.
        known_species: Species whose spelling is fixed, such as those of a model.
        extra_recordings: Recordings without audio that rows can also refer to.

    Returns:
        The lists and diagnostics. `paths` and `lists` are empty if there is no checklist.

    Raises:
        UserError: If a table is invalid or ambiguous, or if `checklist_paths` is empty and the
            directory has several checklists, which are usually copies of one table.
    """
    if not checklist_paths and len(survey.checklist_paths) > 1:
        names = format_truncated_list(path.name for path in survey.checklist_paths)
        raise UserError(
            f"{survey.audio_directory} contains {names}; select one or more with --checklist"
        )
    paths = list(checklist_paths or survey.checklist_paths)
    tables_by_directory = {path: _list_result_tables(path) for path in paths if path.is_dir()}
    own_tables = [path for path in survey.annotation_paths if _is_result_table(path)]
    birdnet_tables = [path for path in own_tables if birdnet_results.has_result_name(path)]
    if birdnet_tables and not paths and not survey.options.species_from_directories:
        paths, tables_by_directory = (
            [survey.audio_directory],
            {survey.audio_directory: birdnet_tables},
        )
    result = ChecklistResult()
    if paths or survey.options.species_from_directories:
        result = read_checklists(
            paths,
            [*survey.recordings, *extra_recordings],
            survey.resolver,
            survey.options,
            known_species=known_species,
            tables_by_directory=tables_by_directory,
        )
        result.paths = result.paths or (survey.audio_directory,)
    used_paths = {
        path.absolute() for item in paths for path in tables_by_directory.get(item, [item])
    }
    if unused_names := [path.name for path in own_tables if path not in used_paths]:
        result.warning_messages.append(
            f"skipped the classifier predictions in {format_truncated_list(unused_names, 3)}; "
            "to use them as uncertain evidence, pass them or their directory with --checklist"
        )
    return result


def load_prediction_lists(
    survey: Survey, annotation_paths: Iterable[Path], *, known_species: Collection[str] = ()
) -> ChecklistResult:
    """Read the BirdNET results among `annotation_paths`, which `load_annotations` omits."""
    tables = [
        table
        for path in annotation_paths
        for table in (scan_directory(path).text_paths if path.is_dir() else [path])
        if _is_result_table(table) and (table == path or not find_export_directory(table))
    ]
    if not tables:
        return ChecklistResult()
    return read_checklists(
        tables[:1],
        survey.recordings,
        survey.resolver,
        replace(survey.options, species_from_directories=False),
        known_species=known_species,
        tables_by_directory={tables[0]: tables},
    )


def load_annotations(
    survey: Survey, annotation_paths: Iterable[Path] = (), *, known_species: Iterable[str] = ()
) -> tuple[list[BoxAnnotation], list[str]]:
    """Read the Raven, Audacity and Kaleidoscope files of `survey`, and any in `annotation_paths`.

    Args:
        survey: The output of `open_survey`.
        annotation_paths: Additional files, or directories to search.
        known_species: Species whose spelling is fixed.

    Returns:
        The annotations and the warning messages.

    Raises:
        UserError: If an element of `annotation_paths` is missing or is an invalid file. An invalid
            file found in a directory gives a warning.
    """
    roots = dict.fromkeys(survey.annotation_paths, survey.audio_directory)
    for path in annotation_paths:
        if not path.exists():
            raise UserError(f"{path} does not exist; pass a label file or a directory of them")
        roots |= dict.fromkeys(scan_directory(path).text_paths if path.is_dir() else [path], path)
    return read_annotation_files(
        roots,
        survey.recordings,
        survey.resolver,
        survey.audio_directory,
        encoding=survey.options.encoding,
        known_species=known_species,
    )


def _is_result_table(path: Path) -> bool:
    return birdnet_results.matches_result_file(path, read_head(path))


def _list_result_tables(directory: Path) -> list[Path]:
    """Return the BirdNET results under `directory`. Raises UserError if there is none."""
    if tables := list(filter(_is_result_table, scan_directory(directory).text_paths)):
        return tables
    raise UserError(f"{directory} is a directory with no BirdNET results; pass a checklist file")
