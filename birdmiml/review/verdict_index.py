"""An in-memory index from stored syllables to their verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.annotations import group_by_file, match_annotations
from birdmiml.domain.result_rows import SyllableRow
from birdmiml.domain.verdicts import Verdict
from birdmiml.review.candidates import get_assigned_label
from birdmiml.survey.results import Results

# After reanalysis with other settings, a syllable can start this far from its verdict's box.
MAX_DRIFT_S = 2.0


class VerdictIndex:
    """The current verdicts of a results directory, valid until its results database changes.

    Methods take `results` because a database connection belongs to one thread.

    Attributes:
        verdicts_by_syllable: The verdict for each reviewed syllable id.
        labels_by_syllable: The assigned label index for each of those ids.
    """

    def __init__(self, results: Results) -> None:
        self.verdicts_by_syllable: dict[int, Verdict] = {}
        self.labels_by_syllable: dict[int, int] = {}
        verdicts = results.get_verdicts()
        self._verdicts_by_file = group_by_file(verdicts)
        self._match_pages(results, verdicts)

    def get_all_verdicts(self) -> list[Verdict]:
        """Return the current verdicts, including those that match no stored syllable."""
        return [verdict for verdicts in self._verdicts_by_file.values() for verdict in verdicts]

    def get_verdicts(self, file: str) -> list[Verdict]:
        return self._verdicts_by_file.get(file, [])

    def reload_verdicts(self, results: Results, changed_verdicts: Sequence[Verdict]) -> None:
        """Update the index after `changed_verdicts` were added to the store or withdrawn."""
        for file, verdicts in group_by_file(changed_verdicts).items():
            for copy in results.get_copies(file):
                self._verdicts_by_file[copy] = results.get_verdicts(copy)
                self._match_pages(results, [replace(verdict, file=copy) for verdict in verdicts])

    def _match_pages(self, results: Results, changed_verdicts: Iterable[Verdict]) -> None:
        """Update the entries of every page within `MAX_DRIFT_S` of a changed verdict."""
        pages = {
            (verdict.file, (verdict.start_s + offset_s) // WINDOW_S * WINDOW_S)
            for verdict in changed_verdicts
            for offset_s in (-MAX_DRIFT_S, MAX_DRIFT_S)
        }
        for file, page_start_s in pages:
            self._match_page(results, file, page_start_s)

    def _match_page(self, results: Results, file: str, page_start_s: float) -> None:
        page_end_s = page_start_s + WINDOW_S
        start_s, end_s = page_start_s - MAX_DRIFT_S, page_end_s + MAX_DRIFT_S
        verdicts = [
            verdict
            for verdict in self._verdicts_by_file[file]
            if start_s <= verdict.start_s < end_s
        ]
        rows = results.database.query_syllables_between(file, start_s, end_s)
        verdict_indices = match_annotations(verdicts, _to_syllables(rows))
        for row, verdict_index in zip(rows, verdict_indices, strict=True):
            if page_start_s <= row.start_s < page_end_s:
                self.verdicts_by_syllable.pop(row.id, None)
                if verdict_index >= 0:
                    self.verdicts_by_syllable[row.id] = verdicts[verdict_index]
                    self.labels_by_syllable[row.id] = get_assigned_label(row)


def _to_syllables(rows: list[SyllableRow]) -> Syllables:
    """Convert the boxes of `rows` to columns, with no outlines or features."""
    boxes = [(row.start_s, row.end_s, row.low_hz, row.high_hz) for row in rows]
    start_s, end_s, low_hz, high_hz = np.array(boxes).reshape(-1, 4).T
    empty_column = np.empty((len(rows), 0))
    return Syllables(start_s, end_s, low_hz, high_hz, empty_column, empty_column)
