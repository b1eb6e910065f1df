"""`birdmiml explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from birdmiml.cli.terminal import Terminal


def explain(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model that train or annotate saved.")],
    species: Annotated[
        str | None, Argument(metavar="[SPECIES]", help="One species. Default: all of them.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Output directory. Default: <model name>-keys, beside the model."
        ),
    ] = None,
) -> None:
    """Summarise a model as identification keys in Hz and ms."""
    from birdmiml.workflow import explain as workflow

    workflow.explain(model, species, out=out, progress=Terminal())
