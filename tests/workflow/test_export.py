from dataclasses import replace

import crowsetta
import pandas as pd
import pytest
from typer.testing import CliRunner

from birdmiml.cli.app import app
from birdmiml.domain.recordings import Recording
from birdmiml.errors import UserError
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.loader import load_annotations, open_survey
from birdmiml.workflow.export import export
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

CALLS = [(1.0, "Wren", 0.9), (2.0, "Wren", 0.6), (4.0, "unknown", 0.1), (9.5, "Robin", 0.7)]
RECORDINGS = [
    RecordingSpec("a/x.wav", CALLS, "2025-05-12 05:00"),
    RecordingSpec("b/failed.wav", start_time="2025-05-13 05:00", failed=True),
    RecordingSpec("b/empty.wav", [], "2025-05-12 05:00"),
    RecordingSpec("b/x.wav", [(3.0, "Robin", 0.8)], "2025-05-15 05:00", 20),
]
BOXES = [(start_s, start_s + 0.25, 3000, 4000, name) for start_s, name, _ in CALLS]
RAVEN_TABLE = "a/x.Table.1.selections.txt"


@pytest.fixture
def results_directory(tmp_path):
    return write_results_directory(tmp_path, RECORDINGS)


@pytest.fixture
def survey(tmp_path):
    """A survey of RECORDINGS with no audio files."""
    (audio_directory := tmp_path / "survey").mkdir()
    recordings = tuple(Recording(spec.file, spec.duration_s) for spec in RECORDINGS)
    return replace(open_survey(audio_directory, allow_empty=True), recordings=recordings)


def read_rows(path, **options):
    return pd.read_csv(path, keep_default_na=False, **options).to_numpy().tolist()


def export_histories(results_directory, **options):
    output_directory = export(results_directory, "occupancy", **options)
    rows = read_rows(output_directory / "histories.csv", dtype=str)
    return {(species, site): " ".join(cells) for species, site, *cells in rows}


@pytest.mark.parametrize(
    ("format", "filename", "reader_name"),
    [("raven", RAVEN_TABLE, "raven"), ("audacity", "a/x.txt", "aud-bbox")],
)
def test_export_boxes_round_trip_through_crowsetta(
    results_directory, format, filename, reader_name
):
    path = export(results_directory, format) / filename
    boxes = crowsetta.formats.by_name(reader_name).from_file(path).to_bbox()
    actual = [
        (round(box.onset, 3), round(box.offset, 3), box.low_freq, box.high_freq, box.label)
        for box in boxes
    ]
    assert actual == BOXES


def test_export_raven_combined_table_offsets_times_by_listed_files_only(results_directory):
    table = pd.read_csv(export(results_directory, "raven") / "all.selections.txt", sep="\t")
    assert table["Selection"].tolist() == [1, 2, 3, 4, 5]
    last_row = table.iloc[-1][["Begin Time (s)", "File Offset (s)", "Begin Path"]]
    assert last_row.tolist() == [13, 3, str(results_directory.parent.resolve() / "field/b/x.wav")]


def test_export_applies_verdicts_thresholds_and_filters(results_directory):
    add_verdict(results_directory, "a/x.wav", 4.0, "=Dipper", proposed="unknown")
    add_verdict(results_directory, "a/x.wav", 9.5, "Robin", is_positive=False)
    VerdictStore(results_directory).set_thresholds("model", {"Wren": 0.8})

    def export_labels(**options):
        path = export(results_directory, "raven", **options) / RAVEN_TABLE
        return [row[7] for row in read_rows(path, sep="\t")]

    assert export_labels() == ["Wren", "unknown", "'=Dipper", "unknown"]
    assert export_labels(named_only=True) == ["Wren", "'=Dipper"]
    assert export_labels(verified_only=True) == ["'=Dipper"]


def test_export_birdnet_writes_best_score_per_species_and_segment(results_directory):
    rows = read_rows(export(results_directory, "birdnet") / "birdnet.csv")
    assert [row[:6] for row in rows] == [
        [0, 3, "Wren", "Wren", 0.9, "a/x.wav"],
        [9, 10, "Robin", "Robin", 0.7, "a/x.wav"],
        [3, 6, "Robin", "Robin", 0.8, "b/x.wav"],
    ]


