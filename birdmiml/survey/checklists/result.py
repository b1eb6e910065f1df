"""The species lists read from checklists, and the diagnostics of reading them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from birdmiml.domain.species_lists import SpeciesList
from birdmiml.text import format_count, format_truncated_list

_MAX_UNMATCHED_SHOWN = 5


@dataclass(frozen=True)
class UnmatchedRows:
    """The rows of one table that match no audio for the same `reason`."""

    table_name: str
    row_numbers: list[int]
    reason: str

    def format_message(self, max_rows: int | None = None) -> str:
        """Return one line with at most `max_rows` row numbers, or all of them by default."""
        numbers = format_truncated_list(self.row_numbers, max_rows or len(self.row_numbers))
        noun = "rows" if len(self.row_numbers) > 1 else "row"
        return f"{self.table_name} {noun} {numbers}: {self.reason}"


@dataclass
class ChecklistResult:
    """The species lists read from `paths`, with diagnostics.

    Attributes:
        lists: Sorted by their spans.
        n_not_surveyed: Number of readable recordings that no list covers.
        warning_messages: Warnings about the interpretation of the tables.
        unmatched: Rows that were excluded because they match no audio.
    """

    paths: tuple[Path, ...] = ()
    lists: list[SpeciesList] = field(default_factory=list)
    n_not_surveyed: int = 0
    warning_messages: list[str] = field(default_factory=list)
    unmatched: list[UnmatchedRows] = field(default_factory=list)

    @property
    def list_counts(self) -> Counter[str]:
        """The number of lists that contain each species."""
        return Counter(name for species_list in self.lists for name in species_list.species)

    @property
    def uncertain_counts(self) -> Counter[str]:
        """The number of lists in which each species is uncertain."""
        return Counter(name for species_list in self.lists for name, _ in species_list.uncertain)

    @property
    def species(self) -> tuple[str, ...]:
        return tuple(sorted(self.list_counts))

    @property
    def summary(self) -> str:
        n_silent = sum(
            item.complete and not item.species and not item.uncertain for item in self.lists
        )
        n_incomplete = sum(not item.complete for item in self.lists)
        incomplete = f", {n_incomplete:,} not complete" if n_incomplete else ""
        n_uncertain = len(self.uncertain_counts.keys() - self.list_counts.keys())
        uncertain = f", and {n_uncertain:,} only seen or not verified" if n_uncertain else ""
        return (
            f"{format_count(len(self.lists), 'list')} of "
            f"{format_count(len(self.species), 'species')}{uncertain}: "
            f"{n_silent:,} surveyed and silent{incomplete}; "
            f"{format_count(self.n_not_surveyed, 'recording')} not surveyed"
        )

    @property
    def warnings(self) -> list[str]:
        """`warning_messages`, followed by a truncated list of the unmatched rows."""
        limit = _MAX_UNMATCHED_SHOWN
        lines = [rows.format_message(limit) for rows in self.unmatched[:limit]]
        if len(self.unmatched) > limit:
            n_rows = sum(len(rows.row_numbers) for rows in self.unmatched)
            lines[-1] = f"in total, {n_rows:,} rows match no audio; `birdmiml check` lists them"
        return self.warning_messages + lines
