"""The `search` command: rank a survey's songs by their similarity to a sound."""

from collections.abc import Sequence
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.hashing import compute_content_hash
from birdmiml.parallel import resolve_job_count
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.similarity.indexing import update_index
from birdmiml.similarity.queries import Box, analyse_clip_query, read_stored_query
from birdmiml.similarity.ranking import DEFAULT_LIMIT, SimilarSong, rank_songs
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_table
from birdmiml.workflow.paths import AnyPath, format_command

MAX_LIMIT = 10_000
_WHOLE_FILE = Box()


def search(
    results_dir: AnyPath,
    like: AnyPath,
    *,
    start_s: float = _WHOLE_FILE.start_s,
    end_s: float = _WHOLE_FILE.end_s,
    low_hz: float = _WHOLE_FILE.low_hz,
    high_hz: float = _WHOLE_FILE.high_hz,
    limit: int = DEFAULT_LIMIT,
    other_files: bool = False,
    jobs: int | None = None,
    progress: Progress = NULL_PROGRESS,
) -> list[SimilarSong]:
    """Find the songs that sound most like `like`, as `birdmiml search` does. No model is used.

    Args:
        results_dir: a results directory, or the result of `annotate`.
        like: an audio file, or a recording as the `file` column of the tables names it.
        start_s, end_s, low_hz, high_hz: the part of `like` to search for; by default all of it.
            A song that is selected in this way is omitted from the result.
        limit: the maximum number of songs.
        other_files: omit all songs of `like` itself, if it is one of the survey's recordings.
        jobs: the number of cores for indexing the results of an earlier release; by default all.
        progress: receives progress, warnings and the table as text.

    Returns:
        The songs, by descending similarity.

    Raises:
        UserError: if an option is invalid, or `like` is unreadable or has no syllable.
    """
    box, n_jobs = Box(start_s, end_s, low_hz, high_hz), resolve_job_count(jobs)
    _check_options(box, limit)
    clip_path, results_directory = Path(like), Path(results_dir)
    with Results(results_directory) as results:
        own_files = _find_stored_files(results, clip_path)
        query = None if own_files else analyse_clip_query(clip_path, box, results.front_end)
        unindexed_files = update_index(results, n_jobs=n_jobs, progress=progress)
        if unindexed_files:
            _report_unindexed_files(results, unindexed_files, progress)
    with Results(results_directory) as results:
        if warning_message := results.describe_partial_run():
            progress.log_warning(warning_message)
        query = query or read_stored_query(results, own_files[0], box)
        songs = rank_songs(
            results,
            query,
            limit=limit,
            excluded_ids=() if box == _WHOLE_FILE else query.ids.tolist(),
            excluded_files=own_files if other_files else (),
        )
    progress.log_info(_format_songs(songs) if songs else "There are no songs to compare it with.")
    return songs


def _check_options(box: Box, limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise UserError(f"--limit {limit}: must be from 1 to {MAX_LIMIT:,}")
    if not 0 <= box.start_s < box.end_s:
        raise UserError(f"--start {box.start_s:g} --end {box.end_s:g}: expected 0 <= start < end")
    if not 0 <= box.low_hz < box.high_hz:
        raise UserError(f"--low {box.low_hz:g} --high {box.high_hz:g}: expected 0 <= low < high")


def _find_stored_files(results: Results, path: Path) -> list[str]:
    """Return the recordings that `path` names or is a copy of; none for an outside clip."""
    if path.is_file():
        files = results.database.find_files(compute_content_hash(path))
    elif results.database.get_content_hash(path.as_posix()) is not None:
        files = results.get_copies(path.as_posix())
    else:
        raise UserError(
            f"--like {path}: expected an audio file, or an analysed recording in the `file` column "
            f"of {results.directory / 'recordings.csv'}"
        )
    resolved_path = path.resolve()
    return sorted(
        files,
        key=lambda file: Path(file) != path and results.audio_directory / file != resolved_path,
    )


def _report_unindexed_files(results: Results, files: Sequence[str], progress: Progress) -> None:
    """Log a warning about `files`, or raise `UserError` if no other file can be searched."""
    message = (
        f"{format_count(len(files), 'recording')}, such as {files[0]}, cannot be indexed: the "
        f"audio in {results.audio_directory} is missing or has changed. Run "
        f"`{format_command('annotate', 'FIELD_DIR', '--out', results.directory)}` as before"
    )
    if len(files) == sum(recording.n_syllables > 0 for recording in results.recordings()):
        raise UserError(message)
    progress.log_warning(message)


def _format_songs(songs: Sequence[SimilarSong]) -> str:
    headers = "Similarity", "File", "Start (s)", "End (s)", "Low (Hz)", "High (Hz)", "Label"
    rows = [
        [
            f"{song.similarity:.2f}",
            song.file,
            *(f"{time_s:.2f}" for time_s in (song.start_s, song.end_s)),
            *(f"{frequency_hz:.0f}" for frequency_hz in (song.low_hz, song.high_hz)),
            song.species,
        ]
        for song in songs
    ]
    return format_table(headers, rows, right_aligned=(0, 2, 3, 4, 5))
