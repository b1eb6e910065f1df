"""Protection against other local users, cross-site requests and DNS rebinding.

The token travels in each URL, never in a cookie: browsers send a host's cookies to all its ports,
and so to other users' servers.
"""

import secrets
from typing import Any

from flask import Flask, Response, abort, g, redirect, request
from werkzeug.wrappers import Response as BaseResponse

from birdmiml.web.context import get_context

LOOPBACK_HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 2_000_000
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
)
SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
INVALID_TOKEN_MESSAGE = (
    "The token in this address is missing or from an earlier launch. Open the address that "
    "birdmiml printed when it started, or start it again."
)


def configure_security(app: Flask) -> None:
    """Restrict the host, origin, token and size of every request, and add response headers."""
    app.config.update(
        TRUSTED_HOSTS=[LOOPBACK_HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES
    )
    app.url_value_preprocessor(_extract_token)
    app.before_request(_reject_cross_origin_request)
    app.before_request(_require_token)
    app.after_request(_add_security_headers)


def _extract_token(_endpoint: str | None, path_values: dict[str, Any] | None) -> None:
    # Files that refer to each other by relative URL have the token in their path.
    g.token = (path_values or {}).pop("token", None) or request.args.get("token", "")


def _reject_cross_origin_request() -> None:
    server_origin = f"http://{request.host}"
    # Media requests have no Origin header, so Sec-Fetch-Site is checked too. The index page is
    # exempt from that check, so that a link in a web terminal can open it.
    fetch_site = "none" if request.path == "/" else request.headers.get("Sec-Fetch-Site", "none")
    has_same_origin = request.headers.get("Origin", server_origin) == server_origin
    if not has_same_origin or fetch_site not in ("none", "same-origin"):
        abort(403, f"Cross-origin requests are not allowed; the origin must be {server_origin}.")


def _require_token() -> BaseResponse | None:
    context = get_context()
    if secrets.compare_digest(g.token.encode(errors="replace"), context.token.encode()):
        return None
    if request.path == "/" and context.redeem_launch_token(g.token):
        return redirect(f"/?token={context.token}")
    abort(403, INVALID_TOKEN_MESSAGE)


def _add_security_headers(response: Response) -> Response:
    for name, value in SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response
