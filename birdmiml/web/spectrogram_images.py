"""Spectrogram images without axes, which the browser positions and scales."""

import io
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import soundfile
from PIL import Image, ImageChops

from birdmiml.audio.channels import select_channels
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.source import AudioSource
from birdmiml.audio.spectrogram import Spectrogram, compute_page_spectrogram
from birdmiml.report.axes import map_decibels_to_shades

MAX_DETAILED_DURATION_S = 60.0
OVERVIEW_COLUMN_COUNT = 128
OVERVIEW_FRAMES_PER_COLUMN = 6
# An overview averages frames, so its noise varies less and its contrast can be higher.
_OVERVIEW_GAIN = 1.3
# Levels below this are the noise's own variation.
_WHITE_LEVEL_DB = 1.5
_MIN_THUMBNAIL_EXCERPT_S = 3.0
_JPEG_QUALITY = 75

# The allocator retains each thread's peak memory, so the request threads do not render.
RENDER_POOL = ThreadPoolExecutor(2, "render")


class _ExcerptSource(AudioSource):
    """`duration_s` of a file from `start_s`, presented as a whole file."""

    def __init__(self, path: Path, start_s: float, duration_s: float) -> None:
        super().__init__(path)
        self._first_frame = round(start_s * self.sample_rate_hz)
        self._frame_count = round(duration_s * self.sample_rate_hz)

    @property
    def duration_s(self) -> float:
        return min(self._frame_count, self.n_frames - self._first_frame) / self.sample_rate_hz

    def read_frames(self, start_frame: int, n_frames: int) -> np.ndarray:
        n_frames = min(n_frames, self._frame_count - start_frame)
        return super().read_frames(self._first_frame + start_frame, n_frames)


def render_spectrogram(
    path: Path, front_end: FrontEndConfig, start_s: float, end_s: float, channel: int | None
) -> bytes:
    """Return a PNG from 0 Hz to the Nyquist frequency, white beyond the end of the file.

    A range above `MAX_DETAILED_DURATION_S` is sampled, so its cost is independent of its length.
    """
    if end_s - start_s > MAX_DETAILED_DURATION_S:
        column_count = OVERVIEW_COLUMN_COUNT
        decibels = _OVERVIEW_GAIN * _sample_spectrogram(path, front_end, start_s, end_s, channel)
    else:
        column_count = front_end.count_frames(end_s - start_s) or 1
        decibels = compute_page_spectrogram(path, front_end, start_s, end_s, channel)
    # Loopback is faster than compression.
    return _encode_image(decibels, column_count, format="PNG", compress_level=0)


def render_thumbnail(
    path: Path,
    front_end: FrontEndConfig,
    start_s: float,
    end_s: float,
    channel: int | None,
    high_hz: float,
) -> bytes:
    """Return a JPEG from 0 Hz to `high_hz`, whitened by the noise of a few seconds around it."""
    excerpt_s = max(end_s - start_s, _MIN_THUMBNAIL_EXCERPT_S)
    excerpt_start_s = max((start_s + end_s - excerpt_s) / 2, 0)
    first_frame = front_end.count_frames(start_s - excerpt_start_s)
    column_count = front_end.count_frames(end_s - start_s)
    with _ExcerptSource(path, excerpt_start_s, excerpt_s) as source:
        spectrogram = Spectrogram(source, front_end, channel)
        decibels = spectrogram.compute_decibels(first_frame, first_frame + column_count)
    visible_decibels = decibels[:, : front_end.count_bins(high_hz)]
    return _encode_image(visible_decibels, column_count, format="JPEG", quality=_JPEG_QUALITY)


def load_kernels() -> None:
    """Render images, so that the first request does not load the kernels and the encoders."""
    front_end = FrontEndConfig()
    with TemporaryDirectory() as directory:
        path = Path(directory, "noise.wav")
        noise = np.random.default_rng(0).uniform(-0.1, 0.1, front_end.sample_rate_hz)
        soundfile.write(path, noise, front_end.sample_rate_hz)
        render_spectrogram(path, front_end, 0, 1, None)
        render_thumbnail(path, front_end, 0, 1, None, front_end.nyquist_hz)


def _encode_image(decibels: np.ndarray, column_count: int, **save_options: Any) -> bytes:
    """Encode (frames, bins) `decibels` as dark on white, padded to `column_count` columns."""
    shades = Image.fromarray(map_decibels_to_shades(decibels - _WHITE_LEVEL_DB))
    image = shades.crop((0, 0, shades.width, column_count)).transpose(Image.Transpose.ROTATE_90)
    buffer = io.BytesIO()
    ImageChops.invert(image).save(buffer, **save_options)
    return buffer.getvalue()


def _sample_spectrogram(
    path: Path, front_end: FrontEndConfig, start_s: float, end_s: float, channel: int | None
) -> np.ndarray:
    """Return decibels above the noise floor, as (columns, bins), from an excerpt per column."""
    with AudioSource(path) as source:
        rate_hz = source.sample_rate_hz
        channel_indices = np.arange(source.n_channels)[select_channels(source.n_channels, channel)]
        frame_size = 2 ** round(math.log2(front_end.frame_s * rate_hz))
        excerpt_size = OVERVIEW_FRAMES_PER_COLUMN * frame_size
        excerpts = np.zeros((OVERVIEW_COLUMN_COUNT, len(channel_indices), excerpt_size), np.float32)
        times_s = np.linspace(start_s, end_s, len(excerpts), endpoint=False)
        for excerpt, time_s in zip(excerpts, times_s, strict=True):
            samples = source.read_frames(round(time_s * rate_hz), excerpt_size)
            excerpt[:, : len(samples)] = samples[:, channel_indices].T
    frames = np.nan_to_num(excerpts).reshape(len(excerpts), -1, frame_size)
    spectra = np.fft.rfft(frames * np.hanning(frame_size).astype(np.float32))
    source_bins = np.rint(np.arange(front_end.n_bins) * front_end.bin_hz * frame_size / rate_hz)
    is_in_band = source_bins < frame_size // 2
    spectra = spectra[:, :, source_bins.astype(int) * is_in_band]
    power = (spectra.real**2 + spectra.imag**2).mean(axis=1) * is_in_band
    audible_power = power[power.any(axis=1)]
    if not len(audible_power):
        return power
    floor = np.quantile(audible_power, front_end.noise_quantile, axis=0).astype(np.float32)
    return 10 * np.log10(power / np.maximum(floor, 1e-20) + np.float32(1e-3))
