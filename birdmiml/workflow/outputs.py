"""Writing the tables, images and index.html together, so that they agree with each other."""

from pathlib import Path

from birdmiml.ecology.findings import load_overview
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.builder import write_report
from birdmiml.report.csv_tables import write_tables
from birdmiml.report.page_selection import IMAGES_DIRECTORY
from birdmiml.storage.locks import acquire_write_lock
from birdmiml.storage.output_stamp import OutputStamp, read_output_stamp, write_output_stamp
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list
from birdmiml.workflow.paths import check_results_outside_audio


def write_outputs(
    results_directory: Path,
    *,
    images: str = "best",
    n_jobs: int | None = 1,
    progress: Progress = NULL_PROGRESS,
) -> None:
    """Write every output at the end of a run. The caller must hold the write lock.

    The parameters are those of `write_report`.
    """
    with Results(results_directory) as results:
        results.verdict_store.reattach_verdicts()
        detached_verdicts = results.verdict_store.get_detached_verdicts()
    if detached_verdicts:
        files = sorted({verdict.file for verdict in detached_verdicts})
        progress.log_info(
            f"Keeping {format_count(len(detached_verdicts), 'verdict')} on audio that was removed "
            f"or replaced, in case it returns: {format_truncated_list(files)}"
        )
    _write_files(results_directory, images, n_jobs, progress)


def refresh_outputs(results_directory: Path, *, progress: Progress = NULL_PROGRESS) -> bool:
    """Rewrite the outputs if a verdict, a threshold or an unfinished run has made them stale.

    Returns:
        Whether they were stale.

    Raises:
        ResultsBusyError: if they are stale and another writer holds the write lock.
    """
    if not has_stale_outputs(results_directory):
        return False
    with acquire_write_lock(results_directory):
        VerdictStore(results_directory).reattach_verdicts()
        has_images = (results_directory / IMAGES_DIRECTORY).is_dir()
        images = read_output_stamp(results_directory).images or ("best" if has_images else "none")
        _write_files(results_directory, images, 1, progress)
    return True


def has_stale_outputs(results_directory: Path) -> bool:
    """Return whether the results, verdicts or thresholds changed after the last complete write."""
    with Results(results_directory) as results:
        return results.get_revision() != read_output_stamp(results_directory).revision


def _write_files(
    results_directory: Path, images: str, n_jobs: int | None, progress: Progress
) -> None:
    with Results(results_directory) as results:
        check_results_outside_audio(results_directory, results.audio_directory)
        # It is read first, so that a verdict saved during the write leaves the outputs stale.
        revision = results.get_revision()
        findings = load_overview(results)
        write_tables(results, findings)
    write_report(
        results_directory, images=images, n_jobs=n_jobs, progress=progress, findings=findings
    )
    write_output_stamp(results_directory, OutputStamp(revision, images))
