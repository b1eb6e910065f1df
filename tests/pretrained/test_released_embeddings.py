import numpy as np
import pytest
import soundfile

import birdmiml
from birdmiml.audio.syllables import Syllables
from birdmiml.errors import UserError
from birdmiml.pretrained.birdnet import SAMPLE_RATE_HZ
from birdmiml.pretrained.registry import load_network
from birdmiml.pretrained.released_embeddings import compute_released_embeddings
from synthetic import write_survey
from tests.support.network_factory import write_network


@pytest.fixture(scope="module")
def network_path(tmp_path_factory):
    return write_network(tmp_path_factory.mktemp("network") / "sines.tflite")


def make_tones(pitch_by_second_hz, rate_hz=SAMPLE_RATE_HZ):
    times_s = np.arange(rate_hz) / rate_hz
    return np.sin(2 * np.pi * np.outer(pitch_by_second_hz, times_s)).ravel()


def embed_samples(network_path, directory, samples, starts_s, rate_hz=SAMPLE_RATE_HZ, channel=None):
    soundfile.write(directory / "sound.wav", samples, rate_hz, "FLOAT")
    starts_s = np.array(starts_s, float)
    syllables = Syllables(starts_s, starts_s + 0.1, *[starts_s] * 4)
    return compute_released_embeddings(
        load_network(network_path), directory / "sound.wav", syllables, channel
    )


@pytest.mark.parametrize(("gain", "rate_hz"), [(1, 48_000), (1e-4, 48_000), (0.5, 22_050)])
def test_compute_embeddings_averages_own_second_with_context(network_path, tmp_path, gain, rate_hz):
    samples = gain * make_tones([1000] * 10 + [2000] * 2, rate_hz)
    actual = embed_samples(network_path, tmp_path, samples, [0.2, 9.5, 10.5], rate_hz)
    assert actual == pytest.approx(np.array([[1, 0], [5 / 6, 1 / 6], [1 / 6, 5 / 6]]), abs=0.03)


def test_compute_embeddings_uses_selected_or_all_non_silent_channels(network_path, tmp_path):
    samples = np.column_stack(
        [make_tones([1000]), make_tones([2000]), np.full(SAMPLE_RATE_HZ, np.nan)]
    )
    for channel, expected in (None, [1, 1]), (2, [0, 1]), (3, [0, 0]):
        actual = embed_samples(network_path, tmp_path, samples, [0.5], channel=channel)
        assert actual[0] == pytest.approx(expected, abs=0.01)
    assert embed_samples(network_path, tmp_path, samples, []).shape == (0, 2)


def test_compute_embeddings_rejects_invalid_network_file(network_path, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "truncated").write_bytes(network_path.read_bytes()[:5000])
    write_network(tmp_path / "wrong_shape", n_samples=3)
    for name in "empty", "truncated", "wrong_shape":
        with pytest.raises(UserError, match="not a BirdNET audio network"):
            embed_samples(tmp_path / name, tmp_path, make_tones([1000]), [0.5])


def test_annotate_accepts_only_network_used_in_training(network_path, tmp_path):
    write_survey(audio_directory := tmp_path / "audio", n_listed=6, duration_s=3)
    model = birdmiml.train(audio_directory, model=tmp_path / "model", embedder=network_path)
    options = {"model": model, "out": tmp_path / "results", "images": "none"}
    other_network_path = write_network(tmp_path / "other.tflite", (1000, 3000))
    with pytest.raises(UserError, match=r"sines\.tflite"):
        birdmiml.annotate(audio_directory, embedder=other_network_path, **options)
    assert birdmiml.annotate(audio_directory, embedder=network_path, **options).n_syllables > 0
