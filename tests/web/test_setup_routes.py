"""The routes that prepare a run, and the exchange of a results directory with the command line."""

import io
import shutil
from contextlib import closing

import pytest

import birdmiml
from birdmiml.progress import NULL_PROGRESS
from birdmiml.survey.loader import load_species_lists, open_survey
from birdmiml.survey.reading import ReadingOptions
from birdmiml.web.context import AppContext
from birdmiml.web.jobs.process import StatusProgress
from birdmiml.web.jobs.records import JobRequest, JobStatus, RunOptions
from birdmiml.web.jobs.tasks import run_retrain
from birdmiml.web.project import Project
from synthetic import SPECIES, write_survey
from tests.support.app_driver import ApiClient
from tests.support.fixtures import read_csv_rows
from tests.support.review_factory import get_file_name


def test_open_route_names_field_of_each_invalid_path(empty_client, results_directory, tmp_path):
    audio_directory = tmp_path / "field"
    (tmp_path / "empty").mkdir()
    other_directory = tmp_path / "other"
    other_directory.mkdir()
    shutil.copy(audio_directory / get_file_name(0), other_directory / "copy.wav")
    for path, out, field, expected_text in (
        ("", "", "path", "enter the path"),
        ("a\0b", "", "path", "not a valid path"),
        (tmp_path / "absent", "", "path", "does not exist"),
        (tmp_path / "empty", "", "path", "no recordings"),
        (audio_directory, audio_directory / "out", "out", "inside the audio directory"),
        (other_directory, results_directory, "out", "other recordings"),
    ):
        response = empty_client.post("/api/open", {"path": str(path), "out": str(out)}).json
        assert (response["field"], expected_text in response["error"]) == (field, True), response
    assert empty_client.context.session is None


def test_listening_checklist_is_read_as_saved_by_ordinary_reader(client, results_directory):
    lists = [
        {"file": get_file_name(0), "species": ["Tit, Great"]},
        {"file": get_file_name(1), "species": ["=Wren", "Mésange"], "complete": False},
        {"file": get_file_name(2), "species": []},
        {"file": get_file_name(3), "species": ["Mésange"], "start_s": 1, "end_s": 3},
        {"file": get_file_name(4), "species": ["Owl"]},
    ]
    for species_list in lists:
        assert client.post("/api/lists/save", species_list).status_code == 200
    client.post("/api/lists/delete", lists.pop())
    survey = open_survey(results_directory.parent / "field")
    result = load_species_lists(survey, [results_directory / "listening-checklist.csv"])
    actual = {
        item.spans[0].file: (item.species, item.complete, item.spans[0].start_s)
        for item in result.lists
    }
    assert actual == {
        item["file"]: (set(item["species"]), item.get("complete", True), item.get("start_s", 0))
        for item in lists
    }


def test_list_route_keeps_added_column_and_rejects_missing_one(client, results_directory):
    path, body = results_directory / "listening-checklist.csv", {"file": get_file_name(1)}
    text = f"file;species;complete;notes\n{get_file_name(0)};Wren;0.0;windy\n"
    path.write_text(text, encoding="utf-8")
    client.post("/api/lists/save", body)
    actual = [(row["species"], row["complete"], row["notes"]) for row in read_csv_rows(path)]
    assert actual == [("Wren", "0", "windy"), ("none", "1", "")]
    path.write_text(text.replace("species", "heard today"), encoding="utf-8")
    assert "needs the columns" in client.post("/api/lists/save", body).json["error"]


def test_list_route_rejects_unknown_file_and_name_with_separator(client):
    assert client.post("/api/lists/save", {"file": "other.wav"}).status_code == 404
    response = client.post("/api/lists/save", {"file": get_file_name(0), "species": ["a;b"]})
    assert response.json["field"] == "species"


def test_sites_route_keeps_other_columns_and_leaves_audio_directory_unchanged(client, tmp_path):
    table_path = tmp_path / "field" / "deployments.csv"
    table_text = "Location,card,notes\nReeds,marsh,flooded\n"
    table_path.write_text(table_text, encoding="utf-8")
    rows = client.get("/api/sites").json["rows"]
    rows[0] |= {"site": "Fen", "latitude": "52.3", "longitude": "-0.2"}
    assert client.post("/api/sites", {"rows": rows}).status_code == 200

    assert table_path.read_text(encoding="utf-8") == table_text
    assert client.get("/api/sites").json["rows"][0]["notes"] == "flooded"
    options = ReadingOptions(deployments=tmp_path / "field-results" / "deployments.csv")
    recordings = open_survey(tmp_path / "field", options).recordings
    assert {(item.site, item.longitude) for item in recordings} == {("Fen", -0.2), ("bois é", None)}


