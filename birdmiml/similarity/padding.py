"""Padding a tightly cut clip with noise, from which the front end can estimate a noise floor."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.source import AudioSource
from birdmiml.audio.syllables import Syllables

MIN_UNPADDED_S = 1.0
PADDING_S = 1.5
_FRAME_S = 0.01
_TIME_QUANTILE = 0.3
# A song fills some bands for the whole clip, so each band also takes a quantile of its neighbours.
_NEIGHBOUR_BINS, _FREQUENCY_QUANTILE = 15, 0.3


def analyse_padded_clip(source: AudioSource, front_end: FrontEndConfig) -> Syllables:
    """Return the syllables of the short clip `source`, with times relative to its own start."""
    samples = source.read_frames(0, source.n_frames).mean(axis=1)
    with TemporaryDirectory() as directory:
        path, rate_hz = Path(directory, "clip.wav"), source.sample_rate_hz
        soundfile.write(path, _pad_with_background(samples, rate_hz), rate_hz, "FLOAT")
        syllables = analyse_audio(path, front_end).syllables
    start_s, end_s = syllables.start_s - PADDING_S, syllables.end_s - PADDING_S
    is_in_clip = (end_s > 0) & (start_s < source.duration_s)
    return replace(syllables, start_s=start_s, end_s=end_s)[is_in_clip]


def _pad_with_background(samples: np.ndarray, sample_rate_hz: int) -> np.ndarray:
    """Return mono `samples` between two `PADDING_S` of noise with their background's spectrum."""
    frame_length, padding_length = (round(s * sample_rate_hz) for s in (_FRAME_S, PADDING_S))
    samples = np.pad(samples, (0, max(frame_length - len(samples), 0)))
    taper = np.hanning(frame_length)
    frames = sliding_window_view(samples, frame_length)[:: frame_length // 2]
    power = abs(np.fft.rfft(frames * taper)) ** 2 / (taper @ taper)
    # The power of noise is exponentially distributed, which gives its mean from a quantile.
    floor = np.quantile(power, _TIME_QUANTILE, axis=0) / -np.log1p(-_TIME_QUANTILE)
    neighbours = sliding_window_view(
        np.pad(floor, _NEIGHBOUR_BINS, "edge"), 2 * _NEIGHBOUR_BINS + 1
    )
    floor = np.minimum(floor, 2 * np.quantile(neighbours, _FREQUENCY_QUANTILE, axis=1))

    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(2 * padding_length))
    gains = np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(floor)), floor)
    noise = np.fft.irfft(spectrum * np.sqrt(gains))
    return np.concatenate([noise[:padding_length], samples, noise[padding_length:]])
