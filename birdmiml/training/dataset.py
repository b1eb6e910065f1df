"""Building a training set by analysing only the audio that lists and annotations cover."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.windows import count_windows
from birdmiml.domain.annotations import BoxAnnotation, group_by_file, match_annotations
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.extraction.chunks import CHUNK_WINDOWS, split_into_chunks
from birdmiml.extraction.extractor import (
    EMBEDDING_BLOCK,
    ExtractionResult,
    FeatureExtractor,
    create_worker_pool,
)
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.text import format_count
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.sampling import SyllableSampler, compute_syllable_limit

# An annotated syllable may start this long before its annotation, and so in the previous window.
ANNOTATION_MARGIN_S = 0.5


def build_training_set(
    labels: TrainingLabels,
    extractor: FeatureExtractor,
    *,
    bounded: bool = False,
    n_jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = NULL_PROGRESS,
) -> tuple[TrainingSet, dict[str, str]]:
    """Extract the syllables of every window that `labels` covers, and cache their features.

    Args:
        labels: the supervision and the recordings that it refers to.
        extractor: the feature extractor for the available recordings.
        bounded: whether to keep only a diverse sample of the syllables if they are too many.
        n_jobs: the number of local workers; None for one per core.
        cluster: the address of a Dask scheduler to use instead.
        progress: receives a warning for each file error.

    Returns:
        The training set, and the error message of each required file that is damaged or failed.
    """
    required_windows = _find_required_windows(labels)
    required_recordings = [
        labels.available_recordings[file]
        for file in sorted(required_windows)
        if file in labels.available_recordings
    ]
    file_errors = {
        recording.file: recording.reason
        for recording in required_recordings
        if recording.status == FAILED
    }
    chunks = [
        chunk
        for recording in required_recordings
        if recording.file not in file_errors
        for chunk in split_into_chunks(recording)
        if not required_windows[recording.file].isdisjoint(chunk.windows)
    ]
    chunk_counts = [_count_chunks(species_list, labels) for species_list in labels.species_lists]
    max_syllables = None
    if bounded:
        n_features = extractor.feature_blocks[EMBEDDING_BLOCK].stop
        max_syllables = compute_syllable_limit(n_features, len(labels.species))
    sampler = SyllableSampler(labels.species_lists, labels.annotations, chunk_counts, max_syllables)
    recordings = {}
    audio_s = WINDOW_S * sum(len(chunk.windows) for chunk in chunks)
    with create_worker_pool(audio_s, n_jobs, cluster) as pool:
        extractions = replace(extractor, write_cache=True).extract_chunks(chunks, pool, progress)
        chunk_pairs = zip(chunks, extractions, strict=True)
        for file, file_pairs in groupby(chunk_pairs, lambda pair: pair[0].recording.file):
            recording, error_message = _stream_recording(
                labels.available_recordings[file],
                (result for _, result in file_pairs),
                tuple(sorted(required_windows[file])),
                sampler,
            )
            if recording:
                recordings[file] = recording
            if error_message:
                file_errors[file] = error_message
        # The pool limits BLAS to one thread, which makes the sample independent of the core count.
        for file, retained in sorted(labels.retained_recordings.items()):
            if file in required_windows and file not in recordings:
                sampler.add_syllables(file, retained.syllables)
                recordings[file] = retained
        recordings = sampler.build_recordings(recordings)
    _warn_of_unmatched_annotations(labels, progress)
    for file, error_message in file_errors.items():
        progress.log_warning(f"{file}: {error_message}")
    training_set = _select_analysed_labels(labels, recordings, progress)
    if n_dropped := training_set.n_dropped:
        progress.log_info(
            f"Training on the {training_set.n_syllables:,} most diverse of "
            f"{training_set.n_syllables + n_dropped:,} syllables, to limit memory and model size."
        )
    return training_set, file_errors


def get_window_range(interval: Span | BoxAnnotation, duration_s: float) -> range:
    """Return the indices of the windows that `interval` needs in a recording of `duration_s`."""
    start_s = interval.start_s - (ANNOTATION_MARGIN_S if isinstance(interval, BoxAnnotation) else 0)
    return range(int(max(start_s, 0) // WINDOW_S), count_windows(min(interval.end_s, duration_s)))


def _find_required_windows(labels: TrainingLabels) -> dict[str, set[int]]:
    """Return the indices of the windows that a span or an annotation covers, by file name."""
    intervals: list[Span | BoxAnnotation] = [
        span for species_list in labels.species_lists for span in species_list.spans
    ]
    required_windows: dict[str, set[int]] = defaultdict(set)
    for interval in [*intervals, *labels.annotations]:
        duration_s = _get_duration_s(interval.file, labels)
        required_windows[interval.file].update(get_window_range(interval, duration_s))
    return required_windows


def _get_duration_s(file: str, labels: TrainingLabels) -> float:
    return (labels.available_recordings.get(file) or labels.retained_recordings[file]).duration_s


def _count_chunks(species_list: SpeciesList, labels: TrainingLabels) -> int:
    """Return the number of chunks that the spans of `species_list` overlap."""
    return len(
        {
            (span.file, window // CHUNK_WINDOWS)
            for span in species_list.spans
            for window in get_window_range(span, _get_duration_s(span.file, labels))
        }
    )


def _stream_recording(
    recording: Recording,
    results: Iterable[ExtractionResult],
    windows: tuple[int, ...],
    sampler: SyllableSampler,
) -> tuple[TrainingRecording | None, str]:
    """Add the syllables in `windows` to `sampler`, one chunk at a time.

    Returns:
        The recording without its syllables, or None if it is unreadable; and any error message.
    """
    training_recording, error_message, damage = None, "", ""
    for result in results:
        error_message = max(error_message, result.error_message)
        if not (analysis := result.analysis):
            continue
        damage = damage or analysis.damage
        syllables = analysis.syllables
        sampler.add_syllables(recording.file, syllables[np.isin(syllables.window_indices, windows)])
        training_recording = training_recording or TrainingRecording(
            syllables=syllables[np.arange(0)],  # A slice would keep the chunk's arrays alive.
            duration_s=analysis.duration_s,
            band_hz=analysis.band_hz,
            site=recording.site,
            content_hash=result.content_hash,
            start_time=recording.start_time_iso,
            windows=windows,
        )
    if error_message:
        sampler.remove_file(recording.file)
        return None, error_message
    return training_recording, damage


def _warn_of_unmatched_annotations(labels: TrainingLabels, progress: Progress) -> None:
    """Report new annotations of absent audio whose syllables a base model may have dropped."""
    new_annotations = (x for x in labels.annotations if x not in labels.inherited_annotations)
    for file, annotations in group_by_file(new_annotations).items():
        if file in labels.available_recordings or not labels.retained_recordings[file].n_dropped:
            continue
        matches = match_annotations(annotations, labels.retained_recordings[file].syllables)
        if count := len(np.setdiff1d(np.arange(len(annotations)), matches)):
            progress.log_warning(
                f"{file}: the old model stores only a sample of its syllables, with none for "
                f"{format_count(count, 'annotation')}. Add the audio file to train on all of them"
            )


def _select_analysed_labels(
    labels: TrainingLabels, recordings: dict[str, TrainingRecording], progress: Progress
) -> TrainingSet:
    """Return the training set of the spans and annotations whose windows are all analysed."""
    analysed_windows = {file: set(recording.windows) for file, recording in recordings.items()}
    incomplete_files = set()

    def is_analysed(interval: Span | BoxAnnotation) -> bool:
        if interval.file not in recordings:
            return False
        windows = get_window_range(interval, recordings[interval.file].duration_s)
        if not (has_all_windows := analysed_windows[interval.file].issuperset(windows)):
            incomplete_files.add(interval.file)
        return has_all_windows

    species_lists = tuple(
        replace(species_list, spans=spans)
        for species_list in labels.species_lists
        if (spans := tuple(filter(is_analysed, species_list.spans)))
    )
    annotations = tuple(filter(is_analysed, labels.annotations))
    for file in sorted(incomplete_files):
        progress.log_warning(
            f"{file}: skipped an interval for which the old model stores no syllables. Add the "
            "audio file to train on it"
        )
    return TrainingSet(dict(sorted(recordings.items())), species_lists, annotations)
