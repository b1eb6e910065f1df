"""The comparison of two models as a CSV table, a text table and a plot."""

from pathlib import Path

import numpy as np

from birdmiml.evaluation.comparison import ModelComparison, ScoreChange
from birdmiml.formats.tables.writer import write_csv
from birdmiml.report.colours import PALETTE
from birdmiml.report.evaluation import create_species_figure, draw_counts, save_figure
from birdmiml.text import format_table

COMPARISON_CAVEAT = (
    "F1 combines precision and recall. About one unchanged species in 20 can seem to change by "
    "chance, so read the pooled row first."
)
_COLUMNS = "species", "lists", "old_f1", "new_f1", "change", "change_low", "change_high", "verdict"


def write_comparison_csv(path: Path, comparison: ModelComparison) -> None:
    """Write the pooled row, and then a row for each species."""
    rows = (
        [
            item.species,
            item.n_lists,
            *(
                value and round(value, 3)
                for value in (item.old_f1, item.new_f1, item.change, item.low, item.high)
            ),
            item.verdict,
        ]
        for item in _list_changes(comparison)
    )
    write_csv(path, _COLUMNS, rows)


def format_comparison_table(comparison: ModelComparison) -> str:
    """Format the rows of `write_comparison_csv` as aligned text."""
    headers = "Species", "Lists", "Old F1", "New F1", "Change", "95% interval", "Verdict"
    rows = [
        [
            item.species,
            f"{item.n_lists:,}",
            *("-" if f1 is None else f"{f1:.2f}" for f1 in (item.old_f1, item.new_f1)),
            "-" if item.change is None else f"{item.change:+.2f}",
            "-" if item.change is None else f"{item.low:+.2f} to {item.high:+.2f}",
            item.verdict,
        ]
        for item in _list_changes(comparison)
    ]
    return format_table(headers, rows, right_aligned=range(1, 6))


def write_comparison_plot(path: Path, comparison: ModelComparison, subtitle: str) -> None:
    """Write a PNG of each change and its interval. `subtitle` describes the test."""
    changes = _list_changes(comparison)
    texts = "Is the new model better?", subtitle, COMPARISON_CAVEAT
    figure, (panel,) = create_species_figure(
        [(item.species, item.verdict) for item in changes], 1, *texts
    )
    # An undefined value becomes NaN, which is not plotted.
    values = np.array([(item.change, item.low, item.high) for item in changes], float)
    rows = range(len(changes))
    panel.axvline(0, c="0.4", lw=0.8)
    panel.hlines(rows, values[:, 1], values[:, 2], PALETTE[0], lw=1.2)
    panel.plot(values[:, 0], rows, "o", c=PALETTE[0], ms=5)
    panel.set_xlim(-1.05, 1.05)
    panel.set_title("Change in F1, with its 95% interval", size=10)
    draw_counts(panel, [item.n_lists for item in changes], "lists")
    save_figure(path, figure)


def _list_changes(comparison: ModelComparison) -> tuple[ScoreChange, ...]:
    return comparison.overall, *comparison.species
