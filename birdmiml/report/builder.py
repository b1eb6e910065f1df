"""Update the page images, the clips and index.html of a results directory.

`page_files` is imported inside functions, so that a run without images never imports PIL or the
signal processing code.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from birdmiml.ecology.findings import Findings, load_overview
from birdmiml.errors import UserError
from birdmiml.parallel import WorkerPool
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.report.index.writer import write_index
from birdmiml.report.page_selection import (
    CLIPS_DIRECTORY,
    IMAGES_DIRECTORY,
    PageId,
    count_pages,
    get_page_paths,
    iter_all_pages,
    select_best_pages,
)
from birdmiml.survey.results import Results
from birdmiml.text import format_count

IMAGE_CHOICES = ("best", "all", "none")
_PAGES_PER_TASK = 8
_PROCESS_POOL_THRESHOLD_PAGES = 150


def check_images_option(images: str) -> None:
    """Raise UserError unless `images` is one of IMAGE_CHOICES."""
    if images not in IMAGE_CHOICES:
        raise UserError(f"--images {images}: must be one of {', '.join(IMAGE_CHOICES)}")


def write_report(
    results_directory: Path,
    *,
    images: str = "best",
    n_jobs: int | None = 1,
    progress: Progress = NULL_PROGRESS,
    findings: Findings | None = None,
) -> None:
    """Draw the requested pages that are missing, and write index.html.

    For every value of `images`, stale pages are deleted and current ones are kept.

    Args:
        results_directory: a directory that `annotate` wrote. The caller must hold its write lock.
        images: "best" for the pages of `select_best_pages`, "all" or "none".
        n_jobs: the number of workers, or None for one per core.
        progress: receives progress, and a warning if audio is unreadable.
        findings: the result of `load_overview`, if the caller already has it.

    Raises:
        UserError: if `images` is invalid, or the results cannot be opened.
    """
    check_images_option(images)
    with Results(results_directory) as results:
        findings, has_clip_by_page = findings or load_overview(results), {}
        recordings, n_pages = findings.recordings, sum(map(count_pages, findings.recordings))
        page_directories = (
            results_directory / name for name in (IMAGES_DIRECTORY, CLIPS_DIRECTORY)
        )
        if images != "none" or any(path.is_dir() for path in page_directories):
            from birdmiml.report.page_files import delete_stale_pages

            current_pages = delete_stale_pages(results)
            best_pages = select_best_pages(findings)
            write_missing_pages = partial(
                _write_missing_pages,
                results,
                clip_pages=best_pages,
                n_jobs=n_jobs,
                progress=progress,
            )
            if images == "all":
                current_pages |= write_missing_pages(iter_all_pages(recordings), n_pages)
            elif images == "best":
                current_pages |= write_missing_pages(best_pages, len(best_pages))
                if len(best_pages) < n_pages:
                    progress.log_info(
                        f"Images show {len(best_pages):,} of {n_pages:,} pages, the best for each "
                        "species and site; --images all draws every page."
                    )
            has_clip_by_page = {
                page_id: (results_directory / get_page_paths(page_id)[1]).exists()
                for page_id in current_pages
            }
        write_index(results, findings, has_clip_by_page)


def _write_missing_pages(
    results: Results,
    pages: Iterable[PageId],
    n_pages: int,
    *,
    clip_pages: Iterable[PageId],
    n_jobs: int | None,
    progress: Progress,
) -> set[PageId]:
    """Write the missing images of `pages`, and the missing clips of the subset `clip_pages`.

    Returns:
        The pages that were written.
    """
    from birdmiml.report.page_files import PageRequest, write_pages

    results_directory, clip_pages = results.directory.resolve(), set(clip_pages)
    incomplete_clip_pages = {
        page_id
        for page_id in clip_pages
        if not all((results_directory / path).exists() for path in get_page_paths(page_id))
    }
    max_pending_pages = len(incomplete_clip_pages) + n_pages - len(clip_pages)
    use_processes = max_pending_pages > _PROCESS_POOL_THRESHOLD_PAGES
    failed_pages: list[PageId] = []
    written_pages: set[PageId] = set()

    with (
        progress.track_progress("Drawing", n_pages) as advance,
        WorkerPool(n_jobs, use_processes=use_processes) as pool,
    ):

        def iter_requests() -> Iterator[PageRequest]:
            for page_id in pages:
                image_path = results_directory / get_page_paths(page_id)[0]
                if page_id in incomplete_clip_pages or not image_path.exists():
                    yield PageRequest(page_id, with_clip=page_id in clip_pages)
                else:
                    advance(1)

        requests = iter_requests()
        batches = iter(lambda: list(islice(requests, _PAGES_PER_TASK)), [])
        for is_written in pool.map(partial(write_pages, results_directory), batches):
            failed_pages += [page_id for page_id in is_written if not is_written[page_id]]
            written_pages.update(filter(is_written.get, is_written))
            advance(len(is_written))
    if failed_pages:
        progress.log_warning(
            f"skipped {format_count(len(failed_pages), 'page')} whose audio file cannot be read; "
            f"the first is {results.audio_directory / failed_pages[0].file}"
        )
    return written_pages
