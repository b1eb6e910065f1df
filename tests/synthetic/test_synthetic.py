import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from synthetic import SPECIES, compose_scene
from synthetic.__main__ import write_demo

DEMO_DIRECTORY = Path(__file__).parents[2] / "recordings"


def test_render_waveform_is_independent_of_sample_rate():
    scene = compose_scene(SPECIES, 3.5, overlap=True, echo=1, wind=1, rain=1)
    low, high = (
        soxr.resample(scene.render_waveform(rate), rate, 20_000) for rate in (24_000, 44_100)
    )
    assert np.std(low - high) < 0.02 * np.std(low)


def test_scene_calls_cover_all_signal_energy():
    scene = compose_scene(SPECIES, 32, noise=0)
    assert scene.species == set(SPECIES)
    waveform = scene.render_waveform(24_000)
    for call in scene.calls:
        span = slice(int(call.start_s * 24_000), int(call.end_s * 24_000) + 1)
        power = np.abs(np.fft.rfft(waveform[span], 24_000)) ** 2
        assert power[int(call.low_hz) - 100 : int(call.high_hz) + 100].sum() > 0.98 * power.sum()
        waveform[span] = 0
    assert not waveform.any()


def test_render_waveform_noise_depends_only_on_seed():
    scene = compose_scene([], 1)
    assert np.array_equal(scene.render_waveform(), scene.render_waveform())
    assert not np.array_equal(scene.render_waveform(), replace(scene, seed=1).render_waveform())


def test_write_demo_reproduces_committed_survey(tmp_path):
    write_demo(tmp_path)
    checklists = [
        list(csv.reader((directory / "checklist.csv").read_text(encoding="utf-8").splitlines()))
        for directory in (tmp_path, DEMO_DIRECTORY)
    ]
    assert checklists[0] == checklists[1]
    generated, committed = (
        soundfile.read(directory / checklists[0][1][0])[0]
        for directory in (tmp_path, DEMO_DIRECTORY)
    )
    assert np.abs(generated - committed).max() <= 1 / 128
    assert sum(path.stat().st_size for path in DEMO_DIRECTORY.rglob("*")) < 5e6
