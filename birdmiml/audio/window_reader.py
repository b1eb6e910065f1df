"""Reading an audio file in 10 s windows, resampled to the front end's sample rate."""

from typing import NamedTuple

import numpy as np

from birdmiml.audio.channels import select_channels
from birdmiml.audio.resampling import resample_signal
from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.source import AudioSource, UnreadableAudioError

# Covers half a frame plus the resampler's transient; a whole number of samples at common rates.
PADDING_S = 0.04
MAX_SAMPLE_MAGNITUDE = 2.0**32  # Larger float samples, and NaN, are invalid.
_MIN_CLIPPED_SAMPLES = 50


class PaddedWindow(NamedTuple):
    """One channel of a window, padded by `PADDING_S`, with the times of its clipped samples."""

    samples: np.ndarray
    clipped_times_s: np.ndarray


class WindowReader:
    """Reads windows in any order; a window's samples do not depend on earlier reads.

    Attributes:
        channel_indices: The selected channels, 0-based.
        warning_messages: The signal defects detected so far, by window index.
    """

    def __init__(self, source: AudioSource, front_end: FrontEndConfig, channel: int | None) -> None:
        if channel and channel > source.n_channels > 1:
            raise UnreadableAudioError(
                f"it has {source.n_channels} channels, and no channel {channel}"
            )
        self.source, self.front_end = source, front_end
        self.channel_indices = range(source.n_channels)[select_channels(source.n_channels, channel)]
        self.warning_messages: dict[int, set[str]] = {}
        self._tail_start, self._tail = 0, np.empty((0, source.n_channels), np.float32)

    def read_window(self, window: int) -> list[PaddedWindow]:
        """Return one item per selected channel, or an empty list past the end of the file."""
        rate_hz = self.source.sample_rate_hz
        length, padding = round(WINDOW_S * rate_hz), round(PADDING_S * rate_hz)
        start, leading_samples = window * length, padding if window else 0
        samples = self._read_with_overlap(
            start - leading_samples, leading_samples + length + padding, 2 * padding
        )
        n_window_samples = min(len(samples) - leading_samples, length)
        if n_window_samples <= 0:
            return []
        pad_width = (
            padding - leading_samples,
            leading_samples + n_window_samples + padding - len(samples),
        )
        warning_messages = self.warning_messages.setdefault(window, set())
        return [
            self._resample_channel(samples[:, channel], pad_width, warning_messages)
            for channel in self.channel_indices
        ]

    def _read_with_overlap(self, start: int, length: int, overlap: int) -> np.ndarray:
        """Reuse the overlap with the previous window, since seeking back is slow in MP3 and Ogg."""
        cached_samples = self._tail[: len(self._tail) if start == self._tail_start else 0]
        samples = self.source.read_frames(start + len(cached_samples), length - len(cached_samples))
        if len(cached_samples):
            samples = np.concatenate([cached_samples, samples])
        self._tail_start, self._tail = start + length - overlap, samples[length - overlap :]
        return samples

    def _resample_channel(
        self, samples: np.ndarray, pad_width: tuple[int, int], warning_messages: set[str]
    ) -> PaddedWindow:
        # Reflection avoids the click that zero padding would add at the ends of the file.
        samples = np.pad(samples, pad_width, "reflect") if any(pad_width) else samples
        samples, clipped_indices = np.ascontiguousarray(samples), np.empty(0, int)
        peak = max(samples.max(), -samples.min())
        if not peak <= MAX_SAMPLE_MAGNITUDE:
            warning_messages.add("samples that are not numbers (NaN) were taken as silence")
            samples = np.where(abs(samples) <= MAX_SAMPLE_MAGNITUDE, samples, np.float32(0))
        elif 0.99 < peak <= 1:
            saturated_mask = abs(samples) > peak - 1e-4
            if np.count_nonzero(saturated_mask[1:] & saturated_mask[:-1]) >= _MIN_CLIPPED_SAMPLES:
                warning_messages.add("clipping")
                clipped_indices = np.flatnonzero(saturated_mask)
        rate_hz = self.source.sample_rate_hz
        resampled = resample_signal(samples, rate_hz, self.front_end.sample_rate_hz)
        return PaddedWindow(resampled, clipped_indices / rate_hz - PADDING_S)
