"""The run screen, retraining, and the control of jobs."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from flask import Blueprint, abort, request
from pydantic import BaseModel

from birdmiml.errors import UserError, describe_error
from birdmiml.pretrained import download
from birdmiml.pretrained.registry import BIRDNET
from birdmiml.pretrained.tflite import MISSING_EXTRA_MESSAGE
from birdmiml.storage.model_file import MODEL_SUFFIX, load_model
from birdmiml.web.catalogue import count_recordings_by_label
from birdmiml.web.context import get_session
from birdmiml.web.fields import FieldError, attribute_errors, reject_paths
from birdmiml.web.jobs.records import Comparison, JobRequest, RunOptions, read_record
from birdmiml.web.jobs.run_options import get_last_run_options
from birdmiml.web.project import Project
from birdmiml.web.responses import JsonObject
from birdmiml.web.schemas import EmptyRequest
from birdmiml.web.session import SurveySession
from birdmiml.web.uploads import save_uploads
from birdmiml.workflow.network import parse_location
from birdmiml.workflow.retained_model import MODEL_NAME

NETWORKS_DIRECTORY = "networks"
NETWORK_SUFFIX = ".tflite"
_RANGE_MODEL_PATTERNS = ("*MData*", "meta-model*")

blueprint = Blueprint("run", __name__, url_prefix="/api")


class RunRequest(BaseModel):
    """The run form. `species` has one name on each line; `location` is `LAT,LON` or empty."""

    model: str = ""
    extend_model: bool = False
    embedder: str = ""
    species: str = ""
    location: str = ""


@blueprint.get("/run")
def get_run_choices() -> JsonObject:
    session = get_session()
    last_options = _get_last_options(session)
    lists: JsonObject
    try:
        result = session.get_species_lists()
        lists = {"n_lists": len(result.lists), "n_species": len(result.species)}
    except (UserError, OSError) as error:
        lists = {"n_lists": 0, "error": describe_error(error)}
    models = []
    for stored_path in _list_models(session.project, last_options):
        with suppress(UserError):
            model = load_model(session.project.results_directory / stored_path)
            models.append(
                {"path": stored_path, "name": model.path.stem, "n_species": len(model.species)}
            )
    return {
        "lists": lists,
        "models": models,
        "network": {
            "is_installed": download.is_extra_installed(),
            "is_downloaded": download.is_downloaded(),
            "download_notice": download.DOWNLOAD_NOTICES["acoustic"],
            "install_notice": MISSING_EXTRA_MESSAGE,
        },
        "network_files": _list_network_files(session.project, last_options),
        "last_options": last_options.model_dump(),
        "is_model_from_lists": last_options.model == MODEL_NAME,
    }


@blueprint.post("/run")
def start_run() -> JsonObject:
    body, session = RunRequest.model_validate(request.json), get_session()
    project, last_options = session.project, _get_last_options(session)
    if body.model not in ("", *_list_models(project, last_options)):
        raise FieldError("model", f"{body.model} is not a model of this survey; load it first")
    if body.embedder not in ("", BIRDNET, *_list_network_files(project, last_options)):
        raise FieldError("embedder", f"{body.embedder} is not a network of this survey")
    options = RunOptions(model=body.model, embedder=body.embedder)
    if body.embedder:
        options.species = _parse_species(body.species, last_options)
        with attribute_errors("location"):
            options.location = parse_location(body.location) if body.location.strip() else None
    if body.model and body.extend_model:
        _start_retraining(session, options)
    else:
        session.jobs.start_job(JobRequest(kind="run", inputs=project.inputs, options=options))
    return {}


@blueprint.post("/models")
def upload_model() -> JsonObject:
    project = get_session().project
    upload_path, *_ = save_uploads(project.state_directory, [MODEL_SUFFIX], "model")
    try:
        model_id = load_model(upload_path).id
    except UserError as error:
        upload_path.unlink()
        raise FieldError("model", str(error).replace(str(upload_path), upload_path.name)) from error
    # Most models have the same default name, and none may replace another.
    name = f"{upload_path.stem}-{model_id[:6]}{MODEL_SUFFIX}"
    path = upload_path.replace(project.results_directory / name)
    return {"path": project.to_stored_path(path)}


@blueprint.post("/networks")
def upload_network() -> JsonObject:
    """Save a network file with its label and range files. Returns the network's path."""
    project = get_session().project
    directory = project.results_directory / NETWORKS_DIRECTORY
    save_uploads(directory, [NETWORK_SUFFIX, ".txt"], "embedder")
    if not (paths := _find_networks(project)):
        raise FieldError("embedder", f"also load the network's {NETWORK_SUFFIX} file")
    return {"path": project.to_stored_path(max(paths, key=lambda path: path.stat().st_mtime_ns))}


