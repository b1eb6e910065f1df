"""The 38 features of Briggs et al. (2012), in their published order.

The image is the square root of whitened magnitude. Sizes are in bins and frames.
"""

import numpy as np

from birdmiml.audio.regions import Regions
from birdmiml.compiled import kernel
from birdmiml.simd.intrinsics import LANES, compute_square_roots, load_vector, store_vector

N_PUBLISHED_FEATURES = 38
N_DIRECTIONS = 16
_MIN_GRADIENT = 0.05
# The slopes at which the nearest of the 16 directions changes, within one quadrant.
_BOUNDARY_SLOPES = tuple(np.float32(np.tan(np.pi * (2 * k + 1) / 16)) for k in range(4))


def compute_published_features(
    power: np.ndarray, blurred: np.ndarray, regions: Regions
) -> np.ndarray:
    """Return float32 (regions, 38) from whitened `power`, with gradients taken on `blurred`."""
    features = np.zeros((len(regions.boxes), N_PUBLISHED_FEATURES), np.float32)
    frequency_profiles = np.zeros((len(features), power.shape[1]))
    time_profiles, sums = np.zeros(len(regions.ridge_bins)), np.zeros((3, len(features)))
    _sum_profiles(power, regions, frequency_profiles, time_profiles, sums)
    bin_offsets = np.arange(len(features) + 1) * power.shape[1]
    statistics = np.empty((2, len(features), 6), np.float32)
    _compute_profile_statistics(frequency_profiles.ravel(), bin_offsets, statistics[0])
    _compute_profile_statistics(time_profiles, regions.ridge_offsets, statistics[1])
    features[:, 0:12:2], features[:, 1:12:2] = statistics
    area, mean, mean_square = sums[0], sums[1] / sums[0], sums[2] / sums[0]
    start, stop, low, high = regions.boxes.T
    bandwidth, duration = high - 1 - low, stop - 1 - start
    mask = np.zeros((duration.max(initial=0) + 3, power.shape[1] + 2), np.uint8)
    perimeter = np.zeros(len(features), np.int64)
    _count_perimeter_pixels(regions.runs, regions.run_offsets, mask, perimeter)
    features.T[12:22] = (
        *(mean, np.sqrt(np.maximum(mean_square - mean**2, 0))),
        *(low, high - 1, bandwidth, duration, area, perimeter, perimeter**2 / area),
        area / (np.maximum(bandwidth, 1) * np.maximum(duration, 1)),
    )
    votes = np.zeros((len(features), N_DIRECTIONS), np.int64)
    _count_gradient_directions(blurred, regions.runs, regions.run_offsets, votes)
    features[:, 22:] = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
    return features


