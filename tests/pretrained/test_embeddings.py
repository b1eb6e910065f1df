from datetime import date

import numpy as np
import pytest
import soundfile

from birdmiml.audio.syllables import Syllables
from birdmiml.pretrained.embeddings import compute_embeddings
from birdmiml.pretrained.ranges import compute_range_mask, get_week, locate_range_model
from birdmiml.pretrained.registry import load_name_matcher, load_network
from birdmiml.progress import NULL_PROGRESS
from tests.support.network_factory import find_birdnet


class LevelNetwork:
    """Embeds each half second of a window as its peak, and counts its calls."""

    sample_rate_hz, window_s, embedding_width = 8000, 3.0, 1
    step_times_s = np.arange(0.25, 3, 0.5)
    call_count = 0

    def embed_window(self, samples):
        self.call_count += 1
        return abs(samples).reshape(6, -1).max(axis=1, keepdims=True)


def embed_samples(directory, samples, centres_s, channel=None):
    soundfile.write(directory / "sound.wav", samples, 16_000, "FLOAT")
    centres_s, network = np.array(centres_s, float), LevelNetwork()
    syllables = Syllables(centres_s - 0.05, centres_s + 0.05, *[centres_s] * 4)
    embeddings = compute_embeddings(network, directory / "sound.wav", syllables, channel)
    return embeddings[:, 0], network.call_count


def make_tone(start_s, end_s, duration_s):
    times_s = np.arange(round(duration_s * 16_000)) / 16_000
    return 1e-3 * np.sin(2000 * np.pi * times_s) * (times_s >= start_s) * (times_s < end_s)


def test_only_windows_with_syllables_are_embedded(tmp_path):
    samples = make_tone(0, 600, 600)
    embeddings, call_count = embed_samples(tmp_path, samples, [0.1, 100, 100.2, 599.9])
    assert embeddings == pytest.approx(np.ones(4), abs=0.1) and call_count in (3, 4)
    assert embed_samples(tmp_path, samples, [])[1] == 0


def test_syllables_in_one_window_get_their_own_time_steps(tmp_path):
    embeddings, _ = embed_samples(tmp_path, make_tone(0, 1.4, 3), [0.5, 2.6])
    assert embeddings == pytest.approx([1, 0], abs=0.1)


def test_short_recording_with_inverted_and_invalid_channels(tmp_path):
    tone = make_tone(0, 1, 0.7)
    samples = np.column_stack([tone, -tone, np.full(len(tone), np.nan)])
    for channel, expected in (None, 1), (2, 1), (3, 0):
        assert embed_samples(tmp_path, samples, [0.3], channel)[0] == pytest.approx(
            [expected], abs=0.1
        )


def test_weeks_are_four_in_each_month():
    days = [None, date(2025, 1, 1), date(2025, 1, 31), date(2025, 5, 8), date(2025, 12, 31)]
    assert list(map(get_week, days)) == [-1, 1, 4, 18, 48]


def test_birdnet_logits_equal_those_of_the_unmodified_network():
    path = find_birdnet()
    interpreter = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(str(path))
    samples = np.random.default_rng(0).normal(0, 0.01, 144_000).astype(np.float32)
    samples[50_000:70_000] += np.sin(np.linspace(60, 120, 20_000) ** 2)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, samples[None])
    interpreter.invoke()
    expected = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    network = load_network(path)
    actual = network.compute_logits(network.embed_window(samples)).mean(axis=0)
    assert actual == pytest.approx(expected[0], abs=1e-3)


def test_birdnet_range_model_has_swifts_in_europe_only_in_summer():
    path = find_birdnet()
    matcher, range_path = load_name_matcher(path), locate_range_model(path, NULL_PROGRESS)
    actual = [
        compute_range_mask(range_path, *query, len(matcher.labels))[matcher.match_name("Apus apus")]
        for query in [(52, 5, 24), (52, 5, 1), (40, -80, 24)]
    ]
    assert actual == [True, False, False]
