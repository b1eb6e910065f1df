"""The start screen, and the state that every screen polls."""

import os
from importlib.metadata import version
from pathlib import Path

from flask import Blueprint, abort, request

from birdmiml.domain.recordings import AUDIO_SUFFIXES
from birdmiml.errors import UserError
from birdmiml.hashing import compute_fingerprint
from birdmiml.storage.results_database import DATABASE_FILE, read_store_version
from birdmiml.survey.scanner import scan_directory
from birdmiml.web.context import get_context
from birdmiml.web.fields import attribute_errors, parse_directory
from birdmiml.web.project import is_results_directory
from birdmiml.web.recent_surveys import (
    install_demo,
    load_recent_surveys,
    suggest_results_directory,
)
from birdmiml.web.responses import JsonObject
from birdmiml.web.schemas import EmptyRequest, OpenRequest
from birdmiml.web.session import SurveySession

MAX_LISTED_DIRECTORIES = 2000

blueprint = Blueprint("start", __name__, url_prefix="/api")


@blueprint.get("/state")
def get_state() -> JsonObject:
    session = get_context().session
    return {
        "survey": _serialise_survey(session) if session else None,
        "job": _serialise_job(session) if session else None,
    }


@blueprint.get("/recent")
def get_recent_surveys() -> JsonObject:
    surveys = [
        survey.model_dump(mode="json")
        | {
            "name": survey.audio_directory.name or str(survey.audio_directory),
            "has_results": (survey.results_directory / DATABASE_FILE).is_file(),
        }
        for survey in load_recent_surveys()
    ]
    return {"surveys": surveys, "version": version("birdmiml")}


@blueprint.get("/directories")
def list_directories() -> JsonObject:
    """List the subdirectories of `path`, by default the home directory. No file is named."""
    with attribute_errors("path"):
        directory = parse_directory(request.args.get("path") or str(Path.home()))
        with os.scandir(directory) as iterator:
            entries = [entry for entry in iterator if not entry.name.startswith(".")]
    names = sorted((entry.name for entry in entries if _is_directory(entry)), key=str.casefold)
    return {
        "path": str(directory),
        "parent": str(directory.parent) if directory.parent != directory else None,
        "children": [
            {"name": name, "path": str(directory / name)} for name in names[:MAX_LISTED_DIRECTORIES]
        ],
        "n_recordings": sum(entry.name.lower().endswith(AUDIO_SUFFIXES) for entry in entries),
        "roots": [{"name": path.name or str(path), "path": str(path)} for path in _list_roots()],
    }


@blueprint.post("/open")
def open_survey() -> JsonObject:
    """Open an audio directory, or a results directory that records one."""
    body, context = OpenRequest.model_validate(request.json), get_context()
    with attribute_errors("path"):
        directory = parse_directory(body.path)
        if is_results_directory(directory):
            context.open_survey(directory)
            return get_state()
        if not scan_directory(directory).audio_files:
            raise UserError(
                f"no recordings in {directory}; "
                "choose a directory with WAV, FLAC, MP3, Ogg or AIFF files"
            )
    with attribute_errors("out"):
        results_directory = suggest_results_directory(directory)
        if body.out.strip():
            results_directory = parse_directory(body.out, must_exist=False)
        context.open_survey(results_directory, directory)
    return get_state()


@blueprint.post("/recent/<survey_id>")
def open_recent_survey(survey_id: str) -> JsonObject:
    EmptyRequest.model_validate(request.json)
    survey = next((survey for survey in load_recent_surveys() if survey.id == survey_id), None)
    if survey is None:
        abort(404, "That survey no longer exists. Choose its audio directory instead.")
    has_results = (survey.results_directory / DATABASE_FILE).is_file()
    audio_directory = None if has_results else survey.audio_directory
    get_context().open_survey(survey.results_directory, audio_directory)
    return get_state()


@blueprint.post("/demo")
def open_demo() -> JsonObject:
    EmptyRequest.model_validate(request.json)
    audio_directory = install_demo()
    get_context().open_survey(suggest_results_directory(audio_directory), audio_directory)
    return get_state()


@blueprint.post("/launch-token")
def create_launch_token() -> JsonObject:
    EmptyRequest.model_validate(request.json)
    return {"token": get_context().create_launch_token()}


@blueprint.post("/quit")
def quit_server() -> JsonObject:
    EmptyRequest.model_validate(request.json)
    get_context().quit_event.set()
    return {}


def _serialise_survey(session: SurveySession) -> JsonObject:
    """`version` changes whenever the results database does."""
    project = session.project
    return {
        "id": project.id,
        "name": project.audio_directory.name or str(project.audio_directory),
        "audio_directory": str(project.audio_directory),
        "results_directory": str(project.results_directory),
        "is_audio_missing": not project.audio_directory.is_dir(),
        "has_results": project.has_results(),
        "has_comparison": session.jobs.files.comparison.exists(),
        "version": compute_fingerprint(read_store_version(project.results_directory))[:8],
    }


def _serialise_job(session: SurveySession) -> JsonObject | None:
    if (job := session.jobs.get_job()) is None:
        return None
    job_request, status = job
    return status.model_dump() | {
        "kind": job_request.kind,
        "format": job_request.arguments.get("format", job_request.kind),
        "is_cancelling": status.state == "running" and session.jobs.files.cancellation.exists(),
    }


def _is_directory(entry: os.DirEntry[str]) -> bool:
    # os.path.isdir is false, where DirEntry.is_dir raises, for a link without permission.
    return os.path.isdir(entry)  # noqa: PTH112


def _list_roots() -> list[Path]:
    """Return the home directory, and the drives and memory cards of any platform."""
    if os.name == "nt":
        drives = [Path(f"{letter}:\\") for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ"]
    else:
        user_name = Path.home().name
        mount_parents = ("/Volumes", f"/media/{user_name}", f"/run/media/{user_name}", "/mnt")
        drives = [Path("/"), *(path for name in mount_parents for path in Path(name).glob("*"))]
    return [Path.home(), *filter(os.path.isdir, drives)]
