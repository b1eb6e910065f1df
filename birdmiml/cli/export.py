"""`birdmiml export`."""

from typing import Annotated

from typer import Option

from birdmiml.cli.options import ResultsDirectory
from birdmiml.cli.terminal import Terminal


def export(
    results_dir: ResultsDirectory,
    format: Annotated[
        str,
        Option(
            metavar="NAME",
            help="summary, excel, clips, darwin-core, occupancy, raven, audacity or birdnet.",
        ),
    ],
    level: Annotated[
        str | None,
        Option(
            metavar="syllable|event",
            help="For raven and audacity: a row for each syllable (the default) or each song.",
        ),
    ] = None,
    species: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE", help="Export only this species, or those in a file. Repeatable."
        ),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Export only detections with at least this score.")
    ] = None,
    named_only: Annotated[
        bool, Option("--named-only", help="Omit the syllables labelled unknown.")
    ] = False,
    verified_only: Annotated[
        bool, Option("--verified-only", help="Export only detections confirmed in review.")
    ] = False,
    include_unverified: Annotated[
        bool,
        Option("--include-unverified", help="For darwin-core: add records that nobody verified."),
    ] = False,
    visit: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="For occupancy: a duration such as 30min, 1h or 7d, or `recording`. Default: 1d.",
        ),
    ] = None,
) -> None:
    """Export summaries, figures and clips, or results for Excel, GBIF, R, Raven and others."""
    from birdmiml.workflow import export as workflow

    workflow.export(
        results_dir,
        format.lower(),
        level=level and level.lower(),
        species=species,
        min_score=min_score,
        include_unverified=include_unverified,
        named_only=named_only,
        verified_only=verified_only,
        visit=visit,
        progress=Terminal(),
    )
