"""BirdNET's range model: the species that occur at a location in a week of the year."""

from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np

from birdmiml.errors import UserError
from birdmiml.pretrained import download
from birdmiml.pretrained.tflite import TensorFunction
from birdmiml.progress import Progress

ALL_YEAR = -1
# BirdNET's own default for the fraction of checklists that report a species.
_MIN_OCCURRENCE = 0.03
_RANGE_PATTERNS = ("*MData*V2*.tflite", "*MData*.tflite", "meta-model*.tflite")


def locate_range_model(
    network_path: Path, progress: Progress, *, allow_download: bool = True
) -> Path | None:
    """Return the range model beside `network_path`, or None if there is none.

    For the network of `--embedder birdnet`, it is downloaded on first use if `allow_download`.
    """
    for pattern in _RANGE_PATTERNS:
        if paths := sorted(network_path.parent.glob(pattern)):
            return paths[0]
    if not download.is_extra_installed() or network_path != download.get_download_path():
        return None
    if not download.is_downloaded("geo"):
        if not allow_download:
            return None
        download.download_model("geo", progress)
    return download.get_download_path("geo")


def get_week(day: date | None) -> int:
    """Return the week of `day` from 1 to 48, with four in each month, or `ALL_YEAR` for None."""
    return 4 * (day.month - 1) + min((day.day - 1) // 7, 3) + 1 if day else ALL_YEAR


@lru_cache(maxsize=256)
def compute_range_mask(
    path: Path, latitude: float, longitude: float, week: int, n_labels: int
) -> np.ndarray:
    """Return whether each label is expected at the coordinates in `week`.

    Raises:
        UserError: `path` is not a range model with `n_labels` outputs.
    """
    try:
        occurrences = _load_range_model(path)(np.array([[latitude, longitude, week]], np.float32))
        return occurrences.reshape(n_labels) >= _MIN_OCCURRENCE
    except (ValueError, RuntimeError) as error:
        raise UserError(
            f"{path} is not a BirdNET range model for {n_labels:,} labels ({error}). Replace it"
        ) from error


@lru_cache(maxsize=1)
def _load_range_model(path: Path) -> TensorFunction:
    return TensorFunction(path.read_bytes(), (1, 3))
