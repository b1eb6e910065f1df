import pytest

from birdmiml.errors import UserError
from birdmiml.survey.loader import load_annotations, load_species_lists, open_survey
from birdmiml.survey.reading import ReadingOptions
from tests.support.recording_factory import write_recordings


def test_open_survey_rejects_missing_or_empty_directory(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        open_survey(tmp_path / "card")
    with pytest.raises(UserError, match="no recordings"):
        open_survey(tmp_path)


@pytest.fixture
def audio_directory(tmp_path):
    directory = tmp_path / "audio"
    write_recordings(directory, "a.wav")
    (directory / "checklist.csv").write_text("file,species\na.wav,WR\n")
    (directory / "a.txt").write_text("0\t0.005\tWR\n")
    (directory / "aliases.csv").write_text("alias,species\nWR,Wren\n")
    return directory


@pytest.mark.parametrize(
    ("option_row", "expected"),
    [(None, "Wren"), ("R,Robin", "Wren"), ("WR,Winter Wren", "Winter Wren")],
)
def test_aliases_option_takes_precedence_over_directory_table_for_every_input(
    audio_directory, option_row, expected
):
    options = ReadingOptions()
    if option_row:
        path = audio_directory.parent / "codes.csv"
        path.write_text(f"alias,species\n{option_row}\n")
        options = ReadingOptions(aliases=path)
    survey = open_survey(audio_directory, options)
    annotations, _ = load_annotations(survey)
    assert load_species_lists(survey).species == (expected,)
    assert [annotation.species for annotation in annotations] == [expected]
    assert survey.resolver.resolve_name("WR") == expected


@pytest.mark.parametrize("name", ["checklist.csv", "aliases.csv"])
def test_invalid_table_raises_when_loaded_and_not_when_survey_is_opened(audio_directory, name):
    (audio_directory / name).write_text("")
    survey = open_survey(audio_directory)
    with pytest.raises(UserError, match=f"{name} is empty"):
        load_species_lists(survey)


def test_several_checklists_in_directory_require_explicit_path(audio_directory):
    path = audio_directory / "checklist.tsv"
    path.write_text("file\tspecies\na.wav\tRobin\n")
    survey = open_survey(audio_directory)
    with pytest.raises(UserError, match="--checklist"):
        load_species_lists(survey)
    assert load_species_lists(survey, [path]).species == ("Robin",)


def test_load_species_lists_without_checklist_returns_empty_result(audio_directory):
    (audio_directory / "checklist.csv").unlink()
    result = load_species_lists(open_survey(audio_directory))
    assert (result.paths, result.lists, result.warnings) == ((), [], [])
