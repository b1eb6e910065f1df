"""`birdmiml search`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

from birdmiml.cli.options import Jobs, ResultsDirectory
from birdmiml.cli.terminal import Terminal


def search(
    results_dir: ResultsDirectory,
    like: Annotated[
        Path,
        Option(metavar="CLIP", help="An audio file, or a recording as the tables name it."),
    ],
    start: Annotated[
        float, Option(metavar="S", show_default=False, help="Use CLIP from this second.")
    ] = 0,
    end: Annotated[
        float, Option(metavar="S", show_default=False, help="Use CLIP up to this second.")
    ] = math.inf,
    low: Annotated[
        float, Option(metavar="HZ", show_default=False, help="Ignore lower sounds in CLIP.")
    ] = 0,
    high: Annotated[
        float, Option(metavar="HZ", show_default=False, help="Ignore higher sounds in CLIP.")
    ] = math.inf,
    limit: Annotated[int, Option(metavar="N", help="The number of songs to print.")] = 20,
    other_files: Annotated[
        bool, Option("--other-files", help="Omit the songs of CLIP's own recording.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Print the songs that sound most like a clip."""
    from birdmiml.workflow import search as workflow

    workflow.search(
        results_dir,
        like,
        start_s=start,
        end_s=end,
        low_hz=low,
        high_hz=high,
        limit=limit,
        other_files=other_files,
        jobs=jobs,
        progress=Terminal(),
    )
