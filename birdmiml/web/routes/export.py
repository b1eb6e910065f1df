"""The export screen, and the files of the results directory."""

import io
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, ConfigDict
from werkzeug.security import safe_join

from birdmiml.storage.export_manifest import EXPORTS_DIRECTORY
from birdmiml.web.context import get_context, get_session
from birdmiml.web.fields import FieldError, reject_paths
from birdmiml.web.jobs.records import JobRequest
from birdmiml.web.jobs.run_options import get_last_run_options
from birdmiml.web.responses import JsonObject
from birdmiml.web.schemas import EmptyRequest
from birdmiml.workflow.export import EXPORT_FORMATS

MAX_LISTED_FILES = 100
REPORT_FILE = "index.html"
OUTPUT_NAMES = (*EXPORT_FORMATS, "evaluate", "explain")
# The report is one file with inline scripts and styles.
_REPORT_POLICY = (
    "default-src 'self' 'unsafe-inline' data: blob:; connect-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)

blueprint = Blueprint("export", __name__)


class ExportRequest(BaseModel):
    """The arguments of `export`, which checks their values."""

    model_config = ConfigDict(extra="forbid")

    format: str
    level: str | None = None
    species: list[str] | None = None
    min_score: float | None = None
    named_only: bool | None = None
    verified_only: bool | None = None
    include_unverified: bool | None = None
    visit: str | None = None


@blueprint.get("/api/exports")
def get_exports() -> JsonObject:
    results_directory = get_session().project.results_directory
    tables = sorted(results_directory.glob("*.csv"))
    return {
        "tables": [_serialise_file(path, results_directory) for path in tables],
        "has_report": (results_directory / REPORT_FILE).is_file(),
    }


@blueprint.get("/api/exports/<name>")
def get_export_files(name: str) -> JsonObject:
    directory, paths = _list_output_files(name)
    return {
        "directory": str(directory),
        "n_files": len(paths),
        "files": [_serialise_file(path, directory) for path in paths[:MAX_LISTED_FILES]],
    }


@blueprint.get("/api/exports/<name>/archive")
def download_archive(name: str) -> Response:
    directory, paths = _list_output_files(name)
    stream = TemporaryFile()  # noqa: SIM115  The response closes it.
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path, path.relative_to(directory))
    stream.seek(0, io.SEEK_SET)
    download_name = f"{get_session().project.audio_directory.name}-{name}.zip"
    return send_file(stream, as_attachment=True, download_name=download_name, max_age=0)


@blueprint.post("/api/exports")
def start_export() -> JsonObject:
    body, session = ExportRequest.model_validate(request.json), get_session()
    reject_paths(body.species or ())
    arguments = body.model_dump(exclude_none=True)
    session.jobs.start_job(
        JobRequest(kind="export", inputs=session.project.inputs, arguments=arguments)
    )
    return {}


@blueprint.post("/api/exports/<any(evaluate, explain):kind>")
def start_model_report(kind: str) -> JsonObject:
    EmptyRequest.model_validate(request.json)
    session = get_session()
    with session.open_results() as results:
        options = get_last_run_options(session.project, results)
    if kind == "explain" and not options.model:
        raise FieldError("format", "these results have no trained model; add lists and run again")
    fields = {"kind": kind, "inputs": session.project.inputs, "options": options}
    session.jobs.start_job(JobRequest.model_validate(fields))
    return {}


@blueprint.get("/files/<token>/<survey_id>/<path:file>")
def get_results_file(survey_id: str, file: str) -> Response:
    session = get_context().session
    if session is None or session.project.id != survey_id:
        abort(404, "This survey is no longer open. Open it again in birdmiml.")
    results_directory = session.project.results_directory
    path = Path(safe_join(str(results_directory), file) or abort(404)).resolve()
    if not (path.is_relative_to(results_directory) and path.is_file()):
        abort(404, f"{file} is not a file of these results.")
    if path.parent == results_directory:
        session.table_writer.write_tables()
    response = send_file(path, max_age=0)
    if file == REPORT_FILE:
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


def _list_output_files(name: str) -> tuple[Path, list[Path]]:
    if name not in OUTPUT_NAMES:
        abort(404, f"format={name!r} must be one of {', '.join(OUTPUT_NAMES)}.")
    directory = get_session().project.results_directory / EXPORTS_DIRECTORY / name
    paths = directory.rglob("[!.]*")
    return directory, sorted(path for path in paths if path.is_file() and not path.is_symlink())


def _serialise_file(path: Path, listed_directory: Path) -> JsonObject:
    file_stat, results_directory = path.stat(), get_session().project.results_directory
    return {
        "name": path.relative_to(listed_directory).as_posix(),
        "path": path.relative_to(results_directory).as_posix(),
        "size_bytes": file_stat.st_size,
        "modified_time": file_stat.st_mtime,
    }
