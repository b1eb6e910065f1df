"""Label placement: near the target, covering few syllables and overlapping no other label."""

import numpy as np

from birdmiml.report.geometry import Box

_CELL_PX = 6
_GAP_PX = 3
_OCCLUSION_COST_PX = 160  # The displacement that costs as much as lying entirely on syllables.


class LabelPlacer:
    """Allocates non-overlapping label boxes on a grid within `area`.

    `syllable_mask` is bool (area.height, area.width), true on the pixels of syllables.
    """

    def __init__(self, area: Box, syllable_mask: np.ndarray) -> None:
        self._area = area
        self._label_boxes: list[Box] = []
        cells = syllable_mask[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX]
        self._summed_area = np.pad(cells.cumsum(0).cumsum(1), ((1, 0), (1, 0))).astype(np.float32)

    def place_label(self, width: int, height: int, target: Box, max_cost_px: float) -> Box | None:
        """Allocate the lowest-cost box near `target`, or None if none is under `max_cost_px`."""
        n_columns, n_rows = -(-width // _CELL_PX), -(-height // _CELL_PX)
        sums = self._summed_area
        n_occluded = sums[n_rows:, n_columns:] - sums[n_rows:, :-n_columns]
        n_occluded -= sums[:-n_rows, n_columns:] - sums[:-n_rows, :-n_columns]
        tops = self._area.top + _CELL_PX * np.arange(n_occluded.shape[0], dtype=np.float32)
        lefts = self._area.left + _CELL_PX * np.arange(n_occluded.shape[1], dtype=np.float32)

        top_above, top_below = target.top - _GAP_PX - height, target.bottom + _GAP_PX
        y_cost = np.minimum(np.abs(tops - top_above), np.abs(tops - top_below) + 2 * _CELL_PX)
        centre_x = min(max(target.left + target.width / 2, lefts[0] + 1), lefts[-1] + width - 1)
        x_offsets = np.abs(lefts + width / 2 - centre_x)
        # Leader lines are vertical, so a label must span the centre of its target.
        x_cost = np.where(x_offsets < width / 2, 0.2 * x_offsets, np.float32(np.inf))
        cost = n_occluded * (_OCCLUSION_COST_PX / (n_columns * n_rows)) + y_cost[:, None] + x_cost
        for box in self._label_boxes:
            rows = tops.searchsorted([box.top - height - _GAP_PX, box.bottom + _GAP_PX])
            columns = lefts.searchsorted([box.left - width - _GAP_PX, box.right + _GAP_PX])
            cost[slice(*rows), slice(*columns)] = np.inf

        row, column = np.unravel_index(cost.argmin(), cost.shape)
        if not cost[row, column] < max_cost_px:
            return None
        self._label_boxes.append(Box(int(lefts[column]), int(tops[row]), width, height))
        return self._label_boxes[-1]
