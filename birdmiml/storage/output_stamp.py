"""The record of which results and verdicts the tables, images and index.html were written from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from birdmiml.files import write_atomically

_STAMP_FILE = ".outputs.json"


class OutputStamp(NamedTuple):
    """The `Results.get_revision` and the `images` option of the last complete write, or empty."""

    revision: str = ""
    images: str = ""


def read_output_stamp(results_directory: Path) -> OutputStamp:
    """Read the stamp of `results_directory`. A missing or damaged one is empty."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        fields = json.loads((results_directory / _STAMP_FILE).read_text(encoding="utf-8"))
        return OutputStamp(fields["revision"], fields["images"])
    return OutputStamp()


def write_output_stamp(results_directory: Path, stamp: OutputStamp) -> None:
    """Atomically replace the stamp of `results_directory`."""
    with write_atomically(results_directory / _STAMP_FILE) as temporary_path:
        fields = {"revision": stamp.revision, "images": stamp.images}
        temporary_path.write_text(json.dumps(fields), encoding="utf-8")