def test_model_upload_rejects_other_file_and_lists_valid_model(client, trained_model):
    response = client.post("/api/models", data={"file": (io.BytesIO(b"text"), "a.birdmiml")})
    assert response.json["field"] == "model"
    model_stream = io.BytesIO(trained_model.path.read_bytes())
    path = client.post("/api/models", data={"file": (model_stream, "a.birdmiml")}).json["path"]
    assert [model["path"] for model in client.get("/api/run").json["models"]] == [path]


def test_project_adopts_checklist_of_later_command_line_run(small_survey, tmp_path):
    checklist_path, results_directory = tmp_path / "elsewhere.csv", tmp_path / "out"
    shutil.copy(small_survey.audio_directory / "checklist.csv", checklist_path)
    Project(results_directory, small_survey.audio_directory).update_inputs(checklists=["old.csv"])
    birdmiml.annotate(
        small_survey.audio_directory,
        model=small_survey.result.model.path,
        checklist=checklist_path,
        out=results_directory,
        images="none",
        jobs=1,
    )
    project = Project(results_directory)
    assert project.get_checklists() == [checklist_path]
    project.update_inputs(checklists=["new.csv"])
    moved_directory = results_directory.rename(tmp_path / "moved")
    assert Project(moved_directory).get_checklists() == [moved_directory / "new.csv"]


def test_retrain_task_with_only_sound_type_verdicts_trains_first_model(tmp_path):
    audio_directory, results_directory = tmp_path / "my field", tmp_path / "out"
    write_survey(audio_directory, n_listed=6, n_unlisted=0, species=SPECIES[:2])
    (audio_directory / "checklist.csv").unlink()
    birdmiml.annotate(audio_directory, out=results_directory, images="none", jobs=1)
    with closing(AppContext()) as context:
        client, project = ApiClient(context), context.open_survey(results_directory).project
        for label, species in (("type 1", "Wren"), ("type 2", "Robin")):
            tiles = client.get("/api/grid", label=label).json["items"]
            syllables = [syllable for tile in tiles for syllable in tile["syllables"]]
            body = {"answer": "other", "species": species, "model": "", "syllables": syllables}
            client.post("/api/verdicts", body)
        request = JobRequest(
            kind="retrain", inputs=project.inputs, options=RunOptions(), new_model="new.birdmiml"
        )
        run_retrain(project, request, NULL_PROGRESS)
        assert not client.get("/api/comparison").json["can_revert"]
        assert client.get("/api/labels").json["species"] == ["Robin", "Wren"]
    rows = read_csv_rows(results_directory / "species.csv")
    assert {row["species"] for row in rows} == {"Wren", "Robin"}


def test_job_messages_name_screens_instead_of_commands_and_are_not_repeated():
    progress = StatusProgress(JobStatus())
    for message in ("verify some with `birdmiml review`", "run `annotate` again") * 2:
        progress.log_warning(message)
    progress.log_warning("--model a is older than b, which labelled these results")
    actual = [message.text for message in progress.status.messages]
    assert actual == ["verify some in Review", "run the analysis again"]


def test_network_upload_selects_network_and_not_its_label_or_range_file(client):
    def upload_files(*names):
        files = [(io.BytesIO(name.encode()), name) for name in names]
        return client.post("/api/networks", data={"file": files}).json

    assert upload_files("Labels.txt")["field"] == "embedder"
    assert upload_files("a.tflite", "a_MData_Model.tflite")["path"] == "networks/a.tflite"
    assert client.get("/api/run").json["network_files"] == ["networks/a.tflite"]


def test_progress_estimates_remaining_time_without_first_increment(monkeypatch):
    clock_s = [0.0]
    monkeypatch.setattr("birdmiml.web.jobs.process.monotonic", lambda: clock_s[0])
    status = JobStatus()
    with StatusProgress(status).track_progress("Labelling", 10) as advance:
        for time_s in (60, 62, 64):
            clock_s[0] = time_s
            advance(1)
        assert (status.fraction, status.remaining_s) == (0.3, pytest.approx(14))
