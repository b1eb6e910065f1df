"""`birdmiml train`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from birdmiml.cli.exit_statuses import EXIT_FILE_ERRORS
from birdmiml.cli.options import (
    SEED_OPTION,
    AudioDirectory,
    Channel,
    Checklists,
    Cluster,
    Embedder,
    Jobs,
)
from birdmiml.cli.reading import add_reading_options
from birdmiml.cli.terminal import Terminal
from birdmiml.survey.reading import ReadingOptions


@add_reading_options
def train(
    field_dir: AudioDirectory,
    checklist: Checklists = None,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="The output file. Default: ./<directory name>.birdmiml."),
    ] = None,
    from_model: Annotated[
        Path | None,
        Option("--from", metavar="OLD_MODEL", help="Extend this model; its audio is not needed."),
    ] = None,
    reviewed: Annotated[
        list[Path] | None,
        Option(metavar="RESULTS_DIR", help="Also train on the verdicts in these results."),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Raven tables or Audacity labels outside FIELD_DIR."),
    ] = None,
    method: Annotated[
        str | None, Option(metavar="refined|paper|boost", help="Default: refined.")
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="N", min=1, help="For boost: mean base classifiers per syllable."),
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    channel: Channel = None,
    embedder: Embedder = None,
    seed: Annotated[int | None, SEED_OPTION] = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Train a model on species lists, or extend one."""
    from birdmiml.workflow import train as workflow

    result = workflow.train(
        field_dir,
        checklist=checklist,
        model=model,
        from_model=from_model,
        reviewed=reviewed,
        labels=labels,
        method=method,
        budget=budget,
        embedder=embedder,
        channel=channel,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        reading=reading,
        progress=Terminal(),
    )
    if result.faults:
        raise Exit(EXIT_FILE_ERRORS)
