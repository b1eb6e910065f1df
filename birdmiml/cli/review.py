"""`birdmiml review`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from birdmiml.cli.launch import Browser, Port, serve_survey
from birdmiml.cli.options import ResultsDirectory
from birdmiml.cli.terminal import Terminal
from birdmiml.text import format_table

if TYPE_CHECKING:
    from birdmiml.review.precision import PrecisionEstimate
    from birdmiml.review.thresholds import SpeciesPrecision

_COLUMN_TITLES = (
    "Species",
    "Syllables",
    "Verdicts",
    "Precision (95%)",
    "Threshold",
    "Kept",
    "Their precision",
)
_NUMERIC_COLUMNS = (1, 2, 4, 5)


def review(
    results_directory: ResultsDirectory,
    port: Port = None,
    browser: Browser = True,
    precision: Annotated[
        bool, Option("--precision", help="Only print each species' precision from the verdicts.")
    ] = False,
    target_precision: Annotated[
        float | None,
        Option(
            metavar="FRACTION",
            help="Only set thresholds for this precision, such as 0.9, and update the tables. "
            "0 removes them.",
        ),
    ] = None,
) -> None:
    """Listen, confirm and correct in a browser."""
    terminal = Terminal()
    if precision or target_precision is not None:
        from birdmiml.workflow.review import measure_precision

        rows = measure_precision(
            results_directory, target_precision=target_precision, progress=terminal
        )
        cells = [_format_row(row) for row in rows]
        terminal.log_info(format_table(_COLUMN_TITLES, cells, right_aligned=_NUMERIC_COLUMNS))
    else:
        serve_survey(results_directory, screen="review", port=port, browser=browser)


def _format_row(row: "SpeciesPrecision") -> list[object]:
    cells = [row.species, row.n_syllables, row.n_verdicts, _format_estimate(row.overall_precision)]
    if row.threshold is None:
        return [*cells, "", "", ""]
    accepted_estimate = _format_estimate(row.accepted_precision)
    return [*cells, f"{row.threshold:.2f}", row.n_accepted, accepted_estimate]


def _format_estimate(precision: "PrecisionEstimate | None") -> str:
    if precision is None:
        return "too few verdicts"
    return f"{precision.estimate:.2f} ({precision.low:.2f} to {precision.high:.2f})"
