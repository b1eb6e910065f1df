"""Features from inside a syllable's outline: pitch contour, envelope, spectrum and slopes."""

from typing import NamedTuple

import numpy as np

from birdmiml.audio.bands import build_frequency_bands
from birdmiml.audio.contours import compute_contour_features
from birdmiml.audio.normalisation import normalise_roots
from birdmiml.audio.regions import Regions
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.compiled import kernel
from birdmiml.simd.matrices import multiply_matrices

N_SHAPE_FEATURES = 157

_N_SLOPE_BANDS = 20
_QUANTILES = 0.05, 0.25, 0.5, 0.75, 0.95


class ShapeFeatures(NamedTuple):
    """Shape features and the intermediate values that the texture features reuse.

    Attributes:
        features: float32 (regions, N_SHAPE_FEATURES).
        centres: (regions, 2), the frame and bin of each centre of mass.
        spectra: (regions, bins), magnitudes summed over each region's frames.
    """

    features: np.ndarray
    centres: np.ndarray
    spectra: np.ndarray


def compute_shape_features(
    power: np.ndarray, blurred: np.ndarray, regions: Regions, front_end: FrontEndConfig
) -> ShapeFeatures:
    """Measure each region of whitened `power`, with gradients taken on `blurred`."""
    n_regions, n_bins = len(regions.boxes), power.shape[1]
    spectra, slopes = (
        np.zeros((n_regions, n_bins), np.float32),
        np.zeros((4 * n_regions, n_bins), np.float32),
    )
    moments = np.zeros((len(regions.ridge_bins), 3))
    _sum_pixels(power, blurred, regions, spectra, slopes, moments)
    contours, centres = compute_contour_features(moments, regions)
    quantile_bins = np.empty((n_regions, len(_QUANTILES)), np.float32)
    _find_quantile_bins(spectra, regions.boxes, quantile_bins)
    slope_bands = multiply_matrices(slopes, build_frequency_bands(front_end, _N_SLOPE_BANDS))
    features = [
        contours,
        np.log(quantile_bins + 10),
        normalise_roots(multiply_matrices(spectra, build_frequency_bands(front_end, 40))),
        normalise_roots(slope_bands.reshape(n_regions, 4 * _N_SLOPE_BANDS)),
    ]
    return ShapeFeatures(np.concatenate(features, axis=1), centres, spectra)


@kernel
def _sum_pixels(
    power: np.ndarray,
    blurred: np.ndarray,
    regions: Regions,
    spectra: np.ndarray,
    slopes: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Accumulate each region's spectrum and four slope spectra, and each frame's moments."""
    (n_frames, n_bins), runs = power.shape, regions.runs
    for region in range(len(spectra)):
        for i in range(regions.run_offsets[region], regions.run_offsets[region + 1]):
            t = runs[i, 0]
            before, after = max(t - 1, 0), min(t + 1, n_frames - 1)
            row = regions.ridge_offsets[region] + t - regions.boxes[region, 0]
            for f in range(runs[i, 1], runs[i, 2]):
                value = power[t, f]
                spectra[region, f] += np.sqrt(value)
                moments[row, 0] += value
                moments[row, 1] += value * f
                moments[row, 2] += value * f * f
                time_gradient = blurred[after, f] - blurred[before, f]
                frequency_gradient = blurred[t, min(f + 1, n_bins - 1)] - blurred[t, max(f - 1, 0)]
                # The axial term separates clicks from tones; the diagonal term, sweep directions.
                axial_contrast = abs(time_gradient) - abs(frequency_gradient)
                diagonal_contrast = 0.7 * (
                    abs(time_gradient + frequency_gradient)
                    - abs(time_gradient - frequency_gradient)
                )
                slopes[4 * region + (axial_contrast < 0), f] += abs(axial_contrast)
                slopes[4 * region + 2 + (diagonal_contrast < 0), f] += abs(diagonal_contrast)


@kernel
def _find_quantile_bins(spectra: np.ndarray, boxes: np.ndarray, quantile_bins: np.ndarray) -> None:
    """Fill the first bin at which each region's cumulative spectrum reaches each quantile."""
    for region in range(len(spectra)):
        bin_, last_bin, total = boxes[region, 2], boxes[region, 3] - 1, 0.0
        for i in range(bin_, last_bin + 1):
            total += spectra[region, i]
        cumulative = float(spectra[region, bin_])
        for i in range(len(_QUANTILES)):
            while bin_ < last_bin and cumulative < _QUANTILES[i] * total:
                bin_ += 1
                cumulative += spectra[region, bin_]
            quantile_bins[region, i] = bin_
