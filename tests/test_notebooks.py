import json
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_notebook(tmp_path, monkeypatch):
    """Run a notebook's cells in a copy of its surroundings, and return its variables."""
    shutil.copytree(ROOT / "recordings", tmp_path / "recordings")
    monkeypatch.chdir(shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks"))

    def run_cells(name):
        variables = {}
        for cell in json.loads(Path(name).read_text(encoding="utf-8"))["cells"]:
            if cell["cell_type"] == "code":
                assert not cell["outputs"], "clear the outputs before committing"
                exec("".join(cell["source"]), variables)
        return variables

    return run_cells


def test_recordings_notebook_labels_and_exports_demo(run_notebook):
    variables = run_notebook("recordings_to_pictures.ipynb")
    assert len(set(variables["unlisted"]["species"]) - {"unknown"}) == 6
    assert Path("demo-results/exports/raven/all.selections.txt").is_file()


def test_learners_notebook_gains_from_label_sets(run_notebook):
    variables = run_notebook("learners_on_a_table.ipynb")
    assert variables["transductive"] > variables["inductive"] > 0.7
