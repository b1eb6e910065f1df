"""The steps of `birdmiml review` that need no server: precision, thresholds and table updates."""

import sqlite3
from pathlib import Path

from birdmiml.errors import UserError
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.review.queues import ReviewQueues
from birdmiml.review.thresholds import SpeciesPrecision, build_precision_table, update_thresholds
from birdmiml.survey.results import Results
from birdmiml.workflow.outputs import refresh_outputs

TABLE_WRITE_ERRORS = (OSError, UserError, sqlite3.DatabaseError)


def measure_precision(
    results_directory: Path,
    *,
    target_precision: float | None = None,
    progress: Progress = NULL_PROGRESS,
) -> list[SpeciesPrecision]:
    """Estimate each species' precision from the verdicts, and update the CSV tables.

    Args:
        results_directory: A directory that `annotate` wrote.
        target_precision: If not None, first set the thresholds for this fraction; 0 deletes them.
        progress: Receives messages, and a warning if the tables cannot be written.

    Returns:
        One row for each of the model's species.

    Raises:
        UserError: The results have no model, or the thresholds cannot be set.
    """
    with Results(results_directory) as results:
        if not results.species:
            raise UserError(
                f"{results_directory} was annotated without a model, so precision is undefined; "
                "name sound types in `birdmiml review`, then train and annotate again"
            )
        if warning_message := results.describe_partial_run():
            progress.log_warning(warning_message)
        queues = ReviewQueues(results)
        if target_precision is not None:
            for message in update_thresholds(results, queues, target_precision):
                progress.log_info(message)
        precision_table = build_precision_table(results, queues)
    try:
        refresh_outputs(results_directory)
    except TABLE_WRITE_ERRORS as error:
        log_stale_tables(progress, error)
    return precision_table


def log_stale_tables(progress: Progress, error: Exception) -> None:
    """Warn that `refresh_outputs` failed with `error`."""
    progress.log_warning(f"the verdicts are saved, but not yet in the tables: {error}")
