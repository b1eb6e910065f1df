"""Soundscapes of calls, echo and weather, whose waveform is independent of the sample rate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from synthetic.voices import Call, synthesise_song

BLOCK_S = 30
DROPS_PER_S = 4


@dataclass(frozen=True)
class Scene:
    """A soundscape whose `calls` are the ground truth. `echo`, `wind` and `rain` are in [0, 1]."""

    duration_s: float
    calls: tuple[Call, ...] = ()
    seed: int = 0
    echo: float = 0.0
    wind: float = 0.0
    rain: float = 0.0
    noise: float = 0.007

    @property
    def species(self) -> frozenset[str]:
        return frozenset(call.species for call in self.calls)

    def render_waveform(self, sample_rate_hz: int = 24_000) -> np.ndarray:
        """Return mono float32 samples."""
        return np.concatenate(list(self._render_blocks(sample_rate_hz)))

    def write_audio(
        self, path: Path, sample_rate_hz: int = 24_000, subtype: str | None = None
    ) -> Path:
        """Write the scene in the format of `path`'s suffix, creating parent directories."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", sample_rate_hz, 1, subtype) as file:
            for block in self._render_blocks(sample_rate_hz):
                file.write(block)
        return path

    def _render_blocks(self, rate_hz: int) -> Iterable[np.ndarray]:
        for first_s in range(0, math.ceil(self.duration_s), BLOCK_S):
            seconds = range(first_s, min(first_s + BLOCK_S, math.ceil(self.duration_s)))
            block = self._render_background(seconds, rate_hz) + self._render_calls(seconds, rate_hz)
            yield block[: round((self.duration_s - first_s) * rate_hz)].astype(np.float32)

    def _render_calls(self, seconds: range, rate_hz: int) -> np.ndarray:
        times_s = np.arange(seconds.start * rate_hz, seconds.stop * rate_hz) / rate_hz
        echo_paths = [(0.0, 1.0)]
        if self.echo:
            delays_s = np.random.default_rng(self.seed).uniform(0.004, 0.07, 10)
            echo_paths += [
                (delay_s, 0.3 * self.echo * np.exp(-delay_s / 0.025)) for delay_s in delays_s
            ]
        waveform = np.zeros_like(times_s)
        for call in self.calls:
            for delay_s, gain in echo_paths:
                span = slice(*times_s.searchsorted([call.start_s + delay_s, call.end_s + delay_s]))
                if span.stop > span.start:
                    waveform[span] += gain * call.render_waveform(
                        times_s[span] - delay_s, rate_hz / 2
                    )
        return waveform

    def _render_background(self, seconds: range, rate_hz: int) -> np.ndarray:
        """Overlap-add 2 s noise grains, each seeded by its time and drawn from 0 Hz upward."""
        frequencies_hz = np.arange(rate_hz + 1) / 2
        times_s = np.arange(2 * rate_hz) / rate_hz
        taper = np.sin(times_s * np.pi / 2)
        waveform = np.zeros((len(seconds) + 2) * rate_hz)
        for index, second in enumerate(range(seconds.start, seconds.stop + 1)):
            rng = np.random.default_rng([self.seed, second])
            wind_gain = 14 * self.wind * rng.uniform() ** 2
            rain_envelope = np.ones_like(times_s)
            for drop_s, drop_size in rng.uniform(0, 2, (rng.poisson(DROPS_PER_S * self.rain), 2)):
                rain_envelope += 3 * drop_size * np.exp(-np.abs(times_s - drop_s) / 0.002)
            spectral_envelope = (
                0.8
                + 1.5 / (1 + frequencies_hz / 700)
                + wind_gain / (1 + (frequencies_hz / 180) ** 2)
            )
            spectrum = (
                rng.standard_normal(2 * len(frequencies_hz)).view(complex) * spectral_envelope
            )
            grain = np.fft.irfft(spectrum, norm="forward") / math.sqrt(96_000)
            waveform[index * rate_hz : (index + 2) * rate_hz] += grain * rain_envelope * taper
        return self.noise * waveform[rate_hz:-rate_hz]


def compose_scene(
    species: Iterable[str],
    duration_s: float = 10.0,
    *,
    seed: int = 0,
    overlap: bool = False,
    **conditions: float,
) -> Scene:
    """Build a scene in which `species` sing in sequence or, with `overlap`, independently.

    Incomplete syllables are dropped, so a short scene may lack a species; see `Scene.species`.
    """
    rng = np.random.default_rng(seed)
    species_order = [str(name) for name in rng.permutation(sorted(species))]
    pause_s = (1.0, 3.5) if overlap else (0.3, 0.9)
    calls: list[Call] = []
    for species_queue in [[name] for name in species_order] if overlap else [species_order]:
        time_s = rng.uniform(0.1, pause_s[1])
        while species_queue and time_s < duration_s:
            calls += synthesise_song(species_queue[0], time_s, rng)
            time_s = calls[-1].end_s + rng.uniform(*pause_s)
            species_queue = species_queue[1:] + species_queue[:1]
    complete_calls = sorted(
        (call for call in calls if call.end_s < duration_s - 0.05), key=lambda call: call.start_s
    )
    return Scene(duration_s, tuple(complete_calls), seed, **conditions)
