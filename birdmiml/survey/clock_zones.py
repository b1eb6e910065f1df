"""Restoring the UTC offset of files that the AudioMoth app has split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from birdmiml.domain.recordings import Recording


def restore_clock_zones(recordings: Sequence[Recording]) -> list[Recording]:
    """Give each recording with `needs_clock_zone` the offset of its recorder's other files.

    The offset is used only if all files of that recorder and day have the same one.
    """
    zones: dict[object, set[tzinfo]] = defaultdict(set)
    for recording in recordings:
        if (start := recording.start_time) and start.tzinfo and recording.recorder:
            zones[recording.recorder, start.date()].add(start.tzinfo)

    def restore_zone(recording: Recording) -> Recording:
        if not (recording.needs_clock_zone and (start := recording.start_time)):
            return recording
        candidates = list(zones[recording.recorder, start.date()])
        if len(candidates) != 1:
            return recording
        start = start.replace(tzinfo=candidates[0])
        return replace(recording, start_time=start, needs_clock_zone=False)

    return list(map(restore_zone, recordings))
