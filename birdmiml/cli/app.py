"""The `birdmiml` command, and the mapping of exceptions to messages and exit statuses."""

import functools
import gc
import logging
import sys
from collections.abc import Callable

import typer

from birdmiml.cli.annotate import annotate
from birdmiml.cli.check import check
from birdmiml.cli.evaluate import evaluate
from birdmiml.cli.exit_statuses import EXIT_ERROR, EXIT_INTERRUPTED
from birdmiml.cli.explain import explain
from birdmiml.cli.export import export
from birdmiml.cli.launch import run_app
from birdmiml.cli.review import review
from birdmiml.cli.search import search
from birdmiml.cli.train import train
from birdmiml.errors import EXPECTED_ERRORS, describe_error

app = typer.Typer(
    help="Find and name bird syllables in field recordings, learning from species lists alone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def register_command(command: Callable[..., None], name: str | None = None) -> None:
    """Add `command` to the application. Expected exceptions print one line, not a traceback."""

    @functools.wraps(command)
    def run_command(*args: object, **kwargs: object) -> None:
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise
        except EXPECTED_ERRORS as error:
            typer.echo(f"Error: {' '.join(describe_error(error).splitlines())}", err=True)
            raise typer.Exit(EXIT_ERROR) from error
        except KeyboardInterrupt:
            typer.echo("Interrupted. Finished recordings are kept for the next run.", err=True)
            raise typer.Exit(EXIT_INTERRUPTED) from None

    app.command(name)(run_command)


def print_version(is_requested: bool) -> None:
    """Print the package version and exit, if `--version` was passed."""
    if is_requested:
        from importlib.metadata import version

        typer.echo(version("birdmiml"))
        raise typer.Exit


@app.callback()
def declare_global_options(
    _: bool = typer.Option(False, "--version", help="Print the version.", callback=print_version),
) -> None:
    pass


register_command(run_app, "app")
register_command(annotate)
register_command(train)
register_command(check)
register_command(evaluate)
register_command(review)
register_command(export)
register_command(search)
register_command(explain)


def main() -> None:
    """Run the command line in `sys.argv`, and exit with its status."""
    # A character that the terminal's encoding lacks must not raise an exception.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    logger = logging.getLogger("birdmiml")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    # Importing numba allocates many long-lived objects, which make garbage collection slow.
    gc.set_threshold(200_000)
    try:
        app(prog_name="birdmiml")
    finally:
        gc.freeze()
