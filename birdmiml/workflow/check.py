"""The `check` command: summarise an audio directory and audit its checklists. Writes no file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.recordings import DAMAGED, FAILED, OK, Recording
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.survey.checklists.audit import audit_lists
from birdmiml.survey.checklists.reader import ChecklistResult
from birdmiml.survey.inventory import (
    DailyEffort,
    compute_daily_effort,
    find_clock_errors,
    find_duplicates,
)
from birdmiml.survey.loader import load_annotations, load_species_lists, open_survey
from birdmiml.survey.reading import DEFAULT_READING_OPTIONS, ReadingOptions
from birdmiml.text import format_count, format_duration, format_table, format_truncated_list


@dataclass(frozen=True)
class CheckResult:
    """The recordings, and the parsed checklists or None if there is no checklist."""

    recordings: Sequence[Recording]
    checklists: ChecklistResult | None

    @property
    def all_ok(self) -> bool:
        return all(recording.status == OK for recording in self.recordings)


def check(
    field_dir: str | Path,
    checklists: Sequence[str | Path] = (),
    *,
    embedder: str | Path | None = None,
    reading: ReadingOptions = DEFAULT_READING_OPTIONS,
    progress: Progress = NULL_PROGRESS,
) -> CheckResult:
    """Log a report on the audio headers, then on the checklists.

    Args:
        field_dir: The audio directory.
        checklists: Checklists to read instead of `checklist.*` in the directory.
        embedder: `birdnet` or a network file, whose labels are matched to the listed species.
        reading: Input options.
        progress: Receives the report.

    Raises:
        UserError: If an input is invalid. An invalid checklist raises after the audio report.
    """
    survey = open_survey(Path(field_dir), reading)
    recordings = survey.recordings
    progress.log_info("\n".join(_describe_audio(recordings)))
    undeployed_files = [recording.file for recording in recordings if not recording.is_deployed]
    if undeployed_files and survey.deployments_path:
        files = format_truncated_list(undeployed_files)
        progress.log_info(f"\nNo row of the deployments table covers {files}.")
    result = load_species_lists(survey, [Path(path) for path in checklists])
    annotations, messages = load_annotations(survey, known_species=result.species)
    if lines := list(
        _describe_annotations(annotations, messages + ([] if result.paths else result.warnings))
    ):
        progress.log_info("\n".join(lines))
    if not result.paths:
        progress.log_info(
            "\nNo checklist: pass one with --checklist, or run `annotate` to write a template."
        )
        return CheckResult(recordings, None)
    progress.log_info("\n".join(_describe_checklists(result)))
    if embedder:
        from birdmiml.workflow.network import describe_name_matches

        species = sorted({*result.list_counts, *result.uncertain_counts})
        progress.log_info("\n".join(describe_name_matches(embedder, species, progress)))
    return CheckResult(recordings, result)


def _describe_audio(recordings: Sequence[Recording]) -> Iterator[str]:
    status_counts = Counter(recording.status for recording in recordings)
    duration = format_duration(sum(recording.duration_s for recording in recordings))
    sites = {recording.site for recording in recordings} - {""}
    yield (
        f"{format_count(len(recordings), 'recording')}, {duration}, "
        f"{format_count(len(sites), 'site')}: {status_counts[OK]:,} ok, "
        f"{status_counts[DAMAGED]:,} damaged, {status_counts[FAILED]:,} failed"
    )
    format_counts = Counter(
        (item.sample_rate_hz, item.n_channels) for item in recordings if item.status != FAILED
    )
    for (rate_hz, n_channels), n_files in sorted(format_counts.items()):
        yield f"  {n_files:,} at {rate_hz / 1000:g} kHz, {format_count(n_channels, 'channel')}"
    yield "\n" + _format_effort_table(recordings, sites)
    yield from _describe_file_problems(recordings)


def _format_effort_table(recordings: Sequence[Recording], sites: set[str]) -> str:
    efforts = compute_daily_effort(recordings)
    sites_without_audio = sorted(sites - {effort.site for effort in efforts})
    efforts += [DailyEffort(site, None, None) for site in sites_without_audio]
    rows = []
    for effort in efforts:
        days = str(effort.first_day or "unknown")
        if effort.last_day != effort.first_day:
            days += f" to {effort.last_day}"
        totals = ("no audio", "")
        if effort.duration_s:
            totals = f"{effort.n_files:,}", format_duration(effort.duration_s)
        rows.append((effort.site or "(no site)", days, *totals))
    return format_table(("Site", "Days", "Files a day", "Audio a day"), rows, right_aligned=(2, 3))


def _describe_file_problems(recordings: Sequence[Recording]) -> Iterator[str]:
    for status, title in (
        (DAMAGED, "Damaged (the readable audio will be analysed)"),
        (FAILED, "Failed"),
    ):
        lines = [f"{item.file}: {item.reason}" for item in recordings if item.status == status]
        yield from _format_section(title, lines)
    duplicate_groups = find_duplicates(recordings)
    yield from _format_section(
        "Duplicates (each would be counted)", [" = ".join(group) for group in duplicate_groups]
    )
    redundant_files = {file for group in duplicate_groups for file in group[1:]}
    distinct_recordings = [item for item in recordings if item.file not in redundant_files]
    yield from _format_section(
        "Impossible clocks (a deployments table can correct them)",
        [
            f"{format_count(len(files), 'file')} with {error}: {format_truncated_list(files)}"
            for error, files in find_clock_errors(distinct_recordings, datetime.now()).items()
        ],
    )
    triggered_files = [recording.file for recording in recordings if not recording.continuous]
    yield from _format_section(
        "Triggered (silences were omitted, so offsets are not clock time)",
        [format_truncated_list(triggered_files)] if triggered_files else [],
    )


def _describe_checklists(result: ChecklistResult) -> Iterator[str]:
    yield f"\n{format_truncated_list(path.name for path in result.paths)}: {result.summary}"
    list_counts = result.list_counts
    if list_counts:
        rows = [(f"{list_counts[name]:,}", name) for name in result.species]
        yield "\n" + format_table(("Lists", "Species"), rows, right_aligned=(0,))
    if uncertain_counts := result.uncertain_counts:
        rows = [(f"{count:,}", name) for name, count in sorted(uncertain_counts.items())]
        headers = ("Lists", "Uncertain (only seen, or not verified)")
        yield "\n" + format_table(headers, rows, right_aligned=(0,))
    yield from _format_section(
        "Rows that match no audio", [item.format_message() for item in result.unmatched]
    )
    yield from _format_section("Checklist warnings", result.warning_messages)
    yield from _format_section("Hard or impossible to learn", audit_lists(result.lists))
    if not list_counts and not uncertain_counts:
        yield "\nNo species is listed for this audio, so a model cannot be trained yet."


def _describe_annotations(
    annotations: Sequence[BoxAnnotation], messages: list[str]
) -> Iterator[str]:
    label_counts = Counter(item.species for item in annotations if item.is_positive)
    if label_counts:
        rows = [(f"{count:,}", name) for name, count in sorted(label_counts.items())]
        yield "\n" + format_table(("Labels", "In label files"), rows, right_aligned=(0,))
    yield from _format_section("Label warnings", messages)


def _format_section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}:"
        yield from (f"  {line}" for line in lines)
