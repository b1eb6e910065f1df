import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from birdmiml.cli import app

PRINT_IMPORTS_SCRIPT = """
import sys
from birdmiml.cli import main
try:
    main()
finally:
    print(*sys.modules)
"""


def invoke_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def list_imported_modules(*arguments):
    command = [sys.executable, "-c", PRINT_IMPORTS_SCRIPT, *map(str, arguments)]
    return set(subprocess.check_output(command, encoding="utf-8").splitlines()[-1].split())


@pytest.fixture(autouse=True)
def _prepare_working_directory(small_survey, trained_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("field").mkdir()
    Path("empty").mkdir()
    shutil.copy(next(small_survey.audio_directory.rglob("*.wav")), "field/a.wav")
    shutil.copy(trained_model.path, "model")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("annotate missing", "does not exist"),
        ("annotate empty", "no recordings"),
        ("annotate field --model missing", "no model file"),
        ("annotate field --model field/a.wav", "not a birdmiml model"),
        ("annotate field --checklist missing.csv", "missing.csv"),
        ("annotate field --images some", "best, all, none"),
        ("annotate field --out model", "is a file"),
        ("annotate field --embedder missing.tflite", "missing.tflite"),
        ("train field", "no species lists"),
    ],
)
def test_cli_with_invalid_arguments_prints_one_line_and_exits_2(arguments, expected_message):
    result = invoke_cli(*arguments.split())
    assert result.exit_code == 2 and expected_message in result.stderr
    assert len(result.output.splitlines()) == 1 and not Path("field-results").exists()


def test_cli_exits_1_on_every_run_with_failed_file():
    arguments = "annotate", "field", "--model", "model", "--images", "none"
    assert invoke_cli(*arguments).exit_code == 0
    Path("field/b.wav").touch()
    for _ in range(2):
        result = invoke_cli(*arguments)
        assert result.exit_code == 1 and "b.wav: failed" in result.stderr


def test_help_does_not_import_numpy():
    assert "numpy" not in list_imported_modules("--help")


def test_annotate_with_model_does_not_import_slow_modules():
    arguments = "annotate", "field", "--model", "model", "--images", "none", "--jobs", "1"
    assert invoke_cli(*arguments, "--out", "compiled").exit_code == 0
    slow_modules = {
        "sklearn",
        "scipy.linalg",
        "scipy.signal",
        "librosa",
        "matplotlib",
        "pandas",
        "flask",
    }
    assert not slow_modules & list_imported_modules(*arguments)
