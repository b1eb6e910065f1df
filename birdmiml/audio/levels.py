"""The images from which texture is measured: log power above the noise, at several resolutions."""

from typing import Any, NamedTuple

import numpy as np

from birdmiml.audio.bands import build_frequency_bands
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import TILE_ROWS, multiply_into

N_BANDS = 24
_BLOCK_FRAMES = 2 * TILE_ROWS  # Even, and small enough for the first-level cache.
_FLOAT_TWO_BITS, _NATS_PER_BIT_STEP = 0x40000000, np.float32(np.log(2) / 2**23)


class LevelImages(NamedTuple):
    """The log ratio of lightly smoothed power to twice the noise floor, clipped at 0.

    Attributes:
        full: (frames, bins).
        bands: (frames, `N_BANDS`).
        coarse, coarse_bands: The same, averaged over pairs of rows and pairs of columns.
    """

    full: np.ndarray
    bands: np.ndarray
    coarse: np.ndarray
    coarse_bands: np.ndarray


def compute_level_images(
    power: np.ndarray, smoothed: np.ndarray, front_end: FrontEndConfig
) -> LevelImages:
    """Compute the levels of whitened `power`, which is overwritten."""
    n_frames, n_bins = power.shape
    images = LevelImages(
        power,
        np.empty((n_frames, N_BANDS), np.float32),
        np.empty((n_frames // 2, n_bins // 2), np.float32),
        np.empty((n_frames // 2, N_BANDS // 2), np.float32),
    )
    _fill_level_images(smoothed, build_frequency_bands(front_end, N_BANDS), images)
    return images


@kernel
def _fill_level_images(smoothed: np.ndarray, band_weights: np.ndarray, images: LevelImages) -> None:
    """Reinterpreting a float's bits as an integer approximates its logarithm to within 0.3 dB."""
    for start in range(0, len(smoothed), _BLOCK_FRAMES):
        block = images.full[start : start + _BLOCK_FRAMES]
        for t in range(len(block)):
            for i in range(block.shape[1]):
                mean_power = np.float32(0.5) * (block[t, i] + smoothed[start + t, i])
                bits: Any = np.float32(mean_power).view(np.int32)
                excess_bits = np.int32(max(bits, _FLOAT_TWO_BITS) - _FLOAT_TWO_BITS)
                block[t, i] = np.float32(excess_bits) * _NATS_PER_BIT_STEP
        multiply_into(block, band_weights, images.bands[start : start + _BLOCK_FRAMES])
        _average_squares(block, images.coarse[start // 2 :])
    _average_squares(images.bands, images.coarse_bands)


@kernel
def _average_squares(image: np.ndarray, coarse: np.ndarray) -> None:
    for t in range(len(image) // 2):
        for i in range(coarse.shape[1]):
            first = image[2 * t, 2 * i] + image[2 * t, 2 * i + 1]
            second = image[2 * t + 1, 2 * i] + image[2 * t + 1, 2 * i + 1]
            coarse[t, i] = np.float32(0.25) * (first + second)
