"""Runs with a synthetic network, which recognises three of the synthetic species by their band."""

import shutil
from collections import Counter

import pytest

import birdmiml
from birdmiml.errors import UserError
from birdmiml.pretrained.birdnet import BirdNet
from birdmiml.workflow.network import describe_name_matches, parse_location
from synthetic import write_survey
from tests.support.fixtures import CapturingProgress, read_csv_rows, read_tables
from tests.support.network_factory import write_voice_network

WHISTLER, TRILLER, PIPER, DOVE = "Toy Whistler", "Clockwork Triller", "Paper Piper", "Rubber Dove"


@pytest.fixture(scope="module")
def network_path(tmp_path_factory):
    return write_voice_network(tmp_path_factory.mktemp("network"))


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The directory and the scenes of a survey of every species, without lists."""
    directory = tmp_path_factory.mktemp("survey") / "field"
    scenes = write_survey(directory, n_listed=13, species=(WHISTLER, TRILLER, PIPER, DOVE), seed=1)
    (directory / "checklist.csv").unlink()
    return directory, scenes


@pytest.fixture
def run_annotate(survey, network_path, tmp_path):
    def annotate_survey(audio_directory=survey[0], **options):
        defaults = {"embedder": network_path, "out": tmp_path / "out", "images": "none", "jobs": 1}
        return birdmiml.annotate(audio_directory, **defaults | options).folder

    return annotate_survey


@pytest.fixture
def embedded_windows(monkeypatch):
    """One item for each window that the network embeds."""
    windows, embed_window = [], BirdNet.embed_window
    monkeypatch.setattr(
        BirdNet, "embed_window", lambda *arguments: windows.append(1) or embed_window(*arguments)
    )
    return windows


def count_outcomes(results_directory, scenes, column="species"):
    """Count each pair of a syllable's true species and its value in `column`."""
    outcomes = Counter()
    for row in read_csv_rows(results_directory / "syllables.csv"):
        centre_s = (float(row["start_s"]) + float(row["end_s"])) / 2
        for call in scenes[row["file"]].calls:
            if call.start_s < centre_s < call.end_s and float(row["high_hz"]) > call.low_hz:
                outcomes[call.species, row[column]] += 1
    return outcomes


def compute_share(outcomes, species, value):
    return outcomes[species, value] / sum(n for (name, _), n in outcomes.items() if name == species)


def read_column(results_directory, table, column):
    return {row[column] for row in read_csv_rows(results_directory / f"{table}.csv")}


def test_network_names_syllables_without_lists(run_annotate, survey):
    results_directory = run_annotate()
    outcomes = count_outcomes(results_directory, survey[1])
    assert min(compute_share(outcomes, name, name) for name in (WHISTLER, TRILLER, PIPER)) > 0.75
    assert read_column(results_directory, "syllables", "source") - {""} == {"network"}
    assert "Ludus sibilans" in read_column(results_directory, "species", "scientific_name")
    assert len(read_csv_rows(results_directory / "species.csv")) < 3 * len(survey[1])


def test_species_option_sets_spelling_and_rows_and_reports_unknown_names(run_annotate, survey):
    progress, scenes = CapturingProgress(), survey[1]
    results_directory = run_annotate(species=["ludus sibilans", "Paper Pipper"], progress=progress)
    assert "Paper Pipper (did you mean Paper Piper?)" in progress.text
    outcomes = count_outcomes(results_directory, scenes)
    assert compute_share(outcomes, WHISTLER, "ludus sibilans") > 0.75
    assert compute_share(outcomes, TRILLER, "unknown") > 0.6
    rows = read_csv_rows(results_directory / "species.csv")
    assert Counter(row["species"] for row in rows) == dict.fromkeys(
        ["ludus sibilans", "Paper Pipper"], len(scenes)
    )
    assert not {row["present"] for row in rows if row["species"] == "Paper Pipper"} & {"0", "1"}


def test_location_and_deployments_limit_candidates(run_annotate, survey, tmp_path):
    results_directory = run_annotate(location="-30,20")
    assert read_column(results_directory, "species", "species") == {WHISTLER, TRILLER}

    audio_directory = shutil.copytree(survey[0], tmp_path / "field")
    for latitude, expected_sites in (30, {"marsh", "wood"}), (-30, {"marsh"}):
        table = f"site,latitude,longitude\nmarsh,50,0\nwood,{latitude},0\n"
        (audio_directory / "deployments.csv").write_text(table, encoding="utf-8")
        rows = read_csv_rows(run_annotate(audio_directory, out=tmp_path / "sites") / "species.csv")
        assert {
            row["file"].split("/")[0] for row in rows if row["species"] == PIPER
        } == expected_sites


