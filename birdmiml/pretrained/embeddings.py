"""Per-syllable embeddings, from one pass of a network over the windows that contain syllables."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from birdmiml.audio.channels import select_channels
from birdmiml.audio.resampling import resample_signal
from birdmiml.audio.source import AudioSource
from birdmiml.audio.syllables import Syllables
from birdmiml.audio.window_reader import MAX_SAMPLE_MAGNITUDE
from birdmiml.pretrained.network import Network

# The standard deviation of the Gaussian that weights the time steps around a syllable.
_TIME_SCALE_S = 0.5
# As a fraction of a window. A shorter hop is slightly more accurate, and slower than BirdNET.
_MAX_HOP_FRACTION = 0.64
_MAX_BLOCK_WINDOWS = 16


def compute_embeddings(
    network: Network, audio_path: Path, syllables: Syllables, channel: int | None
) -> np.ndarray:
    """Compute each syllable's mean of the embeddings near it in time.

    Overlapping windows are evenly spaced over the recording. A window that contains no
    syllable's centre is neither decoded nor embedded.

    Args:
        network: The pretrained network.
        audio_path: The recording that contains `syllables`.
        syllables: The syllables; only their times are used.
        channel: A 1-based channel number, or None for a mix of all channels.

    Returns:
        float32 (syllables, `network.embedding_width`).

    Raises:
        UnreadableAudioError: `audio_path` cannot be decoded.
    """
    embeddings = np.zeros((len(syllables), network.embedding_width), np.float32)
    total_weights = np.full((len(syllables), 1), 1e-30, np.float32)
    centres_s, half_window_s = (syllables.start_s + syllables.end_s) / 2, network.window_s / 2
    with AudioSource(audio_path) as source:
        starts_s = _select_windows(centres_s, source.duration_s, network.window_s)
        for start_s, samples in _iter_windows(network, source, starts_s, channel):
            rows = np.flatnonzero(abs(centres_s - start_s - half_window_s) <= half_window_s)
            offsets_s = centres_s[rows, None] - start_s - network.step_times_s
            weights = np.exp(-0.5 * (offsets_s / _TIME_SCALE_S) ** 2, dtype=np.float32)
            embeddings[rows] += weights @ network.embed_window(normalise_peak(samples))
            total_weights[rows] += weights.sum(axis=1, keepdims=True)
    return embeddings / total_weights


def read_channels(
    source: AudioSource, start_s: float, duration_s: float, channel: int | None
) -> np.ndarray:
    """Return the selected (channels, samples) at the source's rate, with invalid samples as 0."""
    rate_hz = source.sample_rate_hz
    samples = source.read_frames(round(start_s * rate_hz), round(duration_s * rate_hz))
    samples = samples[:, select_channels(source.n_channels, channel)]
    return np.where(abs(samples) < MAX_SAMPLE_MAGNITUDE, samples, 0).T


def normalise_peak(samples: np.ndarray) -> np.ndarray:
    """Centre `samples` and scale their peak to 1, which cancels the recording's gain."""
    samples = samples - samples.mean()
    return samples / (abs(samples).max() or 1)


def _select_windows(centres_s: np.ndarray, duration_s: float, window_s: float) -> np.ndarray:
    """Return the sorted start times of the windows that contain any of `centres_s`."""
    last_start_s = max(duration_s - window_s, 0)
    n_hops = math.ceil(last_start_s / (_MAX_HOP_FRACTION * window_s))
    starts_s = np.linspace(0, last_start_s, n_hops + 1)
    centres_s = np.sort(centres_s)
    stop_rows = np.searchsorted(centres_s, starts_s + window_s, "right")
    return starts_s[np.searchsorted(centres_s, starts_s) < stop_rows]


def _iter_windows(
    network: Network, source: AudioSource, starts_s: np.ndarray, channel: int | None
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield each of the sorted `starts_s` with its samples, decoding adjacent windows together."""
    n_samples = round(network.window_s * network.sample_rate_hz)
    for run in np.split(starts_s, np.flatnonzero(np.diff(starts_s) > network.window_s) + 1):
        for first in range(0, len(run), _MAX_BLOCK_WINDOWS):
            block = run[first : first + _MAX_BLOCK_WINDOWS]
            duration_s = block[-1] - block[0] + network.window_s
            waveform = resample_signal(
                _mix_channels(read_channels(source, block[0], duration_s, channel)),
                source.sample_rate_hz,
                network.sample_rate_hz,
            )
            for start_s in block:
                offset = round((start_s - block[0]) * network.sample_rate_hz)
                # A recording that is shorter than a window is repeated.
                yield start_s, np.resize(waveform[offset : offset + n_samples], n_samples)


def _mix_channels(channels: np.ndarray) -> np.ndarray:
    """Sum `channels`, inverting any that would cancel the loudest one."""
    if len(channels) == 1:
        return channels[0]
    products = channels @ channels.T
    polarities = np.where(products[products.diagonal().argmax()] < 0, -1, 1)
    return polarities.astype(np.float32) @ channels
