"""Fitting sound types for a survey that has neither species lists nor a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from birdmiml.audio.windows import count_windows
from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.extraction.chunks import AudioChunk, split_into_chunks
from birdmiml.extraction.extractor import FeatureExtractor
from birdmiml.model.sound_types import SoundTypes, fit_sound_types
from birdmiml.parallel import WorkerPool
from birdmiml.progress import Progress
from birdmiml.storage.sound_types_file import SavedSoundTypes, load_sound_types, save_sound_types

SAMPLED_WINDOWS = 360


def load_or_fit_sound_types(
    recordings: Sequence[Recording],
    extractor: FeatureExtractor,
    results_directory: Path,
    *,
    n_jobs: int,
    cluster: str | None,
    progress: Progress,
) -> SoundTypes:
    """Load the sound types in `results_directory`, or fit them to a sample and save them there.

    Saved types are reused unless the extractor's key changed or the audio has more than doubled.
    The sample is at most `SAMPLED_WINDOWS` evenly spaced windows of `recordings`.
    """
    readable_recordings = [recording for recording in recordings if recording.status != FAILED]
    n_windows = sum(count_windows(recording.duration_s) for recording in readable_recordings)
    saved = load_sound_types(results_directory)
    if (
        saved is not None
        and saved.extractor_key == extractor.key
        and len(saved.sound_types)
        and n_windows <= 2 * saved.n_windows
    ):
        return saved.sound_types

    if n_windows <= SAMPLED_WINDOWS:
        # The sample is all the audio, so caching it avoids a second analysis for the labelling.
        extractor = replace(extractor, write_cache=True)
        chunks = [
            chunk for recording in readable_recordings for chunk in split_into_chunks(recording)
        ]
    else:
        chunks = _sample_windows(readable_recordings)
    with WorkerPool(n_jobs, cluster=cluster) as pool:
        feature_tables = [
            result.analysis.syllables.features
            for result in extractor.extract_chunks(chunks, pool, progress)
            if result.analysis
        ]
    features = np.concatenate(feature_tables) if feature_tables else np.empty((0, 0))
    sound_types = fit_sound_types(features)
    save_sound_types(results_directory, SavedSoundTypes(extractor.key, n_windows, sound_types))
    return sound_types


def _sample_windows(recordings: Sequence[Recording]) -> list[AudioChunk]:
    """Return `SAMPLED_WINDOWS` chunks of one window, evenly spaced over all `recordings`."""
    offsets = np.cumsum([0, *(count_windows(recording.duration_s) for recording in recordings)])
    global_indices = np.arange(SAMPLED_WINDOWS) * offsets[-1] // SAMPLED_WINDOWS
    recording_indices = np.searchsorted(offsets, global_indices, "right") - 1
    window_indices = global_indices - offsets[recording_indices]
    return [
        AudioChunk(recordings[recording_index], range(window_index, window_index + 1))
        for recording_index, window_index in zip(recording_indices, window_indices, strict=True)
    ]