def test_results_do_not_depend_on_jobs_or_cache(
    run_annotate, tmp_path, monkeypatch, embedded_windows
):
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path / "cache"))
    expected = read_tables(run_annotate(jobs=2))
    assert embedded_windows
    embedded_windows.clear()
    assert read_tables(run_annotate(out=tmp_path / "cached")) == expected and not embedded_windows
    progress = CapturingProgress()
    assert read_tables(run_annotate(progress=progress)) == expected
    assert "16 of 16 recordings already done" in progress.text


def test_run_without_network_does_not_erase_its_names(run_annotate):
    run_annotate()
    with pytest.raises(UserError, match="--embedder as before"):
        run_annotate(embedder=None)


@pytest.mark.parametrize(
    ("options", "deleted_file", "expected_message"),
    [
        ({"species": "Toy Whisler"}, None, "did you mean Toy Whistler"),
        ({"species": WHISTLER, "embedder": None}, None, "Add --embedder birdnet"),
        ({"species": WHISTLER}, "voices_Labels.txt", "no label file"),
        ({"location": (50, 0)}, "meta-model.tflite", "no range model"),
    ],
)
def test_invalid_options_are_rejected_before_analysis(
    run_annotate, tmp_path, analysed_files, options, deleted_file, expected_message
):
    network_path = write_voice_network(tmp_path / "network")
    if deleted_file:
        (network_path.parent / deleted_file).unlink()
    with pytest.raises(UserError, match=expected_message):
        run_annotate(**{"embedder": network_path} | options)
    assert not analysed_files


@pytest.mark.parametrize("value", ["91,0", "0,181", "nan,0", "43.6", "43,6,3,9", "north,3", ""])
def test_impossible_coordinates_are_rejected(value):
    with pytest.raises(UserError, match="expected LAT,LON"):
        parse_location(value)


def test_name_report_has_matches_and_suggestions(network_path):
    lines = describe_name_matches(network_path, ["Charta pipiens", "Whistler"], CapturingProgress())
    assert "  Charta pipiens: Charta pipiens, Paper Piper" in lines
    assert lines[-1] == "  Whistler (did you mean Toy Whistler?)"


@pytest.fixture(scope="module")
def fused_model(tmp_path_factory, network_path):
    """A model of lists that omit the Piper, and name the Dove, which the network lacks."""
    directory = tmp_path_factory.mktemp("training")
    write_survey(directory / "field", n_listed=14, n_unlisted=0, species=(WHISTLER, TRILLER, DOVE))
    progress = CapturingProgress()
    options = {"model": directory / "model", "embedder": network_path, "progress": progress}
    result = birdmiml.train(directory / "field", jobs=1, **options)
    assert f"learned from the lists alone: {DOVE}" in progress.text
    return result


def test_lists_and_network_each_name_what_the_other_lacks(run_annotate, survey, fused_model):
    results_directory, scenes = run_annotate(model=fused_model, embedder=None), survey[1]
    names, sources = (
        count_outcomes(results_directory, scenes, key) for key in ("species", "source")
    )
    for species, expected_source in (WHISTLER, "both"), (DOVE, "lists"), (PIPER, "network"):
        assert compute_share(names, species, species) > 0.6
        assert compute_share(sources, species, expected_source) > 0.6
    solo_files = {
        file for file, scene in scenes.items() if {call.species for call in scene.calls} == {PIPER}
    }
    rows = read_csv_rows(results_directory / "syllables.csv")
    assert {row["species"] for row in rows if row["file"] in solo_files} - {"unknown"} == {PIPER}
    row_counts = Counter(row["species"] for row in read_csv_rows(results_directory / "species.csv"))
    assert row_counts[DOVE] == row_counts[WHISTLER] == len(scenes) > row_counts[PIPER]


def test_retraining_does_not_run_the_network(fused_model, network_path, tmp_path, embedded_windows):
    audio_directory = fused_model.model.path.with_name("field")
    table = (audio_directory / "checklist.csv").read_text(encoding="utf-8")
    (checklist_path := tmp_path / "codes.csv").write_text(table.replace(WHISTLER, "TOWH"), "utf-8")
    options = {"checklist": checklist_path, "model": tmp_path / "model", "embedder": network_path}
    model = birdmiml.train(audio_directory, jobs=1, **options).model
    assert not embedded_windows
    # The Whistler's label would otherwise take the syllables of its code.
    assert model.fusion.ignored_labels.tolist() == [0]
