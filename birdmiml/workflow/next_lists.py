"""The last step of `evaluate`: a checklist template of the audio most worth listing next."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.windows import count_windows
from birdmiml.domain.recordings import OK, Recording
from birdmiml.domain.species_lists import SpeciesList
from birdmiml.domain.training_set import TrainingRecording
from birdmiml.extraction.chunks import AudioChunk
from birdmiml.extraction.extractor import FeatureExtractor, create_worker_pool
from birdmiml.formats.tables.writer import write_csv
from birdmiml.progress import Progress
from birdmiml.similarity.coverage import select_by_coverage
from birdmiml.text import format_count

N_SUGGESTIONS = 20
_TEMPLATE_STEM = "checklist-next"
# A longer recording is offered one minute at a time, which is as much as one list should cover.
_EXCERPT_WINDOWS = 6
_MAX_CANDIDATES, _MAX_WINDOWS = 500, 1080


def suggest_next_lists(
    recordings: Sequence[Recording],
    species_lists: Iterable[SpeciesList],
    listed_recordings: Sequence[TrainingRecording],
    extractor: FeatureExtractor,
    output_directory: Path,
    *,
    n_jobs: int,
    progress: Progress,
) -> Path | None:
    """Write a template for the best audio that `species_lists` do not cover, and log its path.

    Args:
        listed_recordings: the audio that is already listed, here or in a model's training set.

    Returns:
        The template's path, or None if no unlisted audio has syllables.
    """
    chunks = _sample_unlisted_chunks(recordings, species_lists)
    with create_worker_pool(_MAX_WINDOWS * WINDOW_S, n_jobs, None) as pool:
        extractions = list(extractor.extract_chunks(chunks, pool, progress)) if chunks else []
    listed_windows = {
        (recording.content_hash, window)
        for recording in listed_recordings
        for window in recording.windows
    }
    candidates = [
        (chunk, extraction.analysis.syllables)
        for chunk, extraction in zip(chunks, extractions, strict=True)
        if extraction.analysis
        and not extraction.analysis.damage
        and listed_windows.isdisjoint((extraction.content_hash, window) for window in chunk.windows)
    ]
    indices = select_by_coverage(
        [recording.syllables for recording in listed_recordings],
        [syllables for _, syllables in candidates],
        N_SUGGESTIONS,
    )
    if not indices:
        progress.log_info("What next? No unlisted audio has syllables; add recordings to improve.")
        return None
    selected_chunks = [candidates[index][0] for index in indices]
    path = _find_template_path(output_directory)
    _write_template(path, selected_chunks)
    files = list(dict.fromkeys(chunk.recording.file for chunk in selected_chunks))[:3]
    progress.log_info(
        f"What next? {path} has the {format_count(len(indices), 'list')} most worth making, best "
        f"first: {', '.join(files)}.\nReplace each `?` with the species heard, and train with the "
        "file as a further --checklist."
    )
    return path


def _sample_unlisted_chunks(
    recordings: Sequence[Recording], species_lists: Iterable[SpeciesList]
) -> list[AudioChunk]:
    """Return a seeded sample, of bounded duration, of the excerpts that no list overlaps."""
    spans_by_file = defaultdict(list)
    for span in (span for species_list in species_lists for span in species_list.spans):
        spans_by_file[span.file].append(span)
    chunks = []
    for recording in (recording for recording in recordings if recording.status == OK):
        windows = range(count_windows(recording.duration_s))
        for first_window in windows[::_EXCERPT_WINDOWS]:
            chunk = AudioChunk(recording, windows[first_window : first_window + _EXCERPT_WINDOWS])
            start_s, end_s = _get_interval(chunk)
            spans = spans_by_file.get(recording.file, ())
            if not any(span.start_s < end_s and start_s < span.end_s for span in spans):
                chunks.append(chunk)
    # A regular stride could coincide with the recording schedule, and pick one hour of each day.
    indices = np.random.default_rng(0).permutation(len(chunks))[:_MAX_CANDIDATES]
    window_counts = np.cumsum([len(chunks[index].windows) for index in indices])
    return [chunks[index] for index in sorted(indices[window_counts <= _MAX_WINDOWS])]


def _get_interval(chunk: AudioChunk) -> tuple[float, float]:
    end_s = min(chunk.windows.stop * WINDOW_S, chunk.recording.duration_s)
    return chunk.windows.start * WINDOW_S, end_s


def _find_template_path(output_directory: Path) -> Path:
    """Return the first numbered path that is free, or that holds a template not yet filled in."""
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    paths = (output_directory / f"{_TEMPLATE_STEM}{suffix}.csv" for suffix in suffixes)
    return next(
        path
        for path in paths
        if not path.exists()
        or all(line.endswith(b",?") for line in path.read_bytes().splitlines()[1:])
    )


def _write_template(path: Path, chunks: Sequence[AudioChunk]) -> None:
    has_excerpts = any(
        len(chunk.windows) < count_windows(chunk.recording.duration_s) for chunk in chunks
    )
    header = "file", *(("start (s)", "end (s)") if has_excerpts else ()), "species"
    rows = [
        (chunk.recording.file, *(_get_interval(chunk) if has_excerpts else ()), "?")
        for chunk in chunks
    ]
    # Excel needs the byte-order mark to decode non-ASCII names.
    is_ascii = all(chunk.recording.file.isascii() for chunk in chunks)
    write_csv(path, header, rows, encoding="utf-8" if is_ascii else "utf-8-sig")
