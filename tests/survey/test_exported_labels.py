"""A model learns only the exported rows that a person changed or verified."""

import csv
import shutil
import zipfile
from pathlib import Path

import pytest

from birdmiml.survey.loader import load_annotations, load_species_lists, open_survey
from birdmiml.workflow.export import export
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

FILES = {"raven": "x.Table.1.selections.txt", "audacity": "x.txt"}
SYLLABLES = [(0.5, "Wren", 0.9), (2.0, "Wren", 0.6), (4.0, "Robin", 0.7)]


@pytest.fixture
def results_directory(tmp_path):
    recordings = [RecordingSpec("x.wav", calls=SYLLABLES)]
    return write_results_directory(tmp_path / "survey", recordings, audio=True)


def copy_and_load(results_directory, format_name, edit=str):
    """Export, and load an edited copy on a computer that has only the audio."""
    text = (export(results_directory, format_name) / FILES[format_name]).read_text("utf-8")
    audio_directory = results_directory.parents[1] / "elsewhere/audio"
    shutil.copytree(results_directory.parent / "field", audio_directory, dirs_exist_ok=True)
    (audio_directory / FILES[format_name]).write_text(edit(text), "utf-8")
    annotations, _ = load_annotations(open_survey(audio_directory))
    return [(round(annotation.start_s, 3), annotation.species) for annotation in annotations]


@pytest.mark.parametrize("format_name", FILES)
def test_copied_export_gives_only_changed_and_verified_rows(results_directory, format_name):
    assert copy_and_load(results_directory, format_name) == []
    renamed = copy_and_load(
        results_directory, format_name, lambda text: text.replace("Robin", "Jay")
    )
    assert renamed == [(4.0, "Jay")]
    add_verdict(results_directory, "x.wav", 2.0, "Wren")
    assert copy_and_load(results_directory, format_name) == [(2.0, "Wren")]


@pytest.mark.parametrize(
    ("format_name", "old", "new"),
    [("raven", "0.7\t0", "0.7\tyes"), ("audacity", "Robin", "Robin!")],
)
def test_row_marked_as_verified_is_learned(results_directory, format_name, old, new):
    actual = copy_and_load(results_directory, format_name, lambda text: text.replace(old, new))
    assert actual == [(4.0, "Robin")]


def test_audacity_export_saved_without_frequencies_is_still_recognised(results_directory):
    def save_again(text):
        return "\n".join([*text.splitlines()[::2], "7.104535\t7.530012\tJay"])

    assert copy_and_load(results_directory, "audacity", save_again) == [(7.105, "Jay")]


@pytest.mark.parametrize("name", ["birdnet.csv", "BirdNET_CombinedTable.csv"])
def test_birdnet_export_is_not_evidence(results_directory, name):
    add_verdict(results_directory, "x.wav", 4.0, "Robin")
    path = export(results_directory, "birdnet") / name
    result = load_species_lists(open_survey(results_directory.parent / "field"), [path])
    assert result.species == ("Robin",) and not result.uncertain_counts


@pytest.mark.parametrize(
    ("directory", "name", "delimiter", "name_heading", "path_heading"),
    [
        ("plain", "BirdNET_CombinedTable.csv", ",", "Common name", "File"),
        ("May, 2025", "BirdNET_SelectionTable.txt", "\t", "Common Name", "Begin Path"),
    ],
)
def test_birdnet_export_can_be_split_without_quoting_and_has_absolute_paths(
    tmp_path, directory, name, delimiter, name_heading, path_heading
):
    recordings = [RecordingSpec("x.wav", calls=[(1.0, "Tit, Coal/x", 0.9)])]
    results = write_results_directory(tmp_path / directory, recordings, ["Tit, Coal/x"], audio=True)
    lines = (export(results, "birdnet") / name).read_text("utf-8").splitlines()
    (row,) = csv.DictReader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    assert lines[0].startswith(("Start (s)", "Selection"))
    assert (row[name_heading], row["Confidence"]) == ("Tit Coal_x", "0.9")
    assert Path(row[path_heading]).is_absolute() and Path(row[path_heading]).is_file()


@pytest.mark.parametrize("format_name", FILES)
def test_released_export_gives_only_changed_rows(tmp_path, format_name):
    zipfile.ZipFile(Path(__file__).parents[1] / "released/stores-1.zip").extractall(tmp_path)
    (path,) = (tmp_path / "results/exports" / format_name).glob("wood/*0512_050000.*")
    for edited_path in (tmp_path / "audio").rglob("*.txt"):
        edited_path.unlink()
    copy_path = Path(shutil.copy(path, tmp_path / "audio/wood"))
    assert load_annotations(open_survey(tmp_path / "audio"))[0] == []

    lines = path.read_text("utf-8").split("\n")
    row_index, column = (1, 7) if format_name == "raven" else (0, 2)
    cells = lines[row_index].split("\t")
    lines[row_index] = "\t".join([*cells[:column], "Jay", *cells[column + 1 :]])
    copy_path.write_text("\n".join(lines), "utf-8")
    assert [item.species for item in load_annotations(open_survey(tmp_path / "audio"))[0]] == [
        "Jay"
    ]
    copy_path.replace(path)
    assert [
        item.species for item in load_annotations(open_survey(tmp_path / "audio"), [path])[0]
    ] == ["Jay"]
    # Without the original predictions, the edit verifies the whole file, as it did in that release.
    (tmp_path / "results/results.sqlite").unlink()
    assert len(load_annotations(open_survey(tmp_path / "audio"), [path])[0]) > 1
