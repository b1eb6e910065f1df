from datetime import datetime
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile
from typer.testing import CliRunner

from birdmiml.cli.app import app
from birdmiml.domain.verdicts import RIGHT, WRONG, Verdict
from birdmiml.ecology.findings import load_findings
from birdmiml.ecology.selection import ACCEPT_ALL
from birdmiml.ecology.summary import SurveySummary
from birdmiml.errors import UserError
from birdmiml.formats import workbook
from birdmiml.report.summary import style
from birdmiml.report.summary.methods import compose_methods, format_markdown
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results
from birdmiml.workflow.export import export
from tests.support.fixtures import CapturingProgress
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

TIT, FORMULA = "Mésange", "=1+1"
SPECIES = (FORMULA, TIT, "Turdus merula")
CALLS = [(1, TIT, 0.5), (1.5, TIT, 0.9), (4, "unknown", 0.1), (6, TIT, 0.6), (8, SPECIES[2], 0.7)]
RECORDINGS = [
    RecordingSpec("a/x.wav", CALLS, "2025-05-12 23:59:55+10:00", latitude=-33.9, longitude=151.2),
    RecordingSpec("a/y.wav", [(1, TIT, 0.4), (2, FORMULA, 0.8)], "2025-05-14 05:00"),
    RecordingSpec("b/undated.wav", [(3, TIT, 0.8)]),
]


@pytest.fixture
def results_directory(tmp_path):
    return write_results_directory(tmp_path, RECORDINGS, SPECIES)


def read_methods(results_directory):
    with Results(results_directory) as results:
        summary = SurveySummary(load_findings(results))
        return format_markdown(compose_methods(results, summary, ACCEPT_ALL))


def test_export_at_event_level_matches_events_csv_filtered_alike(results_directory):
    arguments = ["--level", "event", "--species", "mésange", "--min-score", "0.6"]
    command = ["export", str(results_directory), "--format", "raven", *arguments]
    assert CliRunner().invoke(app, command).exit_code == 0
    table = pd.read_csv(results_directory / "exports/raven/all.selections.txt", sep="\t")
    events = pd.read_csv(results_directory / "events.csv").query("species == @TIT and score >= 0.6")
    actual = table[["File Offset (s)", "Annotation", "Score"]].values.tolist()
    assert actual == events[["start_s", "species", "score"]].values.tolist()
    assert table["End Time (s)"].tolist()[:2] == [1.75, 6.25]


def test_export_occupancy_applies_species_file_and_min_score(results_directory, tmp_path):
    (species_path := tmp_path / "species.txt").write_text(f"Parus major_{TIT}\nDodo\n", "utf-8")
    progress = CapturingProgress()
    directory = export(
        results_directory, "occupancy", species=species_path, min_score=0.6, progress=progress
    )
    rows = pd.read_csv(directory / "histories.csv", dtype=str, na_filter=False).values.tolist()
    assert rows == [[TIT, "a", "1", "0"], [TIT, "b", "NA", "NA"]]
    assert "skipped 1 name that the results do not have: Dodo" in progress.text


def test_export_of_partial_run_warns_gives_na_and_keeps_earlier_files(tmp_path):
    first, second = (RecordingSpec(f"a/{name}.wav", CALLS, "2025-05-12 05:00") for name in "xy")
    results_directory = write_results_directory(tmp_path, [first, second], SPECIES)
    earlier_path = export(results_directory, "audacity") / "a/y.txt"
    second.pending, progress = True, CapturingProgress()
    write_results_directory(tmp_path, [first, second], SPECIES)
    export(results_directory, "audacity", progress=progress)
    assert earlier_path.exists() and "1 recording not analysed" in progress.text
    histories = pd.read_csv(
        export(results_directory, "occupancy") / "histories.csv", na_filter=False
    )
    assert histories.visit_1.tolist() == ["NA", "1", "1"]
    assert "1 recording not analysed" in (results_directory / "index.html").read_text("utf-8")
    assert "INCOMPLETE" in read_methods(results_directory)


