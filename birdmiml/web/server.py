"""Startup and shutdown of the server."""

import logging
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from threadpoolctl import threadpool_limits
from waitress import create_server, wasyncore

from birdmiml.errors import UserError
from birdmiml.pretrained.download import is_downloaded
from birdmiml.progress import NULL_PROGRESS, Progress
from birdmiml.web.app import create_app
from birdmiml.web.context import AppContext
from birdmiml.web.security import LOOPBACK_HOST
from birdmiml.web.spectrogram_images import load_kernels

DEFAULT_PORT = 8765
# Browsers open six connections, which slow images must not exhaust.
THREAD_COUNT = 8
_POLL_INTERVAL_S = 0.5


def run_server(
    context: AppContext,
    *,
    screen: str = "",
    port: int | None = None,
    open_browser: bool = True,
    progress: Progress = NULL_PROGRESS,
) -> None:
    """Serve `context`, opening at `screen`, until a KeyboardInterrupt or the Quit button."""
    fragment = f"#/{screen}" if screen else ""
    with start_server(context, port=port) as origin, suppress(KeyboardInterrupt):
        progress.log_info(
            f"birdmiml is at {origin}/?token={context.token}{fragment} "
            "(Ctrl-C stops; each change is saved immediately)"
        )
        launch_url = f"{origin}/?token={context.create_launch_token()}{fragment}"
        serve_until_quit(context, launch_url if open_browser else None)
    if context.session and context.session.jobs.is_running():
        progress.log_info("A job continues in the background. Open the survey again to follow it.")


def serve_until_quit(context: AppContext, launch_url: str | None) -> None:
    """Open `launch_url`, if any, in a browser, fill the caches, and wait for the Quit button."""
    if launch_url:
        threading.Thread(target=webbrowser.open, args=[launch_url], daemon=True).start()
    threading.Thread(target=_keep_caches_filled, args=[context], daemon=True).start()
    # Without a timeout, Ctrl-C does not interrupt the wait on Windows.
    while not context.quit_event.wait(_POLL_INTERVAL_S):
        pass


@contextmanager
def start_server(context: AppContext, *, port: int | None = None) -> Iterator[str]:
    """Serve the app on the loopback interface until the block exits, then close `context`.

    Args:
        context: The token and the open survey.
        port: The TCP port. 0 selects a free port. None selects `DEFAULT_PORT`, or a free port if
            that is in use.

    Yields:
        The origin, such as `http://127.0.0.1:8765`.

    Raises:
        UserError: `port` cannot be bound.
    """
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    # The matrices are small, so further BLAS threads would only spin and slow the browser.
    with closing(context), _bind_socket(port) as server_socket, threadpool_limits(1, "blas"):
        server = create_server(
            create_app(context), map=channels, sockets=[server_socket], threads=THREAD_COUNT
        )
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield f"http://{LOOPBACK_HOST}:{server.effective_port}"
        finally:
            server.task_dispatcher.shutdown()
            # The sockets must be closed by the thread that polls them.
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
            thread.join()


def _keep_caches_filled(context: AppContext) -> None:
    """Fill the caches of each survey that is opened, and again after each job."""
    filled_session, has_loaded_modules = None, False
    while not context.quit_event.is_set():
        if (session := context.session) and session.jobs.is_running():
            filled_session = None
        elif session and session is not filled_session:
            session.fill_caches()
            filled_session = session
        if not has_loaded_modules:
            load_kernels()
            is_downloaded()  # This imports the `birdnet` package for the run screen.
            has_loaded_modules = True
        context.quit_event.wait(_POLL_INTERVAL_S)


def _bind_socket(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK_HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _bind_socket(0)
        raise UserError(
            f"--port {port}: the port is in use or not permitted; pass another --port"
        ) from error
