"""Detection of truncation in compressed audio, by binary search for the last decodable frame."""

from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path

UNKNOWN_FRAME_COUNT = 2**62
_FIRST_PROBE_FRAME = 2**16

# A failed seek can decode the entire file, which is opened again for each chunk, page and clip.
_frame_counts_by_truncated_file: dict[tuple[Path, int, int], int] = {}


def count_decodable_frames(
    path: Path, declared_frames: int, is_missing: Callable[[int], bool]
) -> int:
    """Return the frame count of `path`, at most `declared_frames`. `is_missing` probes a frame."""
    stat = path.stat()
    key = path, stat.st_size, stat.st_mtime_ns
    if key not in _frame_counts_by_truncated_file:
        if declared_frames < UNKNOWN_FRAME_COUNT and not is_missing(max(declared_frames - 1, 0)):
            return declared_frames
        upper_bound = _FIRST_PROBE_FRAME
        while upper_bound < declared_frames and not is_missing(upper_bound):
            upper_bound *= 2
        frames = range(min(upper_bound, declared_frames))
        _frame_counts_by_truncated_file[key] = bisect_left(frames, True, key=is_missing)
    return _frame_counts_by_truncated_file[key]
