"""The `export` command: write findings for a paper, and results for other tools."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from birdmiml.domain.detections import Detections
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import select_confirmed
from birdmiml.ecology.events import convert_to_detections, iter_events
from birdmiml.ecology.findings import load_findings
from birdmiml.ecology.selection import DetectionFilter
from birdmiml.ecology.summary import SurveySummary
from birdmiml.errors import UserError
from birdmiml.formats.detection_export import ExportSelection, OpenOutput
from birdmiml.formats.occupancy import write_histories
from birdmiml.formats.registry import DETECTION_WRITERS
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.occurrences import export_occurrences
from birdmiml.report.song_clips import CLIPS_PER_SPECIES, export_clips
from birdmiml.report.summary.methods import compose_methods
from birdmiml.report.summary.writer import export_summary, export_workbook
from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY, ExportManifest
from birdmiml.storage.locks import ResultsBusyError, acquire_export_lock
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list
from birdmiml.workflow.export_species import resolve_species
from birdmiml.workflow.export_visits import build_visit_histories
from birdmiml.workflow.outputs import refresh_outputs
from birdmiml.workflow.paths import AnyPath, check_results_outside_audio

EXPORT_FORMATS = (*DETECTION_WRITERS, "occupancy", "summary", "excel", "clips", "darwin-core")
_FORMATS_REQUIRING_SPECIES = ("birdnet", "occupancy", "darwin-core")
_FORMATS_BY_LEVEL = {
    "syllable": (*DETECTION_WRITERS, "occupancy"),
    "event": tuple(name for name in EXPORT_FORMATS if name != "birdnet"),
}


def export(
    results_dir: AnyPath,
    format: str,
    *,
    level: str | None = None,
    species: AnyPath | Iterable[AnyPath] | None = None,
    min_score: float | None = None,
    named_only: bool = False,
    verified_only: bool = False,
    include_unverified: bool = False,
    visit: str | None = None,
    progress: Progress = NULL_PROGRESS,
) -> Path:
    """Export results, with verdicts and thresholds applied. An edited file is never overwritten.

    Args:
        results_dir: a directory that `annotate` wrote, or the return value of `annotate`.
        format: "summary", "excel", "clips", "darwin-core", "occupancy", "raven", "audacity" or
            "birdnet".
        level: for "raven" and "audacity", a row for each "syllable" (the default), or for each
            "event" that has a label.
        species: export only these: names, files of names, or one of either.
        min_score: export only the syllables or events with at least this score.
        named_only: omit the syllables labelled `unknown`.
        verified_only: export only the detections that a verdict confirms.
        include_unverified: for "darwin-core", which otherwise has only verified records.
        visit: for "occupancy", a duration such as "30min", "1h" or "7d", or "recording".
            Default: one day, or "recording" if no recording has a start time.
        progress: receives warnings and a summary.

    Returns:
        The output directory, `exports/<format>` in `results_dir`.

    Raises:
        UserError: if an option is invalid, or the results have nothing that `format` can contain.
    """
    _check_options(format, level, min_score, visit)
    if include_unverified and verified_only:
        raise UserError("--include-unverified contradicts --verified-only; omit one of them")
    with Results(Path(results_dir)) as results:
        check_results_outside_audio(results.directory, results.audio_directory)
        selected_names = resolve_species(results, species, progress) if species else {}
        detection_filter = DetectionFilter(
            species=frozenset(selected_names) or None,
            min_score=min_score or None,
            named_only=named_only,
            verified_only=verified_only or (format == "darwin-core" and not include_unverified),
        )
        _check_results(results, format, detection_filter)
        with suppress(ResultsBusyError):
            refresh_outputs(results.directory, progress=progress)
        if partial_run_message := results.describe_partial_run():
            progress.log_warning(partial_run_message)

        output_directory = results.directory / EXPORTS_DIRECTORY / format
        output_directory.mkdir(parents=True, exist_ok=True)
        with acquire_export_lock(results.directory):
            manifest = ExportManifest(output_directory)
            open_output = manifest.open_output
            if format in DETECTION_WRITERS:
                selection = _select_detections(results, detection_filter, level)
                DETECTION_WRITERS[format](open_output, selection)
            elif format == "occupancy":
                histories = build_visit_histories(results, visit, detection_filter, progress)
                write_histories(open_output, histories)
            elif format == "darwin-core":
                findings = load_findings(results, detection_filter)
                species_names = results.species_names | selected_names
                export_occurrences(open_output, results, findings, species_names, progress)
            elif format == "clips":
                export_clips(
                    open_output,
                    load_findings(results, detection_filter),
                    results.audio_directory,
                    limit=None if verified_only else CLIPS_PER_SPECIES,
                    progress=progress,
                )
            else:
                _export_summary(open_output, results, format, detection_filter, progress)
            # A partial run lacks recordings whose earlier files may still be needed.
            if not partial_run_message or format not in DETECTION_WRITERS:
                manifest.delete_stale_files()
    if manifest.skipped_paths:
        progress.log_warning(
            f"skipped {format_count(len(manifest.skipped_paths), 'edited file')}: "
            f"{format_truncated_list(manifest.skipped_paths, 3)}. "
            "Move or delete a file to export it again"
        )
    file_count = len(manifest.written_digests)
    progress.log_info(f"Wrote {format_count(file_count, 'file')} in {output_directory}")
    return output_directory


def _check_options(
    format: str, level: str | None, min_score: float | None, visit: str | None
) -> None:
    if format not in EXPORT_FORMATS:
        raise UserError(f"--format {format}: must be one of {', '.join(EXPORT_FORMATS)}")
    if visit and format != "occupancy":
        raise UserError(f"--visit {visit}: requires --format occupancy, not {format}; omit --visit")
    if level and level not in _FORMATS_BY_LEVEL:
        raise UserError(f"--level {level}: must be one of {', '.join(_FORMATS_BY_LEVEL)}")
    if level and format not in _FORMATS_BY_LEVEL[level]:
        raise UserError(f"--level {level}: --format {format} has no such rows; omit --level")
    if min_score is not None and not 0 <= min_score <= 1:
        raise UserError(f"--min-score {min_score:g}: must be from 0 to 1, such as 0.8")


def _check_results(results: Results, format: str, detection_filter: DetectionFilter) -> None:
    """Raise UserError if `results` have none of the labels that the options require."""
    has_confirmed = bool(select_confirmed(results.get_verdicts()))
    if not (results.species or has_confirmed) and (
        format in _FORMATS_REQUIRING_SPECIES or detection_filter.min_score
    ):
        option = f"--format {format}" if format in _FORMATS_REQUIRING_SPECIES else "--min-score"
        raise UserError(
            f"{option}: requires species labels, and {results.directory} has none; "
            "run `annotate` with a checklist or a model"
        )
    if detection_filter.verified_only and not has_confirmed:
        cause = f"{results.directory} has no verified detection; verify some with `birdmiml review`"
        if format == "darwin-core":
            raise UserError(f"--format darwin-core: {cause}, or pass --include-unverified")
        raise UserError(f"--verified-only: {cause}")


def _select_detections(
    results: Results, detection_filter: DetectionFilter, level: str | None
) -> ExportSelection:
    verdicts_by_file = results.get_verdicts_by_file()

    def iter_detections(recording: StoredRecording) -> Iterator[Detections]:
        verdicts = verdicts_by_file.get(recording.file, ())
        if level == "event":
            batches: Iterator[Detections] = map(
                convert_to_detections, iter_events(results, recording, verdicts)
            )
        else:
            batches = results.iter_detections(recording, verdicts)
        return (detections[detection_filter.build_mask(detections)] for detections in batches)

    recordings = [recording for recording in results.recordings() if recording.status != FAILED]
    return ExportSelection(
        recordings, iter_detections, results.audio_directory, results.channel or 1
    )


def _export_summary(
    open_output: OpenOutput,
    results: Results,
    format: str,
    detection_filter: DetectionFilter,
    progress: Progress,
) -> None:
    summary = SurveySummary(load_findings(results, detection_filter))
    methods = compose_methods(results, summary, detection_filter)
    if format == "excel":
        export_workbook(open_output, summary, methods)
    else:
        export_summary(open_output, summary, methods, progress)
    if message := summary.describe_missing_metadata():
        progress.log_info(message)
