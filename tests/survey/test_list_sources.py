import pytest
from typer.testing import CliRunner

from birdmiml.cli.app import app
from birdmiml.survey.loader import (
    load_annotations,
    load_prediction_lists,
    load_species_lists,
    open_survey,
)
from birdmiml.survey.reading import ReadingOptions
from tests.support.recording_factory import write_recordings

BIRDNET_TABLE = (
    "Start (s),End (s),Scientific name,Common name,Confidence\n0,3,Pica pica,Magpie,0.6\n"
)


def test_species_directories_give_incomplete_lists_and_no_sites(tmp_path):
    expected = {
        "Noise/a.wav": (set(), True),
        "Pica pica_Magpie,Sitta europaea_Nuthatch/a.wav": ({"Magpie", "Nuthatch"}, False),
        "Sitta_europaea/song/XC12.wav": ({"Sitta europaea"}, False),
        "train/Pica pica_Magpie/a.wav": ({"Magpie"}, False),
    }
    skipped_files = ["-Pica pica_Magpie/a.wav", "Jay/001_unverified_a_1.0s.wav", "loose.wav"]
    write_recordings(tmp_path, *expected, *skipped_files)
    survey = open_survey(tmp_path, ReadingOptions(species_from_directories=True))
    result = load_species_lists(survey)
    assert {item.spans[0].file: (item.species, item.complete) for item in result.lists} == expected
    assert {recording.site for recording in survey.recordings} == {""}
    assert result.n_not_surveyed == 3 and "loose.wav" in result.warnings[1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--species-from-directories"], "Jay"), (["--column", "Who=species"], "Kite")],
)
def test_check_accepts_reading_options(tmp_path, options, expected):
    write_recordings(tmp_path, "Jay/a.wav")
    if expected == "Kite":
        (tmp_path / "checklist.csv").write_text("file,Who\na.wav,Kite")
    result = CliRunner().invoke(app, ["check", str(tmp_path), *options])
    assert result.exit_code == 0 and f"1  {expected}" in result.output


def test_birdnet_results_are_uncertain_lists_and_never_annotations(tmp_path):
    write_recordings(tmp_path, "fen/a.wav", "oak/a.wav")
    (path := tmp_path / "oak/a.BirdNET.results.csv").write_text(BIRDNET_TABLE)
    survey = open_survey(tmp_path)
    (species_list,) = lists = load_species_lists(survey).lists
    assert (species_list.spans[0].file, species_list.uncertain) == ("oak/a.wav", (("Magpie", 0.6),))
    assert load_species_lists(survey, [tmp_path / "oak"]).lists == lists
    assert load_prediction_lists(survey, [path]).lists == lists
    assert load_annotations(survey, [path]) == ([], [])

    (tmp_path / "checklist.csv").write_text("file,species\nfen/a.wav,Jay")
    result = load_species_lists(open_survey(tmp_path))
    assert not result.uncertain_counts and "classifier predictions" in result.warnings[0]
