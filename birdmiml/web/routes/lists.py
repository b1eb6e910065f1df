"""The lists screen: loading checklists, and making lists by listening."""

from contextlib import suppress
from pathlib import Path

from flask import Blueprint, abort, request
from pydantic import BaseModel

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.dates import DateOrder
from birdmiml.domain.recordings import FAILED
from birdmiml.errors import UserError, describe_error
from birdmiml.formats.tables.reader import TABLE_SUFFIXES
from birdmiml.survey.checklists.audit import audit_lists
from birdmiml.survey.checklists.preview import preview_checklist
from birdmiml.text import normalise_key
from birdmiml.web.context import get_session
from birdmiml.web.listening_checklist import ListenedSpan, load_listened_spans, save_listened_span
from birdmiml.web.responses import JsonObject
from birdmiml.web.schemas import PageQuery, PathRequest
from birdmiml.web.session import SurveySession
from birdmiml.web.uploads import save_uploads

CHECKLISTS_DIRECTORY = "checklists"
MAX_MESSAGES = 100

blueprint = Blueprint("lists", __name__, url_prefix="/api/lists")


class ReadingRequest(BaseModel):
    columns: dict[str, str]
    encoding: str | None
    date_order: DateOrder | None
    species_from_directories: bool


@blueprint.get("")
def get_lists() -> JsonObject:
    """Describe how the checklists were read. An invalid one gives `error`, with its preview."""
    session = get_session()
    project = session.project
    response: JsonObject = {
        "files": [_serialise_file(session, path) for path in project.get_loaded_checklists()],
        "reading": project.inputs.model_dump(mode="json", include=set(ReadingRequest.model_fields)),
    }
    try:
        result = session.get_species_lists()
    except (UserError, OSError) as error:
        return response | {"error": describe_error(error)}
    list_counts = result.list_counts
    unmatched_messages = [rows.format_message(10) for rows in result.unmatched]
    return response | {
        "n_lists": len(result.lists),
        "summary": result.summary,
        "species": [{"name": name, "n_lists": list_counts[name]} for name in sorted(list_counts)],
        "uncertain_species": sorted(result.uncertain_counts.keys() - list_counts.keys()),
        "warnings": (unmatched_messages + result.warning_messages)[:MAX_MESSAGES],
        "advice": audit_lists(result.lists)[:MAX_MESSAGES],
    }


@blueprint.post("/files")
def upload_checklists() -> JsonObject:
    session = get_session()
    project = session.project
    with session.edit_mutex:
        directory = project.results_directory / CHECKLISTS_DIRECTORY
        new_paths = save_uploads(directory, TABLE_SUFFIXES, "checklist")
        paths = [path for path in project.get_loaded_checklists() if path not in new_paths]
        project.update_inputs(checklists=list(map(project.to_stored_path, paths + new_paths)))
    return get_lists()


@blueprint.post("/remove")
def remove_checklist() -> JsonObject:
    """Stop using a checklist. Its file is not deleted."""
    body, session = PathRequest.model_validate(request.json), get_session()
    project = session.project
    with session.edit_mutex:
        paths = map(project.to_stored_path, project.get_loaded_checklists())
        project.update_inputs(checklists=[path for path in paths if path != body.path])
    return get_lists()


@blueprint.post("/reading")
def set_reading_options() -> JsonObject:
    body, session = ReadingRequest.model_validate(request.json), get_session()
    with session.edit_mutex:
        session.project.update_inputs(**body.model_dump())
    return get_lists()


@blueprint.get("/recordings")
def get_recordings() -> JsonObject:
    """Return one page of the readable recordings, each with its lists."""
    query, session = PageQuery.model_validate(request.args.to_dict()), get_session()
    search_key = normalise_key(query.text)
    recordings = [
        recording
        for recording in session.get_survey().recordings
        if recording.status != FAILED and search_key in normalise_key(recording.file)
    ]
    spans = load_listened_spans(session.project.listening_checklist_path)
    species = {name for span in spans for name in span.species}
    items = {
        recording.file: {
            "file": recording.file,
            "site": recording.site,
            "start_time": recording.start_time_iso,
            "duration_s": recording.duration_s,
            "version": recording.mtime_ns // 10**6,
            "high_hz": FrontEndConfig().nyquist_hz,
        }
        for recording in recordings[query.offset : query.offset + query.limit]
    }
    listed_species: dict[str, set[str]] = {}
    with suppress(UserError, OSError):  # The other tab reports an invalid checklist.
        for species_list in session.get_species_lists(loaded_only=True).lists:
            species |= species_list.species
            for file in {span.file for span in species_list.spans} & items.keys():
                listed_species.setdefault(file, set()).update(species_list.species)
    for file, names in listed_species.items():
        items[file]["loaded_species"] = sorted(names)
    return {
        "n_recordings": len(recordings),
        "recordings": list(items.values()),
        "spans": [span.model_dump() for span in spans],
        "species": sorted(species, key=str.casefold),
        "path": str(session.project.listening_checklist_path),
    }


@blueprint.post("/<any(save, delete):action>")
def edit_list(action: str) -> JsonObject:
    span, session = ListenedSpan.model_validate(request.json), get_session()
    if all(recording.file != span.file for recording in session.get_survey().recordings):
        abort(404, f"file={span.file!r} is not a recording of this survey.")
    with session.edit_mutex:
        path = session.project.listening_checklist_path
        save_listened_span(path, span, delete=action == "delete")
        session.project.update_inputs()
    return span.model_dump()


def _serialise_file(session: SurveySession, path: Path) -> JsonObject:
    project, tables = session.project, []
    with suppress(UserError, OSError):  # `get_lists` reports the same error.
        previews = preview_checklist(path, project.get_reading_options())
        tables = [preview._asdict() for preview in previews]
    return {
        "name": path.name,
        "path": project.to_stored_path(path),
        "is_in_audio_directory": path.parent == project.audio_directory,
        "is_removable": bool(project.inputs.checklists),
        "tables": tables,
    }
