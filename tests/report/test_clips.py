import io

import numpy as np
import pytest
import soundfile

from birdmiml.report.clips import CLIP_RATE_HZ, encode_clip

SOURCE_RATE_HZ = 96_000
TIMES_S = np.arange(2 * SOURCE_RATE_HZ) / SOURCE_RATE_HZ


def make_tone(frequency_hz, amplitude):
    return amplitude * np.sin(2 * np.pi * frequency_hz * TIMES_S)


def round_trip_clip(path, *span_s, **options):
    """Return the decoded clip and its amplitude spectrum, indexed by frequency in Hz."""
    waveform, rate_hz = soundfile.read(io.BytesIO(encode_clip(path, *span_s, **options)))
    assert rate_hz == CLIP_RATE_HZ
    return waveform, np.abs(np.fft.rfft(waveform, rate_hz)) * 2 / len(waveform)


@pytest.fixture
def stereo_path(tmp_path):
    channels = np.column_stack([make_tone(2000, 0.5) + 0.2, make_tone(5000, 0.001)])
    soundfile.write(tmp_path / "a.wav", channels, SOURCE_RATE_HZ, "FLOAT")
    return tmp_path / "a.wav"


def test_encode_clip_mixes_unequal_channels_at_equal_level(stereo_path):
    waveform, spectrum = round_trip_clip(stereo_path, 0.5, 1.5, format="FLAC")
    assert len(waveform) == CLIP_RATE_HZ and 0.7 < np.abs(waveform).max() < 0.9
    assert spectrum[5000] == pytest.approx(spectrum[2000], rel=0.05)


@pytest.mark.parametrize("options", [{"channel": 2}, {"band_hz": (4000, 6000)}])
def test_encode_clip_with_channel_or_band_removes_other_signal(stereo_path, options):
    _, spectrum = round_trip_clip(stereo_path, 0, 1, **options)
    assert spectrum[5000] > 0.7 and spectrum[2000] < 0.01


@pytest.mark.parametrize("span_s", [(0, 5), (3, 4)])
def test_encode_clip_returns_silence_for_zeros_nan_and_end_of_file(tmp_path, span_s):
    soundfile.write(tmp_path / "a.wav", np.array([0, np.nan] * 4000), 8000, "FLOAT")
    waveform, _ = round_trip_clip(tmp_path / "a.wav", *span_s)
    assert not waveform.any()
