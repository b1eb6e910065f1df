"""The front end's entry point: from an audio file to syllables with features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from birdmiml.audio.drift import remove_drift
from birdmiml.audio.features import (
    N_PUBLISHED_FEATURES,
    compute_fourth_roots,
    compute_published_features,
)
from birdmiml.audio.levels import compute_level_images
from birdmiml.audio.masks import smooth_power
from birdmiml.audio.regions import Regions, group_runs
from birdmiml.audio.segmentation import find_regions
from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.shape import N_SHAPE_FEATURES, compute_shape_features
from birdmiml.audio.source import AudioSource
from birdmiml.audio.spectrogram import Spectrogram, merge_channels
from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables
from birdmiml.audio.texture import (
    N_TEXTURE_FEATURES,
    compute_texture_features,
    find_context_frames,
)
from birdmiml.audio.windows import count_windows
from birdmiml.compiled import kernel

# The column count of each feature block, in column order.
FEATURE_BLOCK_WIDTHS = {
    "published": N_PUBLISHED_FEATURES,
    "shape": N_SHAPE_FEATURES,
    "texture": N_TEXTURE_FEATURES,
}
N_FEATURES = sum(FEATURE_BLOCK_WIDTHS.values())
# Context read on each side of a window; it exceeds the maximum syllable duration.
MARGIN_S = 2.0
_SILENCE_WARNING_FRACTION = 0.05
_NO_SYLLABLES = Syllables(
    start_s=np.empty(0),
    end_s=np.empty(0),
    low_hz=np.empty(0),
    high_hz=np.empty(0),
    outlines=np.empty((0, OUTLINE_CELLS**2 // 8), np.uint8),
    features=np.empty((0, N_FEATURES), np.float32),
)


@dataclass(frozen=True)
class Analysis:
    """The front end's output for consecutive windows of a recording.

    Attributes:
        syllables: The syllables that start in the windows.
        duration_s: The duration of the entire recording.
        band_hz: The lower of the file's and the front end's Nyquist frequencies.
        channel: The 1-based channel numbers that were analysed, such as "1" or "1+2".
        damage: A description of the file's corruption, or "".
        warning_messages: Signal defects that did not prevent the analysis.
        silent_windows: Per window, whether it is digital silence or could not be decoded.
    """

    syllables: Syllables
    duration_s: float
    band_hz: float
    channel: str
    damage: str
    warning_messages: tuple[str, ...]
    silent_windows: np.ndarray

    @classmethod
    def concatenate(cls, analyses: Sequence[Self]) -> Self:
        """Merge the `analyses` of consecutive window ranges of one recording."""
        return cls(
            Syllables.concatenate([analysis.syllables for analysis in analyses]),
            analyses[0].duration_s,
            analyses[0].band_hz,
            analyses[0].channel,
            next((analysis.damage for analysis in analyses if analysis.damage), ""),
            tuple(
                sorted({message for analysis in analyses for message in analysis.warning_messages})
            ),
            np.concatenate([analysis.silent_windows for analysis in analyses]),
        )


def analyse_audio(
    path: Path,
    front_end: FrontEndConfig,
    *,
    windows: range | None = None,
    channel: int | None = None,
) -> Analysis:
    """Segment an audio file into syllables and compute their features.

    Args:
        path: The audio file.
        front_end: The segmentation and feature parameters.
        windows: The indices of the 10 s windows to analyse; all by default.
        channel: A 1-based channel number, or None to detect syllables in any channel.

    Returns:
        The analysis, whose `syllables.features` is float32 (syllables, N_FEATURES).

    Raises:
        UnreadableAudioError: The file cannot be decoded or lacks `channel`.
    """
    with AudioSource(path) as source:
        spectrogram = Spectrogram(source, front_end, channel)
        channel_indices = spectrogram.reader.channel_indices
        all_windows = range(count_windows(source.duration_s))
        window_syllables, silent_windows, warning_messages = [], [], set()
        for window in all_windows[windows.start : windows.stop] if windows else all_windows:
            window_syllables.append(_analyse_window(spectrogram, window))
            silent_fractions = spectrogram.get_silent_fractions(window)
            silent_windows.append(min(silent_fractions, default=1) == 1)
            warning_messages |= spectrogram.reader.warning_messages.pop(window, set())
            warning_messages |= _describe_silence(silent_fractions, channel_indices)
        return Analysis(
            Syllables.concatenate(window_syllables),
            source.duration_s,
            spectrogram.band_hz,
            "+".join(str(index + 1) for index in channel_indices),
            source.damage,
            tuple(sorted(warning_messages)),
            np.array(silent_windows),
        )


def _describe_silence(silent_fractions: list[float], channel_indices: range) -> set[str]:
    if min(silent_fractions, default=0) > _SILENCE_WARNING_FRACTION:
        return {"digital silence"}
    silent_channels = [
        index
        for index, fraction in zip(channel_indices, silent_fractions, strict=False)
        if fraction == 1
    ]
    return {f"channel {index + 1} is silent" for index in silent_channels}


def _analyse_window(spectrogram: Spectrogram, window: int) -> Syllables:
    front_end = spectrogram.front_end
    n_window_frames = front_end.count_frames(WINDOW_S)
    margin_frames = front_end.count_frames(MARGIN_S)
    duration_s = spectrogram.reader.source.duration_s
    window_frames = range(window * n_window_frames, (window + 1) * n_window_frames)
    first_frame = max(window_frames.start - margin_frames, 0)
    stop_frame = min(window_frames.stop + margin_frames, max(front_end.count_frames(duration_s), 1))
    channels = spectrogram.compute_whitened_power(first_frame, stop_frame)
    for channel in channels:
        remove_drift(channel, front_end, spectrogram.n_usable_bins)
    power = merge_channels(channels)
    smoothed = merge_channels([smooth_power(channel) for channel in channels])
    relative_frames = range(window_frames.start - first_frame, window_frames.stop - first_frame)
    regions = find_regions(smoothed, spectrogram.n_usable_bins, front_end, relative_frames)
    if not len(regions.boxes):
        return _NO_SYLLABLES
    # Features need only the frames near a region, which in quiet audio are few.
    frames = find_context_frames(regions.boxes)
    power, smoothed, first_frame = power[frames], smoothed[frames], first_frame + frames.start
    regions.runs[:, 0] -= frames.start
    regions.boxes[:, :2] -= frames.start
    features, outlines = _measure_regions(power, smoothed, regions, front_end)
    start, stop, low, high = regions.boxes.T
    return Syllables(
        start_s=np.round((first_frame + start) * front_end.hop_s, 6),
        end_s=np.minimum(np.round((first_frame + stop) * front_end.hop_s, 6), duration_s),
        low_hz=(low - 0.5) * front_end.bin_hz,
        high_hz=(high - 0.5) * front_end.bin_hz,
        outlines=outlines,
        features=features,
    )


def _measure_regions(
    power: np.ndarray, smoothed: np.ndarray, regions: Regions, front_end: FrontEndConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `features` and the `outlines` of `Syllables`. `power` is overwritten."""
    blurred = compute_fourth_roots(smoothed, regions.boxes)
    published_features = compute_published_features(power, blurred, regions)
    shapes = compute_shape_features(power, blurred, regions, front_end)
    levels = compute_level_images(power, smoothed, front_end)
    texture_features = compute_texture_features(levels, regions, shapes, front_end)
    grids = np.zeros((len(regions.boxes), OUTLINE_CELLS**2), np.uint8)
    _rasterise_outlines(regions.runs, regions.run_offsets, regions.boxes, grids)
    features = np.concatenate([published_features, shapes.features, texture_features], axis=1)
    return features, np.packbits(grids, axis=1)