def compute_fourth_roots(power: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return `power` on the scale of the published image, but only within a pixel of `boxes`."""
    roots = np.empty_like(power)
    _fill_fourth_roots(power, boxes, roots)
    return roots


@kernel
def _fill_fourth_roots(power: np.ndarray, boxes: np.ndarray, roots: np.ndarray) -> None:
    n_frames, n_bins = power.shape
    for box in range(len(boxes)):
        for t in range(max(boxes[box, 0] - 1, 0), min(boxes[box, 1] + 1, n_frames)):
            for first_bin in range(max(boxes[box, 2] - 1, 0), boxes[box, 3] + 1, LANES):
                i = t * n_bins + min(first_bin, n_bins - LANES)
                magnitudes = compute_square_roots(load_vector(power, i))
                store_vector(roots, i, compute_square_roots(magnitudes))


@kernel
def _sum_profiles(
    power: np.ndarray,
    regions: Regions,
    frequency_profiles: np.ndarray,
    time_profiles: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Accumulate each region's profiles, and in `sums` its values to the powers 0, 1 and 2."""
    runs = regions.runs
    for region in range(len(regions.boxes)):
        for i in range(regions.run_offsets[region], regions.run_offsets[region + 1]):
            frame, total, sum_of_squares = runs[i, 0], 0.0, 0.0
            for bin_ in range(np.uint64(runs[i, 1]), np.uint64(runs[i, 2])):
                value = np.sqrt(np.sqrt(power[frame, bin_]))
                frequency_profiles[region, bin_] += value
                total, sum_of_squares = total + value, sum_of_squares + value * value
            time_profiles[regions.ridge_offsets[region] + frame - regions.boxes[region, 0]] += total
            sums[0, region] += runs[i, 2] - runs[i, 1]
            sums[1, region] += total
            sums[2, region] += sum_of_squares


@kernel
def _compute_profile_statistics(profiles: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the Gini index, mean, central moments 2 to 4 and mode on a 0-1 axis."""
    for row in range(len(out)):
        profile = profiles[offsets[row] : offsets[row + 1]]
        step, total, sum_of_squares, mean, mode = 1 / max(len(profile) - 1, 1), 1e-30, 0.0, 0.0, 0
        peak = 0.0
        for i in range(len(profile)):
            value = profile[i]
            total, sum_of_squares, mean = (
                total + value,
                sum_of_squares + value * value,
                mean + i * value,
            )
            if value > peak:
                mode, peak = i, value
        mean *= step / total
        second_moment = third_moment = fourth_moment = 0.0
        for i in range(len(profile)):
            distance = i * step - mean
            term = distance * distance * profile[i] / total
            second_moment += term
            third_moment += term * distance
            fourth_moment += term * distance * distance
        out[row, 0], out[row, 1], out[row, 2] = (
            1 - sum_of_squares / (total * total),
            mean,
            second_moment,
        )
        out[row, 3], out[row, 4], out[row, 5] = third_moment, fourth_moment, mode * step


@kernel
def _count_perimeter_pixels(
    runs: np.ndarray, run_offsets: np.ndarray, mask: np.ndarray, counts: np.ndarray
) -> None:
    """Count each region's pixels that have a 4-connected neighbour outside it. `mask` is zeros."""
    for region in range(len(counts)):
        rows, first_frame = (
            range(run_offsets[region], run_offsets[region + 1]),
            runs[run_offsets[region], 0],
        )
        for phase in range(3):  # Draw the region, count, then erase it.
            for i in rows:
                t = runs[i, 0] - first_frame + 1
                for f in range(runs[i, 1] + 1, runs[i, 2] + 1):
                    if phase == 1:
                        counts[region] += 1 - (
                            mask[t - 1, f] & mask[t + 1, f] & mask[t, f - 1] & mask[t, f + 1]
                        )
                    else:
                        mask[t, f] = phase == 0


@kernel
def _count_gradient_directions(
    image: np.ndarray, runs: np.ndarray, run_offsets: np.ndarray, votes: np.ndarray
) -> None:
    """Count each region's Sobel gradient directions: sector 0 is +time, 4 is +frequency."""
    last_frame, last_bin = image.shape[0] - 1, image.shape[1] - 1
    for region in range(len(votes)):
        for i in range(run_offsets[region], run_offsets[region + 1]):
            t = runs[i, 0]
            before, after = max(t - 1, 0), min(t + 1, last_frame)
            for f in range(runs[i, 1], runs[i, 2]):
                lower, upper = np.uint64(max(f - 1, 0)), np.uint64(min(f + 1, last_bin))
                rising = image[after, upper] - image[before, lower]
                falling = image[after, lower] - image[before, upper]
                time_gradient = rising + falling + 2 * (image[after, f] - image[before, f])
                frequency_gradient = rising - falling + 2 * (image[t, upper] - image[t, lower])
                sector = 0
                for slope in _BOUNDARY_SLOPES:
                    sector += abs(frequency_gradient) > slope * abs(time_gradient)
                sector = N_DIRECTIONS // 2 - sector if time_gradient < 0 else sector
                sector = -sector if frequency_gradient < 0 else sector
                votes[region, sector & (N_DIRECTIONS - 1)] += (
                    abs(time_gradient) + abs(frequency_gradient) > _MIN_GRADIENT
                )
