import sys
from fractions import Fraction

import numpy as np
import pytest
import soxr

from birdmiml.audio.source import AudioSource, UnreadableAudioError

av = pytest.importorskip("av")

RATE_HZ, DURATION_S = 48_000, 14
TIMES_S = np.arange(DURATION_S * RATE_HZ) / RATE_HZ
SWEEP = (0.3 * np.sin(2 * np.pi * (300 * TIMES_S + 40 * TIMES_S**2))).astype(np.float32)


def write_container(path, codec, *, has_video=False, rate_hz=RATE_HZ, **options):
    with av.open(str(path), "w", options=options) as container:
        if has_video:
            video = container.add_stream("mpeg4", rate=2, width=32, height=32)
        if codec:
            audio = container.add_stream(codec, rate=rate_hz, layout="mono", bit_rate=64_000)
        for second, block in enumerate(soxr.resample(SWEEP, RATE_HZ, rate_hz).reshape(-1, rate_hz)):
            for _ in range(2 * has_video):
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
            if codec:
                frame = av.AudioFrame.from_ndarray(block[None], "fltp", "mono")
                frame.sample_rate, frame.time_base = rate_hz, Fraction(1, rate_hz)
                frame.pts = second * rate_hz
                container.mux(audio.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def m4a_content(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "a.m4a"
    return write_container(path, "aac", movflags="faststart").read_bytes()


def measure_pitch_hz(samples, rate_hz):
    return abs(np.fft.rfft(samples[:, 0])).argmax() * rate_hz / len(samples)


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("mp4", "aac", {"has_video": True, "rate_hz": 16_000}),
        ("mov", "pcm_s16le", {"has_video": True}),
        ("m4a", "alac", {}),
        ("aac", "aac", {"rate_hz": 16_000}),
        ("webm", "libopus", {}),
        ("webm", "libopus", {"live": "1"}),
        ("mts", "ac3", {}),
        ("wma", "wmav2", {"rate_hz": 16_000}),
    ],
)
def test_container_is_read_whole_in_any_order(tmp_path, suffix, codec, options):
    with AudioSource(write_container(tmp_path / f"鳥 1.{suffix}", codec, **options)) as source:
        rate_hz = source.sample_rate_hz
        assert source.duration_s == pytest.approx(DURATION_S, abs=0.2)
        for start_s in (12, 0, 7, 8, 3):
            samples = source.read_frames(start_s * rate_hz, rate_hz)
            assert measure_pitch_hz(samples, rate_hz) == pytest.approx(340 + 80 * start_s, abs=45)
            assert samples[rate_hz // 4 :].std() == pytest.approx(SWEEP.std(), rel=0.1)
        assert len(source.read_frames(0, 10**7)) == source.n_frames
        assert source.damage == ""


def test_m4a_samples_align_with_the_original_after_a_seek(tmp_path, m4a_content):
    (tmp_path / "a.m4a").write_bytes(m4a_content)
    with AudioSource(tmp_path / "a.m4a") as source:
        for start in (400_000, 405_000, 2_000):
            actual = source.read_frames(start, 5_000)[:, 0]
            np.testing.assert_allclose(actual, SWEEP[start : start + 5_000], atol=0.02)


def test_truncated_m4a_is_damaged(tmp_path, m4a_content):
    (tmp_path / "a.m4a").write_bytes(m4a_content[: len(m4a_content) // 4])
    with AudioSource(tmp_path / "a.m4a") as source:
        assert source.damage.startswith("cut short")
        assert 1 < source.duration_s < 6


def test_truncated_matroska_video_is_damaged(tmp_path):
    path = write_container(tmp_path / "a.mkv", "flac", has_video=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with AudioSource(path) as source:
        assert source.damage.endswith("s of 14.0 s")


def test_corrupt_packets_are_reported_and_later_audio_keeps_its_time(tmp_path, m4a_content):
    middle = len(m4a_content) // 2
    content = m4a_content[:middle] + b"\xff" * 3000 + m4a_content[middle + 3000 :]
    (tmp_path / "a.m4a").write_bytes(content)
    with AudioSource(tmp_path / "a.m4a") as source:
        actual = source.read_frames(0, 13 * RATE_HZ)[12 * RATE_HZ :, 0]
        assert "cannot be decoded" in source.damage
    np.testing.assert_allclose(actual, SWEEP[12 * RATE_HZ : 13 * RATE_HZ], atol=0.02)


def test_video_without_audio_is_rejected_with_the_cause(tmp_path):
    with pytest.raises(UnreadableAudioError, match="no audio track"):
        AudioSource(write_container(tmp_path / "a.mp4", None, has_video=True))


def test_playlist_is_not_followed(tmp_path, m4a_content):
    (tmp_path / "a.m4a").write_bytes(m4a_content)
    (tmp_path / "b.mp4").write_bytes(b"ffconcat version 1.0\nfile a.m4a\n")
    with pytest.raises(UnreadableAudioError, match="convert it to WAV or FLAC"):
        AudioSource(tmp_path / "b.mp4")


def test_missing_extra_is_named_as_the_remedy(tmp_path, m4a_content, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.delitem(sys.modules, "birdmiml.audio.containers", raising=False)
    (tmp_path / "a.m4a").write_bytes(m4a_content)
    with pytest.raises(UnreadableAudioError, match=r'pip install "\.\[video\]"'):
        AudioSource(tmp_path / "a.m4a")
