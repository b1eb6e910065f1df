"""Regions of a spectrogram, as run-length encoded sets of pixels."""

from typing import NamedTuple

import numpy as np

from birdmiml.compiled import kernel

DROPPED = -1


class Regions(NamedTuple):
    """Run-length encoded pixel sets, sorted by start frame. All stop indices are exclusive.

    Attributes:
        runs: Rows of `Runs.bounds`, sorted by region and then by frame.
        run_levels: The corresponding rows of `Runs.levels`.
        run_offsets: Region `i` is `runs[run_offsets[i]:run_offsets[i + 1]]`.
        boxes: Rows of (start frame, stop frame, start bin, stop bin).
        excess_db: Each region's level above `edge_db`, summed over its pixels.
        ridge_bins: The bin of maximum power in each frame of each region.
        ridge_powers: The power at each of `ridge_bins`.
        ridge_offsets: Each region's first index in `ridge_bins` and `ridge_powers`.
    """

    runs: np.ndarray
    run_levels: np.ndarray
    run_offsets: np.ndarray
    boxes: np.ndarray
    excess_db: np.ndarray
    ridge_bins: np.ndarray
    ridge_powers: np.ndarray
    ridge_offsets: np.ndarray

    def relabel(self, labels: np.ndarray) -> "Regions":
        """Merge the regions that have equal `labels`, omitting those labelled `DROPPED`."""
        run_counts = self.run_offsets[1:] - self.run_offsets[:-1]
        return group_runs(self.runs, self.run_levels, labels.repeat(run_counts))


def group_runs(runs: np.ndarray, run_levels: np.ndarray, labels: np.ndarray) -> Regions:
    """Build one region per label, omitting the runs labelled `DROPPED`."""
    order = runs[:, 0].astype(np.uint16).argsort(kind="stable")  # 16-bit keys use a radix sort.
    n_labels = labels.max(initial=DROPPED) + 1
    region_indices = np.full(n_labels, DROPPED, np.int64)
    boxes, offsets = np.empty((n_labels, 4), np.int64), np.zeros((2, n_labels + 1), np.int64)
    n_regions = _measure_boxes(runs, labels, order, region_indices, boxes, offsets)
    run_offsets, ridge_offsets = offsets[:, : n_regions + 1].cumsum(axis=1)
    regions = Regions(
        np.empty((run_offsets[-1], runs.shape[1]), np.int32),
        np.empty((run_offsets[-1], 2), np.float32),
        run_offsets,
        boxes[:n_regions],
        np.zeros(n_regions),
        np.zeros(ridge_offsets[-1], np.int64),
        np.zeros(ridge_offsets[-1], np.float32),
        ridge_offsets,
    )
    _distribute_runs(runs, run_levels, labels, order, region_indices, run_offsets.copy(), regions)
    return regions


@kernel
def _measure_boxes(
    runs: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    region_indices: np.ndarray,
    boxes: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Number the labels by start frame, count their runs and frames, and return how many exist."""
    n_regions = 0
    for i in order:
        if labels[i] == DROPPED:
            continue
        frame, low, high, region = runs[i, 0], runs[i, 1], runs[i, 2], region_indices[labels[i]]
        if region == DROPPED:
            region = region_indices[labels[i]] = n_regions
            boxes[region, 0], boxes[region, 2], boxes[region, 3] = frame, low, high
            n_regions += 1
        boxes[region, 1] = frame + 1
        boxes[region, 2], boxes[region, 3] = min(boxes[region, 2], low), max(boxes[region, 3], high)
        counts[0, region + 1] += 1
        counts[1, region + 1] = frame + 1 - boxes[region, 0]
    return n_regions


@kernel
def _distribute_runs(
    runs: np.ndarray,
    run_levels: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    region_indices: np.ndarray,
    write_offsets: np.ndarray,
    regions: Regions,
) -> None:
    for i in order:
        if labels[i] == DROPPED:
            continue
        region, peak, excess_db = region_indices[labels[i]], run_levels[i, 0], run_levels[i, 1]
        row = write_offsets[region]
        write_offsets[region] = row + 1
        for column in range(4):
            regions.runs[row, column] = runs[i, column]
        regions.run_levels[row, 0], regions.run_levels[row, 1] = peak, excess_db
        regions.excess_db[region] += excess_db
        ridge_index = regions.ridge_offsets[region] + runs[i, 0] - regions.boxes[region, 0]
        if peak > regions.ridge_powers[ridge_index]:
            regions.ridge_bins[ridge_index], regions.ridge_powers[ridge_index] = runs[i, 3], peak


@kernel
def find_root(parents: np.ndarray, item: int) -> int:
    """Return the union-find root of `item`, compressing its path in `parents`."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def label_connected_runs(runs: np.ndarray, gap_frames: int, gap_bins: int) -> np.ndarray:
    """Assign the same label to runs within `gap_frames` and `gap_bins` of each other."""
    parents = np.arange(len(runs))
    _join_neighbours(runs, gap_frames, gap_bins, parents)
    return parents


@kernel
def _join_neighbours(runs: np.ndarray, gap_frames: int, gap_bins: int, parents: np.ndarray) -> None:
    first_candidate = 0
    for i in range(len(runs)):
        while runs[first_candidate, 0] < runs[i, 0] - 1 - gap_frames:
            first_candidate += 1
        for j in range(first_candidate, i):
            if runs[j, 1] <= runs[i, 2] + gap_bins and runs[i, 1] <= runs[j, 2] + gap_bins:
                parents[find_root(parents, i)] = find_root(parents, j)
    for i in range(len(runs)):
        parents[i] = find_root(parents, i)
