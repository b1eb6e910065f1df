import socket

import pandas as pd
import pytest
from typer.testing import CliRunner

from birdmiml.cli.app import app
from birdmiml.errors import UserError
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.workflow.review import measure_precision
from tests.support.review_factory import (
    N_FILES,
    add_robin_verdicts,
    count_table_verdicts,
    write_results,
)


@pytest.fixture
def results_directory(tmp_path):
    return write_results(tmp_path)


def count_robin_rows(results_directory):
    """Return the number of syllables that the model labels Robin, and of Robin presences."""
    syllables = pd.read_csv(results_directory / "syllables.csv")
    species = pd.read_csv(results_directory / "species.csv")
    return (syllables.model_species == "Robin").sum(), species[
        species.species == "Robin"
    ].present.sum()


def invoke_review(results_directory, *options):
    return CliRunner().invoke(app, ["review", str(results_directory), *options])


def test_target_precision_without_audio_updates_tables_and_zero_reverts_them(
    results_directory, tmp_path
):
    add_robin_verdicts(results_directory)
    (tmp_path / "field").rename(tmp_path / "moved")
    assert "0.83 (0.55 to 0.95)" in invoke_review(results_directory, "--precision").output
    assert "0.50" in invoke_review(results_directory, "--target-precision", "0.95").output
    assert count_robin_rows(results_directory) == (10, 10)
    invoke_review(results_directory, "--target-precision", "0")
    assert count_robin_rows(results_directory) == (12, 10)


def test_results_with_new_model_keep_verdicts_and_reset_precision(results_directory, tmp_path):
    add_robin_verdicts(results_directory)
    measure_precision(results_directory, target_precision=0.95)
    write_results(tmp_path, model_id="second")
    assert count_robin_rows(results_directory) == (12, 10)
    assert count_table_verdicts(results_directory) == N_FILES
    assert not any(row.overall_precision for row in measure_precision(results_directory))


def test_measure_precision_ignores_verdicts_from_best_queue(results_directory):
    add_robin_verdicts(results_directory, "best")
    with pytest.raises(UserError, match="no species has the 10 verdicts"):
        measure_precision(results_directory, target_precision=0.9)


def test_review_command_with_invalid_argument_prints_one_line_and_exits_2(results_directory):
    with socket.create_server(("127.0.0.1", 0)) as bound_socket:
        bound_port = str(bound_socket.getsockname()[1])
        for result, expected_text in (
            (invoke_review(results_directory.parent), "no results"),
            (invoke_review(results_directory, "--target-precision", "90"), "such as 0.9"),
            (invoke_review(results_directory, "--port", bound_port), "pass another --port"),
        ):
            assert (result.exit_code, result.output.count("\n")) == (2, 1)
            assert expected_text in result.output


def test_precision_command_during_run_defers_table_update(results_directory):
    add_robin_verdicts(results_directory)
    with ResultsWriter(results_directory):
        assert "not yet in the tables" in invoke_review(results_directory, "--precision").output
    assert count_table_verdicts(results_directory) == 0
    invoke_review(results_directory, "--precision")
    assert count_table_verdicts(results_directory) == N_FILES