@blueprint.post("/retrain")
def start_retraining() -> JsonObject:
    EmptyRequest.model_validate(request.json)
    session = get_session()
    _start_retraining(session, _get_last_options(session))
    return {}


@blueprint.get("/comparison")
def get_comparison() -> JsonObject:
    session = get_session()
    comparison = _load_comparison(session)
    with session.acquire_catalogue() as (catalogue, _):
        counts = count_recordings_by_label(catalogue.entries.values())
    fields = comparison.model_dump()
    names = sorted({*counts, *comparison.previous_counts, *comparison.species_changes})
    return {
        "can_revert": comparison.previous_options is not None,
        "overall_change": fields["overall_change"],
        "species": [
            {
                "name": name,
                "n_before": comparison.previous_counts.get(name, 0),
                "n_after": counts[name],
                "change": fields["species_changes"].get(name),
            }
            for name in names
        ],
    }


@blueprint.post("/comparison/<any(keep, revert):decision>")
def decide_comparison(decision: str) -> JsonObject:
    EmptyRequest.model_validate(request.json)
    session = get_session()
    options = _load_comparison(session).previous_options
    if decision == "keep":
        session.jobs.files.comparison.unlink()
    elif options is None:
        abort(409, "There was no model before this one.")
    else:
        inputs = session.project.inputs
        session.jobs.start_job(JobRequest(kind="run", inputs=inputs, options=options))
    return {}


@blueprint.post("/index")
def start_indexing() -> JsonObject:
    EmptyRequest.model_validate(request.json)
    session = get_session()
    session.jobs.start_job(JobRequest(kind="index", inputs=session.project.inputs))
    return {}


@blueprint.post("/job/<any(cancel, resume):action>")
def control_job(action: str) -> JsonObject:
    EmptyRequest.model_validate(request.json)
    jobs = get_session().jobs
    if action == "cancel":
        jobs.cancel_job()
    else:
        jobs.resume_job()
    return {}


def _start_retraining(session: SurveySession, options: RunOptions) -> None:
    new_model = f"retrained-{datetime.now():%Y-%m-%d-%H%M%S}{MODEL_SUFFIX}"
    inputs = session.project.inputs
    session.jobs.start_job(
        JobRequest(kind="retrain", inputs=inputs, options=options, new_model=new_model)
    )


def _load_comparison(session: SurveySession) -> Comparison:
    comparison = read_record(session.jobs.files.comparison, Comparison)
    return comparison or abort(404, "There is no retrained model to compare.")


def _get_last_options(session: SurveySession) -> RunOptions:
    if not session.project.has_results():
        return RunOptions()
    with session.open_results() as results:
        return get_last_run_options(session.project, results)


def _list_models(project: Project, last_options: RunOptions) -> list[str]:
    paths = sorted(project.results_directory.glob(f"*{MODEL_SUFFIX}"))
    stored_paths = [last_options.model, *map(project.to_stored_path, paths)]
    return list(dict.fromkeys(filter(None, stored_paths)))


def _find_networks(project: Project) -> list[Path]:
    """Return the loaded networks, without the range models that accompany them."""
    paths = project.results_directory.glob(f"{NETWORKS_DIRECTORY}/*{NETWORK_SUFFIX}")
    return sorted(path for path in paths if not any(map(path.match, _RANGE_MODEL_PATTERNS)))


def _list_network_files(project: Project, last_options: RunOptions) -> list[str]:
    paths = _find_networks(project)
    stored_paths = dict.fromkeys([last_options.embedder, *map(project.to_stored_path, paths)])
    return [path for path in stored_paths if path not in ("", BIRDNET)]


def _parse_species(text: str, last_options: RunOptions) -> list[str]:
    """Split `text` into names. `--species` would read a name that is a path as a file."""
    names = [name for line in text.splitlines() if (name := line.strip())]
    reject_paths([name for name in names if name not in last_options.species])
    return names