def test_export_summary_without_dates_writes_other_tables_and_one_remedy_line(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(style, "IMAGE_FORMATS", ("svg",))
    names, progress = [f"species {index}" for index in range(12)], CapturingProgress()
    recording = RecordingSpec("x.wav", [(1, name, 0.9) for name in names])
    results_directory = write_results_directory(tmp_path, [recording], names)
    directory = export(results_directory, "summary", progress=progress)
    expected_stems = {"methods", "species_by_site", "species_accumulation"}
    assert {path.stem for path in directory.glob("[a-z]*")} == expected_stems
    remedy_line, _ = progress.text.splitlines()
    assert "no clock time" in remedy_line and "deployments.csv" in remedy_line


def test_summary_skips_polar_day_and_does_not_fill_decades_after_clock_reset(tmp_path):
    recordings = [
        RecordingSpec(f"{year}.wav", [], f"{year}-06-21 12:00+02:00", latitude=78.2, longitude=15.6)
        for year in (1970, 2025)
    ]
    with Results(write_results_directory(tmp_path, recordings)) as results:
        summary = SurveySummary(load_findings(results))
    assert summary.by_sunrise.keys == []
    assert [str(day) for day in summary.by_day.keys] == ["1970-06-21", "1970-06-22", "2025-06-21"]


def test_methods_state_model_effort_and_references(small_survey):
    text = read_methods(small_survey.result.folder)
    for expected in (
        f"birdmiml {version('birdmiml')}",
        f"model digest {small_survey.result.model.id}",
        "22 recordings (1.8 min",
        "trained on 20 species lists",
        "Precision was not measured",
        "Acoustical Society",
    ):
        assert expected in text


def test_methods_state_thresholds_and_measured_precision(tmp_path):
    calls = [(2.0 * index, "*Wren*", 0.9) for index in range(20)]
    recording = RecordingSpec("x.wav", calls, duration_s=40)
    store = VerdictStore(directory := write_results_directory(tmp_path, [recording], ["*Wren*"]))
    verdicts = []
    for start_s, name, score in calls:
        box, answer = (
            ("x.wav", start_s, start_s + 0.25, 3000, 4000),
            RIGHT if start_s > 6 else WRONG,
        )
        verdicts.append(
            Verdict(*box, name, answer == RIGHT, answer, name, score, "model", "sample")
        )
    store.add_verdicts(verdicts)
    store.set_thresholds("model", {"*Wren*": 0.5})
    text = read_methods(directory)
    assert r"discarded: \*Wren\* 0.5" in text
    assert r"0.80 for \*Wren\* (95% interval 0.58–0.92, n = 20)" in text


def test_export_excel_keeps_text_dates_and_missing_values(results_directory, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 50)
    book = openpyxl.load_workbook(export(results_directory, "excel") / "summary.xlsx")
    sheet = book["activity_by_day"]
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["A5"].value) == (FORMULA, "s", TIT)
    assert [cell.value for cell in sheet[5]][1:4] == [datetime(2025, 5, 12), 0.00138889, 1]
    assert book["activity_by_hour"]["D3"].value == "NA"
    assert book["activity_by_hour_2"].max_row - 1 == 3 * 24 - 50
    assert [cell.value for cell in book["events"][3]][-2:] == [
        datetime(2025, 5, 13, 0, 0, 1),
        "+1000",
    ]
    assert book["methods"]["A1"].value.startswith("We analysed 3 recordings")


