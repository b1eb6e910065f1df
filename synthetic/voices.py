"""Song parameters of fictional species, and syllable synthesis."""

from dataclasses import dataclass

import numpy as np

RAMP_S = 0.008


@dataclass(frozen=True)
class Call:
    """One syllable: a tone interpolated through `pitch_hz`, with harmonics and pulsing."""

    species: str
    start_s: float
    end_s: float
    pitch_hz: tuple[float, ...]
    amplitude: float = 0.05
    n_harmonics: int = 1
    pulse_hz: float = 0.0

    @property
    def low_hz(self) -> float:
        return min(self.pitch_hz)

    @property
    def high_hz(self) -> float:
        return max(self.pitch_hz) * self.n_harmonics

    def render_waveform(self, times_s: np.ndarray, nyquist_hz: float) -> np.ndarray:
        """Return the samples at `times_s`, all within the call, band-limited to `nyquist_hz`."""
        elapsed_s, duration_s = times_s - self.start_s, self.end_s - self.start_s
        # Integrate the phase on a fixed grid, so that it is independent of the sample rate.
        grid_s = np.linspace(0, duration_s, 2048)
        pitch_hz = np.interp(grid_s, np.linspace(0, duration_s, len(self.pitch_hz)), self.pitch_hz)
        phase = 2 * np.pi * np.interp(elapsed_s, grid_s, np.cumsum(pitch_hz) * grid_s[1])
        harmonic_limit = nyquist_hz / np.interp(elapsed_s, grid_s, pitch_hz)
        tone = sum(
            np.sin(k * phase) / k * (k < harmonic_limit) for k in range(1, self.n_harmonics + 1)
        )
        ramp = np.clip(np.minimum(elapsed_s, duration_s - elapsed_s) / RAMP_S, 0, 1)
        pulse = 0.6 + 0.4 * np.cos(2 * np.pi * self.pulse_hz * elapsed_s)
        return self.amplitude * tone * pulse * np.sin(ramp * np.pi / 2) ** 2


@dataclass(frozen=True)
class Voice:
    """A species' song: one syllable repeated with gaps and a constant pitch drift."""

    pitch_hz: tuple[float, ...]
    syllable_s: float
    gap_s: float
    n_syllables: int
    drift: float = 1.0
    n_harmonics: int = 1
    pulse_hz: float = 0.0


VOICES = {
    "Toy Whistler": Voice((2500, 3100, 3400, 3350), 0.30, 0.16, 3),
    "Clockwork Triller": Voice((6600, 5400, 4700), 0.05, 0.07, 9),
    "Cardboard Crow": Voice((850, 1020, 980, 800), 0.26, 0.22, 2, n_harmonics=4),
    "Paper Piper": Voice((7400, 8500, 7700), 0.13, 0.15, 4, drift=0.97),
    "Rubber Dove": Voice((520, 640, 620, 540), 0.36, 0.16, 3),
    "Tin Warbler": Voice((3700, 4600, 3600, 4500, 3500), 0.22, 0.12, 4, drift=0.95, pulse_hz=60),
}
SPECIES = tuple(VOICES)


def synthesise_song(species: str, start_s: float, rng: np.random.Generator) -> list[Call]:
    """Return one song starting at `start_s`, with random pitch, tempo and amplitude."""
    voice = VOICES[species]
    pitch, duration_scale = rng.uniform(0.94, 1.06), rng.uniform(0.9, 1.1)
    amplitude = 0.025 * 10 ** rng.uniform(0, 0.6)
    calls = []
    for index in range(voice.n_syllables + rng.integers(2)):
        end_s = start_s + voice.syllable_s * duration_scale * rng.uniform(0.93, 1.07)
        scale = pitch * voice.drift**index
        contour = tuple(hz * scale * rng.uniform(0.985, 1.015) for hz in voice.pitch_hz)
        level = amplitude * rng.uniform(0.8, 1.2)
        calls.append(
            Call(species, start_s, end_s, contour, level, voice.n_harmonics, voice.pulse_hz)
        )
        start_s = end_s + voice.gap_s * duration_scale
    return calls