def compile_kernels() -> None:
    """Compile the kernels that follow segmentation, by measuring two regions of one pixel."""
    front_end = FrontEndConfig()
    runs = np.array([[0, 0, 1, 0], [1, 0, 1, 0]], np.int32)
    regions = group_runs(runs, np.ones((len(runs), 2), np.float32), np.arange(len(runs)))
    power, smoothed = np.ones((2, 4, front_end.n_bins), np.float32)
    _measure_regions(power, smoothed, regions, front_end)


@kernel
def _rasterise_outlines(
    runs: np.ndarray, run_offsets: np.ndarray, boxes: np.ndarray, grids: np.ndarray
) -> None:
    """Resample each region's mask to a flattened square grid that spans its bounding box."""
    cells = OUTLINE_CELLS
    for region in range(len(boxes)):
        start, low = boxes[region, 0], boxes[region, 2]
        cells_per_frame, cells_per_bin = (
            cells / (boxes[region, 1] - start),
            cells / (boxes[region, 3] - low),
        )
        for i in range(run_offsets[region], run_offsets[region + 1]):
            frame, start_bin, stop_bin = runs[i, 0], runs[i, 1], runs[i, 2]
            t, f = int((frame - start) * cells_per_frame), int((start_bin - low) * cells_per_bin)
            t_stop = max(int((frame + 1 - start) * cells_per_frame + 1e-6), t + 1)
            f_stop = max(int((stop_bin - low) * cells_per_bin + 1e-6), f + 1)
            for row in range(t, t_stop):
                for column in range(f, f_stop):
                    grids[region, np.uint64(row * cells + column)] = 1