def test_export_darwin_core_has_only_verified_records_by_default(results_directory):
    add_verdict(results_directory, "a/x.wav", 8, "Turdus merula")
    add_verdict(results_directory, "b/undated.wav", 3, TIT)
    progress = CapturingProgress()
    directory = export(results_directory, "darwin-core", progress=progress)
    (record,) = pd.read_csv(directory / "occurrence.csv").to_dict("records")
    expected = {
        "basisOfRecord": "MachineObservation",
        "scientificName": "Turdus merula",
        "eventDate": "2025-05-13",
        "eventTime": "00:00:03+10:00",
        "decimalLatitude": -33.9,
        "identificationVerificationStatus": "verified",
    }
    assert {term: record[term] for term in expected} == expected
    assert "skipped 1 recording with no start time" in progress.text
    fields = ElementTree.parse(directory / "meta.xml").iterfind(".//{*}field")
    assert [field.get("term") for field in fields] == [
        f"http://rs.tdwg.org/dwc/terms/{term}" for term in record
    ]

    export(results_directory, "darwin-core", include_unverified=True, progress=progress)
    table = pd.read_csv(directory / "occurrence.csv")
    assert table.occurrenceID.nunique() == 4 and record["occurrenceID"] in table.occurrenceID.values
    assert table.identificationVerificationStatus.tolist().count("unverified") == 3
    assert "no coordinates for 2 records" in progress.text and f"{FORMULA}, {TIT};" in progress.text

    export(results_directory, "darwin-core", include_unverified=True, species=f"Parus major_{TIT}")
    names = pd.read_csv(directory / "occurrence.csv")[["scientificName", "vernacularName"]]
    assert names.values.tolist() == [["Parus major", TIT]] * 2


def test_export_clips_writes_best_or_verified_songs_with_original_samples(tmp_path, monkeypatch):
    monkeypatch.setattr("birdmiml.workflow.export.CLIPS_PER_SPECIES", 2)
    results_directory = write_results_directory(tmp_path, RECORDINGS, SPECIES, audio=True)
    directory = export(results_directory, "clips", species=[TIT])
    expected = [f"{TIT}/001_unverified_x_1.0s.wav", f"{TIT}/002_unverified_undated_3.0s.wav"]
    assert pd.read_csv(directory / "clips.csv")["clip"].tolist() == expected
    samples, rate_hz = soundfile.read(directory / expected[0])
    original_samples, _ = soundfile.read(tmp_path / "field/a/x.wav")
    np.testing.assert_array_equal(samples, original_samples[rate_hz // 2 : rate_hz * 9 // 4])

    for start_s, name in ((4, "../CON"), (6, "..")):
        add_verdict(results_directory, "a/x.wav", start_s, name)
    add_verdict(results_directory, "a/y.wav", 1, TIT)
    (tmp_path / "field/a/y.wav").write_bytes((tmp_path / "field/a/x.wav").read_bytes())
    progress = CapturingProgress()
    export(results_directory, "clips", verified_only=True, progress=progress)
    paths = list((results_directory / "exports").rglob("*.wav"))
    assert len(paths) == 2 and {path.parents[1] for path in paths} == {directory}
    assert "changed after `annotate`: a/y.wav" in progress.text


@pytest.mark.parametrize(
    ("format", "options", "expected_message"),
    [
        ("darwin-core", {}, "no verified detection.*--include-unverified"),
        ("darwin-core", {"include_unverified": True, "min_score": 0.95}, "no selected species"),
        ("clips", {}, "cannot be read"),
        ("summary", {"species": "Turdus merla"}, "the nearest is Turdus merula"),
        ("summary", {"min_score": 80}, "--min-score 80: must be from 0 to 1"),
        ("summary", {"min_score": float("nan")}, "must be from 0 to 1"),
        ("raven", {"level": "song"}, "must be one of syllable, event"),
        ("birdnet", {"level": "event"}, "has no such rows"),
    ],
)
def test_export_rejects_options_that_select_nothing_or_are_invalid(
    results_directory, format, options, expected_message
):
    with pytest.raises(UserError, match=expected_message):
        export(results_directory, format, **options)


@pytest.mark.parametrize(
    "recordings",
    [[], [RecordingSpec("x.wav", failed=True)], [RecordingSpec("x.wav", [], "2025-05-12 05:00Z")]],
    ids=["no recording", "failed", "no syllable"],
)
def test_export_of_survey_without_detections_writes_tables_and_no_figures(tmp_path, recordings):
    results_directory, progress = write_results_directory(tmp_path, recordings), CapturingProgress()
    directory = export(results_directory, "summary", progress=progress)
    assert (directory / "species_by_site.csv").is_file() and "no figures" in progress.text
    assert "gave 0 songs" in (directory / "methods.md").read_text(encoding="utf-8")
    assert (export(results_directory, "excel") / "summary.xlsx").is_file()
