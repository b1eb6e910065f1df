"""Generated sounds that are not birds, which teach the background class in every survey."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.syllables import Syllables

_RATE_HZ = 24_000
_N_SCENES, _SCENE_S = 48, WINDOW_S / 3
_N_SAMPLES = round(_SCENE_S * _RATE_HZ)
_TIMES_S = np.arange(_N_SAMPLES) / _RATE_HZ


@lru_cache(maxsize=1)
def extract_noise_syllables(front_end: FrontEndConfig) -> Syllables:
    """Return the syllables that `front_end` finds in a fixed sequence of generated scenes."""
    rng = np.random.default_rng(0)
    generators = _generate_drips, _generate_clicks, _generate_gusts, _generate_engines
    scenes = [
        _simulate_recording(generators[index % len(generators)](rng), rng)
        for index in range(_N_SCENES)
    ]
    with TemporaryDirectory() as directory:
        path = Path(directory, "noise.wav")
        soundfile.write(path, np.concatenate(scenes), _RATE_HZ, "FLOAT")
        return analyse_audio(path, front_end).syllables


def _generate_drips(rng: np.random.Generator) -> np.ndarray:
    """Generate bubble resonances: damped sinusoids that rise in pitch, each after an impact."""
    pitch_hz, events = _draw_log_uniform(rng, 600, 4000), []
    for _ in range(_draw_event_count(rng, 1, 60)):
        decay_s = _draw_log_uniform(rng, 0.004, 0.03)
        times_s = _TIMES_S[: int(6 * decay_s * _RATE_HZ)]
        warped_s = times_s + rng.uniform(0, 0.15) * times_s**2 / decay_s
        tone = np.sin(2 * np.pi * pitch_hz * _draw_log_uniform(rng, 0.6, 1.6) * warped_s)
        impact = rng.normal(0, rng.uniform(0, 0.5), len(times_s)) * np.exp(-times_s / 0.002)
        events.append(tone * np.exp(-times_s / decay_s) + impact)
    return _scatter_events(events, rng)


def _generate_clicks(rng: np.random.Generator) -> np.ndarray:
    decay_s = _draw_log_uniform(rng, 0.0005, 0.01)
    envelope = np.exp(-_TIMES_S[: int(6 * decay_s * _RATE_HZ)] / decay_s)
    events = rng.normal(size=(_draw_event_count(rng, 1, 60), len(envelope))) * envelope
    return _filter_randomly(_scatter_events(list(events), rng), rng)


def _generate_gusts(rng: np.random.Generator) -> np.ndarray:
    """Generate bursts of coloured noise, like gusts, steps and rustling."""
    events = []
    for _ in range(_draw_event_count(rng, 0.5, 3)):
        phases = np.linspace(0, 1, int(_draw_log_uniform(rng, 0.08, 1.5) * _RATE_HZ))
        envelope = phases ** rng.uniform(0.05, 1) * (1 - phases) ** 2
        events.append(_filter_randomly(rng.normal(size=len(phases)), rng) * envelope)
    return _scatter_events(events, rng)


def _generate_engines(rng: np.random.Generator) -> np.ndarray:
    """Generate sawtooth waves with a low, drifting pitch, like engines, horns and voices."""
    pitch_hz, drift, events = _draw_log_uniform(rng, 50, 700), rng.uniform(0, 0.25), []
    for _ in range(_draw_event_count(rng, 0.4, 1.5)):
        phases = np.linspace(0, 1, int(_draw_log_uniform(rng, 0.2, 2) * _RATE_HZ))
        contour = np.interp(phases, np.linspace(0, 1, 4), rng.normal(0, drift, 4))
        sawtooth = np.cumsum(pitch_hz * np.exp(contour)) / _RATE_HZ % 1 - 0.5
        sawtooth += rng.normal(0, _draw_log_uniform(rng, 0.01, 0.2), len(phases))
        events.append(sawtooth * np.sqrt(phases * (1 - phases)))
    return _filter_randomly(_scatter_events(events, rng), rng)


def _simulate_recording(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add reverberation, and a noise floor that is the same in every scene."""
    response = rng.normal(size=_N_SAMPLES) * np.exp(-_TIMES_S / _draw_log_uniform(rng, 0.01, 0.15))
    response *= _draw_log_uniform(rng, 0.05, 1) / np.linalg.norm(response)
    response[0] = 1
    samples = np.fft.irfft(np.fft.rfft(samples) * np.fft.rfft(response), _N_SAMPLES)
    gain = _draw_log_uniform(rng, 1, 100) / samples.std()
    return 1e-4 * (gain * samples + rng.normal(size=_N_SAMPLES))


def _scatter_events(events: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    samples = np.zeros(_N_SAMPLES)
    for event in events:
        start = rng.integers(_N_SAMPLES - len(event))
        samples[start : start + len(event)] += event * _draw_log_uniform(rng, 0.1, 1)
    return samples


def _filter_randomly(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a smooth random frequency response that tends to fall with frequency."""
    log_frequencies = np.log(np.fft.rfftfreq(len(samples), 1 / _RATE_HZ) + 100)
    knots = np.linspace(log_frequencies[0], log_frequencies[-1], 10)
    knot_gains_db = rng.normal(0, 6, len(knots)) - np.linspace(0, rng.uniform(0, 25), len(knots))
    gains = 10 ** (np.interp(log_frequencies, knots, knot_gains_db) / 20)
    return np.fft.irfft(np.fft.rfft(samples) * gains, len(samples))


def _draw_event_count(rng: np.random.Generator, min_rate_hz: float, max_rate_hz: float) -> int:
    return 1 + rng.poisson(_draw_log_uniform(rng, min_rate_hz, max_rate_hz) * _SCENE_S)


def _draw_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
