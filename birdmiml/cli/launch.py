"""`birdmiml app`, and the `birdmiml-app` launcher, which has no console."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from birdmiml.cli.terminal import Terminal
from birdmiml.errors import UserError

Port = Annotated[
    int | None, Option(metavar="N", min=0, max=65535, help="Default: 8765, or any free port.")
]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]


def run_app(
    field_directory: Annotated[
        Path | None,
        Argument(metavar="[FIELD_DIR]", help="The recordings. By default, choose them in the app."),
    ] = None,
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Do the whole job in a browser: lists, a run, review, retraining and exports."""
    from birdmiml.web.project import is_results_directory
    from birdmiml.web.recent_surveys import find_recent_results
    from birdmiml.workflow.paths import resolve_output_path

    if field_directory is None or is_results_directory(field_directory):
        serve_survey(field_directory, port=port, browser=browser)
    elif field_directory.is_dir():
        # The results of `annotate` with no --out take precedence.
        results_directory = resolve_output_path(field_directory, None, "-results", "--out")
        if not results_directory.is_dir():
            results_directory = find_recent_results(field_directory.resolve()) or results_directory
        serve_survey(results_directory, field_directory, port=port, browser=browser)
    else:
        raise UserError(f"{field_directory} is not a directory; pass that of the recordings")


def serve_survey(
    results_directory: Path | None,
    audio_directory: Path | None = None,
    *,
    screen: str = "",
    port: int | None,
    browser: bool,
) -> None:
    """Serve the app until it is stopped, with the survey in these directories open, if any."""
    from birdmiml.web.context import AppContext
    from birdmiml.web.server import run_server

    # SIGTERM raises KeyboardInterrupt, so that the server updates the tables before it exits.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminal = Terminal()
    context = AppContext(terminal)
    if results_directory:
        context.open_survey(results_directory, audio_directory)
    run_server(context, screen=screen, port=port, open_browser=browser, progress=terminal)


def launch_app() -> None:
    """Open the app in a browser, with the server of an earlier launch if that is still running."""
    from birdmiml.web.launcher import launch_server

    launch_server()
