"""`birdmiml check`."""

import typer

from birdmiml.cli.options import AudioDirectory, Checklists, Embedder
from birdmiml.cli.reading import add_reading_options
from birdmiml.cli.terminal import Terminal
from birdmiml.survey.reading import ReadingOptions


@add_reading_options
def check(
    field_dir: AudioDirectory,
    checklists: Checklists = None,
    embedder: Embedder = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Summarise the audio and audit the checklists, without analysing."""
    from birdmiml.workflow import check as workflow

    result = workflow.check(
        field_dir, checklists or (), embedder=embedder, reading=reading, progress=Terminal()
    )
    if not result.all_ok:
        raise typer.Exit(1)
