"""Grouping of the regions that are harmonics or sub-bands of one call."""

import numpy as np

from birdmiml.audio.masks import convert_db_to_power
from birdmiml.audio.regions import Regions, find_root
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel

_HARMONIC_RATIOS = (1.5, 2.0, 3.0, 4.0, 5.0)
_HARMONIC_TOLERANCE = 0.02
_SYNCHRONY_TOLERANCE_S = 0.02
_STRONG_PARENT_MIN_POWER = convert_db_to_power(22.0)


def group_harmonics(regions: Regions, front_end: FrontEndConfig) -> np.ndarray:
    """Label each region with the strongest region of which it is a harmonic or a sub-band."""
    parents = np.arange(len(regions.boxes))
    tolerance_frames = front_end.count_frames(_SYNCHRONY_TOLERANCE_S)
    _assign_parents(regions, tolerance_frames, front_end.min_harmonic_overlap or 0.0, parents)
    return parents


@kernel
def _assign_parents(
    regions: Regions, tolerance_frames: int, min_fraction: float, parents: np.ndarray
) -> None:
    boxes, strengths = regions.boxes, regions.excess_db
    for a in range(len(boxes)):
        for b in range(a + 1, len(boxes)):
            if boxes[b, 0] >= boxes[a, 1]:
                break
            weak, strong = (a, b) if strengths[a] < strengths[b] else (b, a)
            if strengths[strong] >= strengths[parents[weak]] and _is_same_call(
                regions, weak, strong, tolerance_frames, min_fraction
            ):
                parents[weak] = strong
    for region in range(len(boxes)):
        parents[region] = find_root(parents, region)


@kernel
def _is_same_call(
    regions: Regions, weak: int, strong: int, tolerance_frames: int, min_fraction: float
) -> bool:
    """Return whether two regions are synchronous or have harmonically related ridges."""
    start, stop = regions.boxes[weak, 0], regions.boxes[weak, 1]
    parent_start, parent_stop = regions.boxes[strong, 0], regions.boxes[strong, 1]
    overlap = range(max(start, parent_start), min(stop, parent_stop))
    if len(overlap) < max(0.7 * (stop - start), min_fraction * (parent_stop - parent_start)):
        return False
    tolerance = tolerance_frames + (parent_stop - parent_start) // 8
    min_stop_bin = min(regions.boxes[weak, 3], regions.boxes[strong, 3])
    within_octave = max(regions.boxes[weak, 2], regions.boxes[strong, 2]) <= 2 * min_stop_bin
    if (
        within_octave
        and abs(start - parent_start) <= tolerance
        and abs(stop - parent_stop) <= 2 * tolerance
    ):
        return True
    # Short fragments often match a ratio by chance, so accept them only for a strong parent.
    weak_offset = regions.ridge_offsets[weak] - start
    strong_offset = regions.ridge_offsets[strong] - parent_start
    is_strong_parent = False
    for frame in overlap:
        is_strong_parent |= regions.ridge_powers[strong_offset + frame] > _STRONG_PARENT_MIN_POWER
    min_overlap = max(2 * tolerance_frames, (parent_stop - parent_start) // 4)
    if not is_strong_parent and len(overlap) < min_overlap:
        return False
    for ratio in _HARMONIC_RATIOS:
        n_harmonic_frames = 0
        for frame in overlap:
            weak_bin = regions.ridge_bins[weak_offset + frame]
            strong_bin = regions.ridge_bins[strong_offset + frame]
            lower_bin, upper_bin = min(weak_bin, strong_bin), max(weak_bin, strong_bin)
            deviation = abs(upper_bin - ratio * lower_bin)
            n_harmonic_frames += deviation <= 1 + _HARMONIC_TOLERANCE * upper_bin
        if n_harmonic_frames >= 0.6 * len(overlap):
            return True
    return False
