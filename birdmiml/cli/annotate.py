"""`birdmiml annotate`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from birdmiml.cli.exit_statuses import EXIT_FILE_ERRORS
from birdmiml.cli.options import AudioDirectory, Channel, Checklists, Cluster, Embedder, Jobs, Seed
from birdmiml.cli.reading import add_reading_options
from birdmiml.cli.terminal import Terminal
from birdmiml.survey.reading import ReadingOptions


@add_reading_options
def annotate(
    field_dir: AudioDirectory,
    model: Annotated[Path | None, Option(metavar="FILE", help="Label with this model.")] = None,
    checklist: Checklists = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: ./<directory name>-results.")
    ] = None,
    images: Annotated[
        str, Option(metavar="best|all|none", help="Which 10 s pages to draw.")
    ] = "best",
    jobs: Jobs = None,
    cluster: Cluster = None,
    channel: Channel = None,
    embedder: Embedder = None,
    species: Annotated[
        list[str] | None,
        Option(metavar="FILE|NAME", help="Limit the network to these species; may be repeated."),
    ] = None,
    location: Annotated[
        str | None,
        Option(metavar="LAT,LON", help="Limit it to the species here. Default: the deployments'."),
    ] = None,
    seed: Seed = 0,
    *,
    reading: ReadingOptions,
) -> None:
    """Label syllables, and write tables and images.

    With a checklist and no model, it trains first. With neither, `--embedder birdnet` names the
    syllables; otherwise they are clustered into unnamed sound types. A rerun analyses only what
    has changed.
    """
    from birdmiml.workflow import annotate as workflow

    result = workflow.annotate(
        field_dir,
        model=model,
        checklist=checklist,
        out=out,
        images=images,
        embedder=embedder,
        species=species,
        location=location,
        channel=channel,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        reading=reading,
        progress=Terminal(),
    )
    if result.faults:
        raise Exit(EXIT_FILE_ERRORS)
