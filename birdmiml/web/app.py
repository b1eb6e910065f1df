"""The Flask application factory."""

import mimetypes
import re
import secrets
from importlib.resources import files

from flask import Flask, Response, make_response, render_template, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from birdmiml.errors import EXPECTED_ERRORS, describe_error
from birdmiml.storage.locks import ResultsBusyError
from birdmiml.web.context import EXTENSION_KEY, AppContext, get_context
from birdmiml.web.fields import FieldError
from birdmiml.web.messages import reword_message
from birdmiml.web.responses import JsonObject
from birdmiml.web.routes import explore, export, lists, media, review, run, start, survey
from birdmiml.web.schemas import format_validation_error
from birdmiml.web.security import CONTENT_SECURITY_POLICY, configure_security

# A URL contains the launch's token, so a cached file is never that of an older release.
_STATIC_MAX_AGE_S = 86_400


def create_app(context: AppContext) -> Flask:
    """Create the application for `context`, which the caller must close."""
    # The Windows registry can map .js to text/plain, which browsers reject for module scripts.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__, static_url_path="/static/<token>")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = _STATIC_MAX_AGE_S
    app.extensions[EXTENSION_KEY] = context
    configure_security(app)
    app.add_url_rule("/", view_func=_get_index_page)
    app.add_url_rule("/static/<token>/tokens.css", view_func=_get_design_tokens)
    for module in (start, survey, lists, run, explore, review, export, media):
        app.register_blueprint(module.blueprint)
    for error_type in (HTTPException, ValidationError, UnicodeError, *EXPECTED_ERRORS):
        app.register_error_handler(error_type, _build_error_response)
    return app


def _get_index_page() -> Response:
    nonce = secrets.token_hex()
    static_url = f"/static/{get_context().token}"
    response = make_response(render_template("index.html", static_url=static_url, nonce=nonce))
    policy = f"{CONTENT_SECURITY_POLICY}; script-src 'self' 'nonce-{nonce}'"
    response.headers["Content-Security-Policy"] = policy
    return response


def _get_design_tokens() -> Response:
    return send_file(str(files("birdmiml.report") / "templates" / "tokens.css"))


def _build_error_response(error: Exception) -> tuple[JsonObject | str, int]:
    """Return `{"error": message, "field": name}`, or a page if the browser is navigating."""
    field, status = "", 409 if isinstance(error, ResultsBusyError) else 400
    if isinstance(error, HTTPException):
        message, status = error.description or error.name, error.code or 500
    elif isinstance(error, ValidationError):
        message = format_validation_error(error)
        field = ".".join(map(str, error.errors()[0]["loc"]))
    else:
        message = reword_message(describe_error(error))
        if isinstance(error, FieldError):
            field = error.field
        elif option := re.match(r"--([a-z-]+)", message):
            field = option[1].replace("-", "_")
    if request.accept_mimetypes.best == "text/html":
        return render_template("error.html", message=message), status
    return {"error": message, "field": field}, status
