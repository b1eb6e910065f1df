"""`birdmiml evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from birdmiml.cli.options import AudioDirectory, Channel, Checklists, Embedder, Jobs, Seed
from birdmiml.cli.reading import add_reading_options
from birdmiml.cli.terminal import Terminal
from birdmiml.survey.reading import ReadingOptions


@add_reading_options
def evaluate(
    field_dir: AudioDirectory,
    checklist: Checklists = None,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Raven tables or Audacity labels, to score syllables too."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Test this saved model on lists that it never saw. Give an old and then a new "
            "model to compare them.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Output directory. Default: ./<directory name>-evaluation."),
    ] = None,
    method: Annotated[str, Option(metavar="refined|paper|boost", help="As for train.")] = "refined",
    jobs: Jobs = None,
    channel: Channel = None,
    embedder: Embedder = None,
    seed: Seed = 0,
    *,
    reading: ReadingOptions,
) -> None:
    """Rate each species' reliability, compare models, and suggest what to list next."""
    from birdmiml.workflow import evaluate as workflow

    result = workflow.evaluate(
        field_dir,
        checklist=checklist,
        labels=labels,
        model=model,
        out=out,
        method=method,
        embedder=embedder,
        channel=channel,
        seed=seed,
        jobs=jobs,
        reading=reading,
        progress=Terminal(),
    )
    if result.faults:
        raise Exit(1)
