import io
import re
import shutil

import pytest

from tests.support.review_factory import get_file_name, write_results

MEDIA_ROUTES = ("/spectrogram", "/audio")


def iter_requests(client):
    """Yield a method and a matching path for every route, with the token `wrong` in any path."""
    for rule in client.flask_client.application.url_map.iter_rules():
        path = re.sub(r"<any\('?(\w+)[^>]*>", r"\1", rule.rule).replace("<token>", "wrong")
        yield "POST" if "POST" in rule.methods else "GET", re.sub("<[^>]*>", "main.js", path)


@pytest.mark.parametrize("query", [{}, {"token": ""}, {"token": "wrong é"}])
def test_every_route_rejects_request_without_token(client, query):
    query |= {"survey": client.context.session.project.id}
    requests = list(iter_requests(client))
    assert len(requests) > 40
    for method, path in requests:
        response = client.flask_client.open(path, method=method, query_string=query, json={})
        assert (response.status_code, path) == (403, path)
        assert client.context.token not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "birds.invalid"},
        {"Host": "127.0.0.1.invalid"},
        {"Origin": "http://birds.invalid"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_app_rejects_foreign_host_or_origin_despite_token(empty_client, headers):
    assert empty_client.get("/api/state", headers).status_code in (400, 403)
    assert empty_client.post("/api/quit", headers=headers).status_code in (400, 403)
    assert not empty_client.context.quit_event.is_set()
    assert empty_client.get("/api/state", {"Origin": "http://localhost"}).status_code == 200


def test_post_route_rejects_form_content_type(empty_client):
    assert empty_client.post("/api/quit", data="{}", content_type="text/plain").status_code == 415


def test_launch_token_is_valid_once_and_only_for_index_page(empty_client):
    launch_token = empty_client.context.create_launch_token()
    assert empty_client.get("/api/state", token=launch_token).status_code == 403
    assert empty_client.context.token in empty_client.get("/", token=launch_token).location
    assert empty_client.get("/", token=launch_token).status_code == 403


@pytest.mark.parametrize("analysed", [True, False])
def test_media_route_rejects_file_outside_survey(client, tmp_path, analysed):
    shutil.copy(tmp_path / "field" / get_file_name(0), tmp_path / "outside.wav")
    query = {"start_s": 0, "end_s": 2, "analysed": analysed}
    for route in MEDIA_ROUTES:
        assert client.get(route, file=get_file_name(0), **query).status_code == 200
        for file in ("../outside.wav", str(tmp_path / "outside.wav")):
            assert client.get(route, file=file, **query).status_code == 404


def test_file_routes_reject_path_outside_results(client, tmp_path):
    (tmp_path / "outside.txt").write_text("text", encoding="utf-8")
    token, survey_id = client.context.token, client.context.session.project.id
    assert client.get(f"/files/{token}/{survey_id}/syllables.csv").status_code == 200
    for file in ("../outside.txt", "%2e%2e/outside.txt", str(tmp_path / "outside.txt")):
        assert client.get(f"/files/{token}/{survey_id}/{file}").status_code in (308, 404)
    assert client.get(f"/static/{token}/../app.py").status_code == 404
    assert client.get("/api/exports/../archive").status_code == 404


def test_job_routes_reject_path_outside_survey(client, tmp_path):
    outside_path = tmp_path / "outside.txt"
    outside_path.write_text("Wren", encoding="utf-8")
    path_text = str(outside_path)
    for route, body, field in (
        ("run", {"model": path_text}, "model"),
        ("run", {"embedder": path_text}, "embedder"),
        ("run", {"embedder": "birdnet", "species": path_text}, "species"),
        ("exports", {"format": "raven", "species": [path_text]}, "species"),
    ):
        assert client.post(f"/api/{route}", body).json["field"] == field
    assert client.get("/api/state").json["job"] is None


def test_upload_with_directory_in_name_stays_inside_results(client, results_directory):
    client.post("/api/lists/files", data={"file": (io.BytesIO(b"file,species"), "../../é.csv")})
    assert [path.parent for path in results_directory.parent.rglob("*é.csv")] == [
        results_directory / "checklists"
    ]


def test_directory_listing_names_no_file(empty_client, results_directory):
    (results_directory / "child").mkdir()
    listing = empty_client.get("/api/directories", path=str(results_directory))
    assert [child["name"] for child in listing.json["children"]] == ["child"]
    assert "syllables.csv" not in listing.text


def test_request_from_tab_of_another_survey_is_rejected(client, tmp_path):
    previous_id = client.context.session.project.id
    client.post("/api/open", {"path": str(write_results(tmp_path / "other"))})
    assert client.get("/api/summary").status_code == 200
    assert client.get("/api/summary", survey=previous_id).status_code == 409
