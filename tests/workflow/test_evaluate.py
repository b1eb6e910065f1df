import shutil

import numpy as np
import pytest
from PIL import Image

from birdmiml.errors import UserError
from birdmiml.evaluation import ratings
from birdmiml.workflow.evaluate import evaluate
from synthetic import write_survey
from tests.support.fixtures import CapturingProgress, read_csv_rows, start_cli_process


def test_evaluate_with_labels_scores_lists_and_syllables_by_site(small_survey, tmp_path):
    audio_directory, scenes, _ = small_survey
    labels_directory = tmp_path / "labels"
    for file, scene in scenes.items():
        label_path = (labels_directory / file).with_suffix(".txt")
        label_path.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"{call.start_s}\t{call.end_s}\t{call.species}\n" for call in scene.calls)
        label_path.write_text("".join(lines), encoding="utf-8")
    progress = CapturingProgress()
    result = evaluate(
        audio_directory, labels=labels_directory, out=tmp_path / "out", progress=progress
    )

    species_cells = [row["species"] for row in read_csv_rows(audio_directory / "checklist.csv")]
    rows = read_csv_rows(result.folder / "evaluation.csv")
    assert len(rows) == 3
    for row in rows:
        assert int(row["lists"]) == sum(row["species"] in cell for cell in species_cells)
        assert min(float(row["precision"]), float(row["syllable_precision"])) > 0.6
    assert "grouped by site" in progress.text
    assert "List accuracy is not syllable accuracy" in progress.text
    with Image.open(result.folder / "evaluation.png") as plot:
        assert plot.format == "PNG"


def test_evaluate_does_not_trust_randomly_listed_species(tmp_path):
    audio_directory = tmp_path / "audio"
    scenes = write_survey(audio_directory, n_listed=24, n_unlisted=0, duration_s=3)
    mislabelled_files = set(np.random.default_rng(0).choice(list(scenes), 8, replace=False))
    lines = ["file,species"]
    for file, scene in scenes.items():
        species = [*scene.species, "Ghost"] if file in mislabelled_files else scene.species
        lines.append(f"{file},{';'.join(species)}")
    (audio_directory / "checklist.csv").write_text("\n".join(lines), encoding="utf-8")
    evaluations = evaluate(audio_directory, out=tmp_path / "out").species
    rating_by_species = {evaluation.species: evaluation.rating for evaluation in evaluations}
    assert rating_by_species.pop("Ghost") in (ratings.DISTRUST, ratings.CHECK)
    assert ratings.TRUST in rating_by_species.values()


def test_evaluate_rejects_survey_without_lists_or_with_one_recording(small_survey, tmp_path):
    audio_directory = tmp_path / "audio"
    audio_directory.mkdir()
    source_path = small_survey.audio_directory / next(iter(small_survey.scenes))
    shutil.copy(source_path, audio_directory / "a.wav")
    process = start_cli_process("evaluate", audio_directory, cwd=tmp_path)
    assert "no species lists" in process.communicate()[1]
    assert process.returncode == 2
    (audio_directory / "checklist.csv").write_text("file,species\na.wav,Wren\n", encoding="utf-8")
    with pytest.raises(UserError, match="two or more recordings"):
        evaluate(audio_directory, out=tmp_path / "out")
