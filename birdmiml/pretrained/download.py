"""Obtaining BirdNET 2.4 through its makers' `birdnet` package, in that package's data directory."""

from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile

from birdmiml.errors import UserError
from birdmiml.pretrained.tflite import MISSING_EXTRA_MESSAGE
from birdmiml.progress import Progress

ModelKind = Literal["acoustic", "geo"]

DOWNLOAD_NOTICES: dict[ModelKind, str] = {
    "acoustic": "BirdNET 2.4 is a 77 MB download from zenodo.org, made once. Its weights are by "
    "the Cornell Lab of Ornithology and Chemnitz University of Technology, under CC BY-NC-SA 4.0: "
    "non-commercial use only.",
    "geo": "BirdNET's range model is a 46 MB download from zenodo.org, made once, under the same "
    "non-commercial licence.",
}
FILE_REMEDY = (
    "Try again, or get BirdNET 2.4 on another computer and pass --embedder FILE, with its label "
    "and range files beside it"
)


def is_extra_installed() -> bool:
    """Return whether the packages that `--embedder birdnet` requires are installed."""
    return all(map(find_spec, ("birdnet", "ai_edge_litert")))


def get_download_path(kind: ModelKind = "acoustic") -> Path:
    """Return the path at which the `birdnet` package keeps a model, whether or not it exists."""
    if not is_extra_installed():
        raise UserError(MISSING_EXTRA_MESSAGE)
    from birdnet.utils.local_data import get_model_path

    return get_model_path(kind, "2.4", "tf", "fp32")


def is_downloaded(kind: ModelKind = "acoustic") -> bool:
    """Return whether a model and its labels are in the `birdnet` package's data directory."""
    if not is_extra_installed():
        return False
    path = get_download_path(kind)
    return path.is_file() and (kind == "geo" or any(path.parent.glob("labels/*.txt")))


def download_model(kind: ModelKind, progress: Progress) -> None:
    """Download a model to `get_download_path(kind)`, replacing any file there.

    Raises:
        UserError: The extra is not installed, or the download failed. No partial file remains.
    """
    path = get_download_path(kind)
    import birdnet

    progress.log_info(f"{DOWNLOAD_NOTICES[kind]} Downloading to {path.parent}")
    with ExitStack() as stack:
        advance = stack.enter_context(progress.track_progress("Downloading", 1))
        stack.enter_context(birdnet.download_progress_callback(_create_callback(advance)))
        try:
            path.unlink(missing_ok=True)
            birdnet.load(kind, "2.4", "tf", library="litert")
        # The package asserts that the unpacked files are complete.
        except (OSError, ValueError, AssertionError, BadZipFile) as error:
            path.unlink(missing_ok=True)
            reason = " ".join(str(error).split()) or "the archive has unexpected contents"
            raise UserError(
                f"--embedder birdnet: the download failed ({reason}). {FILE_REMEDY}"
            ) from error


def _create_callback(advance: Callable[[float], None]) -> Callable[[Any], None]:
    reported_fraction = 0.0

    def report_update(update: Any) -> None:
        nonlocal reported_fraction
        if update.status == "retrying":
            # The package would otherwise wait for two minutes before it reports being offline.
            raise ConnectionError(update.error)
        advance((update.fraction or 0) - reported_fraction)
        reported_fraction = update.fraction or 0

    return report_update
