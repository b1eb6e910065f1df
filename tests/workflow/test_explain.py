import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import birdmiml
from birdmiml.cli.app import app
from birdmiml.workflow.explain import explain
from synthetic import SPECIES, write_survey


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    root = tmp_path_factory.mktemp("explain")
    write_survey(root / "audio", n_listed=16, n_unlisted=0, species=SPECIES[:3])
    birdmiml.train(root / "audio", model=root / "marsh.birdmiml", jobs=1)
    return root / "marsh.birdmiml"


def invoke_explain(*arguments):
    return CliRunner().invoke(app, ["explain", *map(str, arguments)])


def test_explain_gives_distinct_species_short_keys_with_high_agreement(model_path):
    explanations = explain(model_path)
    assert len(explanations) == 3
    for explanation in explanations:
        assert 1 <= len(explanation.key.conditions) <= 8
        assert min(explanation.agreement) > 0.7
    with Image.open(model_path.with_name("marsh-keys") / "sheet-1.png") as sheet:
        saturation = np.asarray(sheet.convert("HSV"))[..., 1]
    assert all((panel > 100).any() for panel in np.array_split(saturation, 3))


def test_explain_matches_species_ignoring_case_and_suggests_on_typo(model_path, tmp_path):
    name = explain(model_path, out=tmp_path / "all")[1].species
    result = invoke_explain(model_path, f" {name.upper()} ", "--out", tmp_path / "single")
    assert result.exit_code == 0 and result.output.startswith(name)
    (sheet_path,) = (tmp_path / "single").iterdir()
    assert str(sheet_path) in result.output

    result = invoke_explain(model_path, name[:-1])
    assert result.exit_code == 2 and f"did you mean {name}?" in result.output


def test_explain_rejects_invalid_model_file_with_one_line_and_no_output(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(b"Wren")
    result = invoke_explain(path)
    assert result.exit_code == 2 and len(result.output.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [path]
