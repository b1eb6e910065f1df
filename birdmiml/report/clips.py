"""Encode an interval of a recording as a normalised clip that any browser can play."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile
import soxr

from birdmiml.audio.channels import select_channels
from birdmiml.audio.source import AudioSource

CLIP_RATE_HZ = 24_000
_HIGH_PASS_HZ = 120.0
_TRANSITION_WIDTH_HZ = 200.0
_FADE_S = 0.005
_PEAK_AMPLITUDE, _QUANTISATION_STEP = 26_000, 64
# FFT sizes are multiples of this, to avoid the large prime factors that slow the transform.
_FFT_SIZE_MULTIPLE = 4000


def encode_clip(
    path: Path,
    start_s: float,
    end_s: float,
    *,
    channel: int | None = None,
    band_hz: tuple[float, float] | None = None,
    format: str = "WAV",
    comment: str = "",
) -> bytes:
    """Encode part of a recording, peak-normalised because field recordings are often very quiet.

    Args:
        path: the audio file.
        start_s, end_s: the interval, which is clipped to the file's duration.
        channel: 1-based. With None, all channels are mixed at equal RMS level.
        band_hz: the pass band (low, high). With None, only wind noise is filtered out.
        format: soundfile's name for the container, such as WAV, FLAC or MP3.
        comment: text to store in the file's metadata.

    Returns:
        A mono audio file at CLIP_RATE_HZ.

    Raises:
        UnreadableAudioError: if `path` cannot be decoded.
    """
    with AudioSource(path) as source:
        rate_hz = source.sample_rate_hz
        start_frame = max(round(start_s * rate_hz), 0)
        samples = source.read_frames(start_frame, round(end_s * rate_hz) - start_frame)
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
    samples = samples[:, select_channels(samples.shape[1], channel)]
    waveform = np.zeros(1, np.float32)
    if len(samples):
        mono = sum((signal - signal.mean()) / (signal.std() or 1) for signal in samples.T)
        resampled = soxr.resample(mono, rate_hz, CLIP_RATE_HZ)
        waveform = _apply_band_pass(resampled, band_hz or (0, np.inf))
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", CLIP_RATE_HZ, channels=1, format=format) as clip:
        if comment:
            clip.comment = comment
        clip.write(_quantise_waveform(waveform))
    return buffer.getvalue()


def read_clip_comment(path: Path) -> str | None:
    """Return the comment of the file at `path`, or None if `encode_clip` cannot have written it."""
    with suppress(soundfile.SoundFileError), soundfile.SoundFile(path) as clip:
        if (clip.samplerate, clip.channels) == (CLIP_RATE_HZ, 1):
            return clip.comment
    return None


def _quantise_waveform(waveform: np.ndarray) -> np.ndarray:
    """Peak-normalise to int16 with 10 significant bits; more would add noise and FLAC size."""
    scale = _PEAK_AMPLITUDE / _QUANTISATION_STEP / (np.abs(waveform).max(initial=0) or 1)
    return np.rint(waveform * scale).astype(np.int16) * _QUANTISATION_STEP


def _apply_band_pass(waveform: np.ndarray, band_hz: tuple[float, float]) -> np.ndarray:
    """Keep `band_hz`, attenuate low-frequency wind noise, and fade both ends to avoid clicks."""
    fft_size = _FFT_SIZE_MULTIPLE * (len(waveform) // _FFT_SIZE_MULTIPLE + 1)
    frequencies_hz = np.fft.rfftfreq(fft_size, 1 / CLIP_RATE_HZ).astype(np.float32)
    edge_distances_hz = np.minimum(frequencies_hz - band_hz[0], band_hz[1] - frequencies_hz)
    band_gain = np.clip(1 + edge_distances_hz / _TRANSITION_WIDTH_HZ, 0, 1)
    gain = band_gain * np.minimum(frequencies_hz / _HIGH_PASS_HZ, 1) ** 2
    fade = np.minimum(np.arange(len(waveform), dtype=np.float32) / (_FADE_S * CLIP_RATE_HZ), 1)
    filtered = np.fft.irfft(np.fft.rfft(waveform, fft_size) * gain, fft_size)[: len(waveform)]
    return filtered * fade * fade[::-1]
