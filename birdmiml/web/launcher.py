"""Launching without a console. A second launch opens the first one's server."""

import json
import sys
import webbrowser
from contextlib import redirect_stderr
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from filelock import FileLock, Timeout

from birdmiml.files import get_cache_directory
from birdmiml.web.context import AppContext
from birdmiml.web.server import serve_until_quit, start_server

_REQUEST_TIMEOUT_S = 10


def launch_server() -> None:
    """Open a browser, and serve until the user quits unless another launch is serving."""
    directory = get_cache_directory() / "launcher"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # It will contain the token.
    address_path = directory / "address.json"
    try:
        lock = FileLock(directory / "server.lock").acquire(timeout=0)
    except Timeout:
        _open_running_server(address_path)
        return
    # Without a console, Windows sets sys.stderr to None.
    with lock, (directory / "server.log").open("w", encoding="utf-8") as log_stream:
        address_path.unlink(missing_ok=True)
        context = AppContext()
        with redirect_stderr(sys.stderr or log_stream), start_server(context) as origin:
            address_path.write_text(json.dumps([origin, context.token]), encoding="utf-8")
            serve_until_quit(context, f"{origin}/?token={context.create_launch_token()}")
        address_path.unlink()


def _open_running_server(address_path: Path) -> None:
    if not address_path.exists():
        return  # The other launch is starting, and will open the browser itself.
    origin, token = json.loads(address_path.read_text(encoding="utf-8"))
    url, headers = f"{origin}/api/launch-token?token={token}", {"Content-Type": "application/json"}
    opener = build_opener(ProxyHandler({}))
    with opener.open(Request(url, b"{}", headers), timeout=_REQUEST_TIMEOUT_S) as response:
        webbrowser.open(f"{origin}/?token={json.load(response)['token']}")
