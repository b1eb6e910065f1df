from dataclasses import replace

import numpy as np
import pytest
import soundfile

from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.storage.front_end_fields import decode_front_end, encode_front_end
from synthetic import Call, Scene

RATE_HZ = 24_000
TIMES_S = np.arange(10 * RATE_HZ) / RATE_HZ
RELEASED_FRONT_END = decode_front_end({})


def synthesise_reel(pitch_hz, sweep_hz, pulse_rate_hz, phase=0.0):
    cycle = (TIMES_S * pulse_rate_hz + phase) % 1
    frequencies_hz = pitch_hz + sweep_hz * (0.5 - cycle)
    return np.sin(np.pi * cycle) ** 2 * np.sin(2 * np.pi * frequencies_hz.cumsum() / RATE_HZ)


def find_syllables(directory, signal, front_end=None):
    soundfile.write(directory / "a.wav", signal + Scene(10).render_waveform(), RATE_HZ, "FLOAT")
    return analyse_audio(directory / "a.wav", front_end or FrontEndConfig()).syllables


def measure_coverage_s(syllables, pitch_hz):
    at_pitch = (syllables.low_hz < pitch_hz) & (pitch_hz < syllables.high_hz)
    return (syllables.end_s - syllables.start_s)[at_pitch].sum()


@pytest.mark.parametrize("duration_s", [4, 10])
@pytest.mark.parametrize("song", [(1700, 800, 28), (6000, 3000, 26), (4000, 1500, 46)])
def test_sustained_pulse_train_is_segmented(tmp_path, song, duration_s):
    signal = 0.1 * synthesise_reel(*song) * (duration_s > TIMES_S)
    coverage_s = measure_coverage_s(find_syllables(tmp_path, signal), song[0])
    assert coverage_s == pytest.approx(duration_s, rel=0.1)


def test_released_front_end_treats_sustained_pulse_train_as_background(tmp_path):
    signal = 0.1 * synthesise_reel(1700, 800, 28)
    assert measure_coverage_s(find_syllables(tmp_path, signal, RELEASED_FRONT_END), 1700) < 1


def synthesise_hum():
    return sum(np.sin(2 * np.pi * 100 * k * TIMES_S + k * k) / k for k in range(1, 40))


def synthesise_whine():
    return np.sin(2 * np.pi * 3000 * TIMES_S)


def synthesise_engine():
    noise = np.convolve(np.random.default_rng(0).normal(size=len(TIMES_S)), np.ones(8) / 8, "same")
    return noise * (1 + 0.4 * np.sin(2 * np.pi * 30 * TIMES_S))


def synthesise_insect_chorus():
    insects = np.random.default_rng(0).uniform([3700, 25, 0], [4300, 40, 1], (20, 3))
    return sum(synthesise_reel(pitch_hz, 0, *pulses) for pitch_hz, *pulses in insects) / 4


@pytest.mark.parametrize(
    "synthesise", [synthesise_hum, synthesise_whine, synthesise_engine, synthesise_insect_chorus]
)
def test_steady_sound_is_background(tmp_path, synthesise):
    syllables = find_syllables(tmp_path, 0.1 * synthesise())
    assert (syllables.end_s - syllables.start_s).sum() < 0.3


def test_faint_syllable_is_kept_only_near_syllables_of_similar_pitch(tmp_path):
    faint = Call("x", 2.0, 2.06, pitch_hz=(4000, 4200), amplitude=0.0024)
    loud = [replace(faint, start_s=s, end_s=s + 0.1, amplitude=0.05) for s in (1.4, 1.7, 2.3)]
    higher = [replace(call, pitch_hz=(6500, 6700)) for call in loud]
    counts = [
        len(find_syllables(tmp_path, Scene(10, (faint, *calls), noise=0).render_waveform()))
        for calls in (loud, higher, [])
    ]
    assert counts == [4, 3, 0]


@pytest.mark.parametrize("front_end", [FrontEndConfig(), RELEASED_FRONT_END])
def test_stored_front_end_round_trips(front_end):
    assert decode_front_end(encode_front_end(front_end)) == front_end