@pytest.mark.parametrize(("format", "filename"), [("raven", RAVEN_TABLE), ("audacity", "a/x.txt")])
def test_export_file_once_edited_loads_as_annotations_and_is_not_overwritten(
    results_directory, survey, format, filename
):
    path = export(results_directory, format) / filename
    annotation_paths = [results_directory / "exports"]
    annotations, (warning_message,) = load_annotations(survey, annotation_paths)
    assert annotations == [] and "unedited exports" in warning_message
    edited_bytes = path.read_bytes().replace(b"Robin", b"Dipper")
    path.write_bytes(edited_bytes)
    annotations, _ = load_annotations(survey, annotation_paths)
    assert [(round(item.start_s, 3), item.species) for item in annotations] == [(9.5, "Dipper")]

    write_results_directory(results_directory.parent, RECORDINGS[:1])
    result = CliRunner().invoke(app, ["export", str(results_directory), "--format", format])
    assert result.exit_code == 0 and "1 edited file" in result.output
    assert path.read_bytes() == edited_bytes
    assert not list((path.parents[1] / "b").iterdir())


def test_export_keeps_extension_when_stems_collide(tmp_path):
    recordings = [RecordingSpec("x.wav"), RecordingSpec("X.flac")]
    output_directory = export(write_results_directory(tmp_path, recordings), "audacity")
    assert {path.name for path in output_directory.glob("*.txt")} == {"x.wav.txt", "X.flac.txt"}


def test_export_occupancy_writes_na_for_visit_without_effort(results_directory):
    assert export_histories(results_directory) == {
        ("Robin", "a"): "1 NA NA",
        ("Robin", "b"): "0 NA 1",
        ("Wren", "a"): "1 NA NA",
        ("Wren", "b"): "0 NA 0",
    }
    output_directory = results_directory / "exports/occupancy"
    effort_rows = read_rows(output_directory / "effort.csv")
    assert effort_rows == [["a", 0.1667, 0, 0], ["b", 0.1667, 0, 0.3333]]
    visit_dates = [start[:10] for _, start in read_rows(output_directory / "visits.csv")]
    assert visit_dates[1:] == ["2025-05-13", "2025-05-15"]
    assert export_histories(results_directory, visit="1 week")["Robin", "b"] == "1"
    assert export_histories(results_directory, visit="recording")["Robin", "b"] == "0 NA 1"


def test_export_occupancy_splits_long_recording_between_visits(tmp_path):
    recording = RecordingSpec(
        "a/x.wav",
        [(70, "Wren", 0.9)],
        "2025-05-12 23:59",
        duration_s=181,
        present=(-1, 1),
        silent=(False,) * 12 + (True,) * 7,
    )
    histories = export_histories(write_results_directory(tmp_path, [recording]), visit="1min")
    assert histories == {("Robin", "a"): "NA NA NA", ("Wren", "a"): "0 1 NA"}


def test_export_occupancy_applies_verdicts(results_directory):
    add_verdict(results_directory, "b/x.wav", 3.0, "Wren", proposed="Robin")
    histories = export_histories(results_directory)
    assert (histories["Robin", "b"], histories["Wren", "b"]) == ("0 NA 0", "0 NA 1")
    histories = export_histories(results_directory, verified_only=True)
    assert (histories["Wren", "a"], histories["Wren", "b"]) == ("0 NA NA", "0 NA 1")


@pytest.mark.parametrize(
    ("format", "options", "expected_message"),
    [
        ("pdf", {}, "--format pdf: must be one of raven"),
        ("raven", {"visit": "1d"}, "--visit 1d: requires --format occupancy"),
        ("raven", {"verified_only": True}, "has no verified detection"),
        ("occupancy", {"visit": "7"}, "--visit 7: .* such as 30min"),
        ("occupancy", {"visit": "0d"}, "--visit 0d: .* such as 30min"),
        ("occupancy", {"visit": "1d"}, "no recording has a start time"),
    ],
)
def test_export_rejects_invalid_options(tmp_path, format, options, expected_message):
    results_directory = write_results_directory(tmp_path, [RecordingSpec("x.wav")])
    with pytest.raises(UserError, match=expected_message):
        export(results_directory, format, **options)
