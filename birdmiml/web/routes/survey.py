"""The survey screen: the contents of the audio directory, and the sites."""

from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, request

from birdmiml.storage.results_writer import move_audio_directory
from birdmiml.web.context import get_session
from birdmiml.web.fields import attribute_errors, parse_directory
from birdmiml.web.responses import JsonObject
from birdmiml.web.schemas import PathRequest
from birdmiml.web.site_table import SiteTable, load_site_rows, save_site_rows

blueprint = Blueprint("survey", __name__, url_prefix="/api")


@blueprint.get("/inventory")
def get_inventory() -> JsonObject:
    return get_session().get_inventory(rescan="rescan" in request.args)


@blueprint.get("/sites")
def get_sites() -> JsonObject:
    return {"rows": load_site_rows(get_session()), "zones": _list_time_zones()}


@blueprint.post("/sites")
def save_sites() -> JsonObject:
    body, session = SiteTable.model_validate(request.json), get_session()
    with session.edit_mutex:
        save_site_rows(session, body.rows)
    return get_sites()


@blueprint.post("/audio-directory")
def set_audio_directory() -> JsonObject:
    """Record the audio directory's new path."""
    body, session = PathRequest.model_validate(request.json), get_session()
    # The server's own table write would otherwise make the write lock busy.
    with session.table_writer.suspend_writes(), session.edit_mutex, attribute_errors("path"):
        audio_directory = parse_directory(body.path)
        if session.project.has_results():
            move_audio_directory(session.project.results_directory, audio_directory)
        session.project.update_inputs(audio_directory=str(audio_directory))
    session.get_survey(rescan=True)
    return {}


@cache
def _list_time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name and name[:4] != "Etc/")
