"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

AudioDirectory = Annotated[Path, Argument(metavar="FIELD_DIR", help="The directory of recordings.")]
ResultsDirectory = Annotated[
    Path, Argument(metavar="RESULTS_DIR", help="A directory written by annotate.")
]
Checklists = Annotated[
    list[Path] | None,
    Option(
        "--checklist",
        metavar="FILE",
        help="Species lists; may be repeated. Default: checklist.* in FIELD_DIR.",
    ),
]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all of them.")]
Channel = Annotated[
    int | None,
    Option(
        metavar="N",
        min=0,
        help="Use only this channel, from 1; 0 for all. Default: all, or the model's.",
    ),
]
SEED_OPTION = Option(metavar="N", min=0, max=2**31 - 1, help="The same seed gives the same model.")
Seed = Annotated[int, SEED_OPTION]
Embedder = Annotated[
    Path | None,
    Option(
        metavar="birdnet|FILE",
        help="Use BirdNET too: `birdnet` downloads it once (non-commercial licence).",
    ),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Analyse on this Dask scheduler, over a shared file system."),
]
