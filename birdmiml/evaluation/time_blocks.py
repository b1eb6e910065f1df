"""Folds of consecutive time, for audio that cannot be split by recording."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from birdmiml.domain.training_set import TrainingSet
from birdmiml.training.folds import Folds


def split_into_time_blocks(training_set: TrainingSet, n_blocks: int) -> tuple[TrainingSet, Folds]:
    """Cut the audio into at most `n_blocks` blocks with similar numbers of lists.

    No cut divides a list, so there may be only one block.

    Returns:
        A training set in which each block of a recording is a recording, and a fold for each block.
    """
    recordings = training_set.recordings
    # All recordings lie on one time axis, on which copies of a file coincide.
    offset_by_hash: dict[str, float] = {}
    axis_end_s = 0.0
    for recording in sorted(recordings.values(), key=lambda recording: recording.start_time):
        if recording.content_hash not in offset_by_hash:
            offset_by_hash[recording.content_hash] = axis_end_s
            axis_end_s += np.ceil(recording.duration_s) + 1

    def get_position(file: str, time_s: float) -> float:
        recording = recordings[file]
        return offset_by_hash[recording.content_hash] + min(time_s, recording.duration_s)

    extents = sorted(
        (
            min(get_position(span.file, span.start_s) for span in species_list.spans),
            max(get_position(span.file, span.end_s) for span in species_list.spans),
        )
        for species_list in training_set.lists
    )
    starts, ends = np.reshape(extents, (-1, 2)).T
    valid_rows = np.flatnonzero(starts[1:] >= np.maximum.accumulate(ends)[:-1]) + 1
    ideal_rows = len(starts) * np.arange(1, n_blocks) / n_blocks if len(valid_rows) else ()
    cuts = sorted({starts[valid_rows[abs(valid_rows - row).argmin()]] for row in ideal_rows})

    block_recordings = {}
    files_by_block: list[set[str]] = [set() for _ in range(len(cuts) + 1)]

    def assign_block(file: str, time_s: float) -> str:
        """Return the name of the block of `file` that contains `time_s`, and add its recording."""
        block = bisect_right(cuts, get_position(file, time_s))
        if (name := f"{file}/{block}") not in block_recordings:
            recording = recordings[file]
            positions = get_position(file, 0) + recording.syllables.start_s
            syllables = recording.syllables[np.searchsorted(cuts, positions, "right") == block]
            content_hash = f"{recording.content_hash}/{block}"
            block_recordings[name] = replace(
                recording, syllables=syllables, content_hash=content_hash
            )
            files_by_block[block].add(name)
        return name

    species_lists = tuple(
        replace(
            item,
            spans=tuple(
                replace(span, file=assign_block(span.file, span.start_s)) for span in item.spans
            ),
        )
        for item in training_set.lists
    )
    annotations = tuple(
        replace(item, file=assign_block(item.file, item.start_s))
        for item in training_set.annotations
    )
    folds = Folds(tuple(tuple(sorted(files)) for files in files_by_block if files), by_site=False)
    return TrainingSet(block_recordings, species_lists, annotations), folds
