"""The whitened spectrogram: each pixel's power divided by its bin's noise floor."""

import math
from functools import reduce
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from birdmiml.audio.fourier import compute_power_frames
from birdmiml.audio.masks import smooth_power
from birdmiml.audio.noise import estimate_noise_floor
from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.source import AudioSource
from birdmiml.audio.window_reader import PADDING_S, PaddedWindow, WindowReader
from birdmiml.compiled import kernel
from birdmiml.simd.matrices import allocate_aligned

_USABLE_BAND_FRACTION = 0.96  # Anti-alias filters remove the signal above this.
_MAX_WIND_HZ = 400.0


class _ChannelSpectrum(NamedTuple):
    power: np.ndarray
    floor: np.ndarray
    silent_fraction: float


class Spectrogram:
    """Random access to a file's spectrogram, computed one window at a time.

    Frame `i` is centred on `i * hop_s` and whitened by the noise floor of the window that contains
    it, so a pixel's value does not depend on the requested frame range.
    """

    def __init__(self, source: AudioSource, front_end: FrontEndConfig, channel: int | None) -> None:
        self.front_end = front_end
        self.reader = WindowReader(source, front_end, channel)
        self.band_hz = min(source.sample_rate_hz / 2, front_end.nyquist_hz)
        self.n_usable_bins = front_end.count_bins(_USABLE_BAND_FRACTION * self.band_hz)
        self._window_frames = front_end.count_frames(WINDOW_S)
        self._window_cache: dict[int, list[_ChannelSpectrum]] = {}

    def compute_whitened_power(self, first_frame: int, stop_frame: int) -> list[np.ndarray]:
        """Return (frames, bins) per channel; 1, the noise level, outside the file or its band."""
        window_frames, n_usable_bins = self._window_frames, self.n_usable_bins
        shape = stop_frame - first_frame, self.front_end.n_bins
        whitened_channels = [allocate_aligned(*shape) for _ in self.reader.channel_indices]
        for window in range(first_frame // window_frames, math.ceil(stop_frame / window_frames)):
            window_start = window * window_frames
            start, stop = (
                max(first_frame, window_start),
                min(stop_frame, window_start + window_frames),
            )
            spectra = self._get_window_spectra(window) if window >= 0 else []
            for whitened, channel in zip_longest(whitened_channels, spectra):
                target = whitened[start - first_frame : stop - first_frame]
                n_rows = 0
                if channel:
                    power = channel.power[start - window_start : stop - window_start]
                    n_rows = len(power)
                    _whiten_frames(power, 1 / channel.floor, n_usable_bins, target)
                target[n_rows:] = 1
        return whitened_channels

    def compute_decibels(self, first_frame: int, stop_frame: int) -> np.ndarray:
        """Return (frames, bins) of decibels above the noise floor, for display."""
        power = merge_channels(self.compute_whitened_power(first_frame, stop_frame))
        # Partial smoothing reduces the noise variance without blurring the calls.
        return 10 * np.log10(0.7 * power + 0.3 * smooth_power(power) + np.float32(1e-3))

    def get_silent_fractions(self, window: int) -> list[float]:
        """Return the fraction of `window` that is digital silence, per channel."""
        return [channel.silent_fraction for channel in self._get_window_spectra(window)]

    def _get_window_spectra(self, window: int) -> list[_ChannelSpectrum]:
        if window not in self._window_cache:
            channels = [
                self._compute_spectrum(padded_window, window, channel_index)
                for channel_index, padded_window in enumerate(self.reader.read_window(window))
            ]
            self._window_cache = {
                cached_window: spectra
                for cached_window, spectra in self._window_cache.items()
                if abs(cached_window - window) <= 2
            }
            self._window_cache[window] = channels
        return self._window_cache[window]

    def _compute_spectrum(
        self, padded_window: PaddedWindow, window: int, channel_index: int
    ) -> _ChannelSpectrum:
        samples = padded_window.samples
        front_end, rate_hz = self.front_end, self.front_end.sample_rate_hz
        frame_size, hop_size = round(front_end.frame_s * rate_hz), round(front_end.hop_s * rate_hz)
        padding = round(PADDING_S * rate_hz)
        n_frames = min(math.ceil((len(samples) - 2 * padding) / hop_size), self._window_frames)
        power = compute_power_frames(
            samples[padding - frame_size // 2 :], max(n_frames, 1), frame_size, hop_size
        )
        # Frames that overlap an end of the file would show the discontinuity as a click.
        edge_frames = math.ceil(frame_size / 2 / hop_size)
        if window == 0 and n_frames > edge_frames:
            power[:edge_frames] = np.minimum(power[:edge_frames], power[edge_frames])
        if (window + 1) * WINDOW_S >= self.reader.source.duration_s and n_frames > edge_frames:
            power[-edge_frames:] = np.minimum(power[-edge_frames:], power[-edge_frames - 1])
        noise_sample = power
        if (
            window
            and n_frames < self._window_frames
            and (previous_spectra := self._get_window_spectra(window - 1))
        ):
            # A short final window has too few frames for its own noise estimate.
            noise_sample = np.concatenate([previous_spectra[channel_index].power[n_frames:], power])
        channel = _ChannelSpectrum(power, *estimate_noise_floor(noise_sample, front_end))
        if len(padded_window.clipped_times_s):
            self._remove_distortion(channel, padded_window.clipped_times_s)
        return channel

    def _remove_distortion(self, channel: _ChannelSpectrum, clipped_times_s: np.ndarray) -> None:
        """Suppress the broadband intermodulation of clipped frames, scaled by their clipping."""
        power, front_end = channel.power, self.front_end
        starts_s = np.arange(len(power)) * front_end.hop_s - front_end.frame_s / 2
        clipped_counts = np.diff(
            np.searchsorted(clipped_times_s, [starts_s, starts_s + front_end.frame_s]), axis=0
        )
        clipped_fractions = clipped_counts.T / (
            front_end.frame_s * self.reader.source.sample_rate_hz
        )
        # Clipped wind barely affects the frequencies of song, so skip those frames.
        clipped_fractions[power.argmax(axis=1) < front_end.count_bins(_MAX_WIND_HZ)] = 0
        distortion_mask = power < 0.3 * clipped_fractions**2 * power.max(axis=1, keepdims=True)
        np.minimum(power, channel.floor, out=power, where=distortion_mask)


@kernel
def _whiten_frames(
    power: np.ndarray, gains: np.ndarray, n_usable_bins: int, out: np.ndarray
) -> None:
    for frame in range(len(power)):
        for i in range(len(gains)):
            value = power[frame, i] * gains[i]
            out[frame, i] = value if i < n_usable_bins else np.float32(1)


def merge_channels(channels: list[np.ndarray]) -> np.ndarray:
    """Return the element-wise maximum, which preserves a signal present in any one channel."""
    return reduce(np.maximum, channels)


def compute_page_spectrogram(
    path: Path, front_end: FrontEndConfig, start_s: float, end_s: float, channel: int | None = None
) -> np.ndarray:
    """Compute the spectrogram of a time range for display.

    Args:
        path: The audio file.
        front_end: The spectrogram parameters.
        start_s: The start of the range.
        end_s: The end of the range, clipped to the file's duration.
        channel: A 1-based channel number, or None to merge all channels.

    Returns:
        Decibels above the noise floor, as (frames, bins).

    Raises:
        UnreadableAudioError: The file cannot be decoded or lacks `channel`.
    """
    with AudioSource(path) as source:
        first_frame = front_end.count_frames(start_s)
        stop_frame = max(front_end.count_frames(min(end_s, source.duration_s)), first_frame + 1)
        return Spectrogram(source, front_end, channel).compute_decibels(first_frame, stop_frame)
