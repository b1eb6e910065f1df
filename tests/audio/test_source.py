import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from birdmiml.audio.source import AudioSource, UnreadableAudioError

RATE_HZ = 16_000
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, (4 * RATE_HZ, 2)).astype(np.float32)
SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4}


def write_and_read(path, samples=NOISE, **options):
    soundfile.write(path, samples, RATE_HZ, **options)
    with AudioSource(path) as source:
        assert source.damage == ""
        return source.read_frames(0, len(samples))


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "aiff", "rf64", "w64"])
def test_read_frames_in_any_order_matches_sequential_read(tmp_path, suffix):
    path = tmp_path / f"鳥 1.{suffix}"
    write_and_read(path)
    expected = soundfile.read(path, dtype="float32")[0]
    with AudioSource(path) as source:
        assert (source.duration_s, source.n_channels) == (4, 2)
        for start in (0, 9_000, 18_000, 50_000, 3_000, 60_000, 0, 70_000):
            actual = source.read_frames(start, 9_000)
            assert actual.dtype == np.float32
            np.testing.assert_allclose(actual, expected[start : start + 9_000], atol=1e-5)
        assert source.damage == ""


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "aiff", "rf64"])
def test_audio_source_reports_truncation_and_reads_remaining_frames(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    expected = write_and_read(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with AudioSource(path) as source:
        assert "cut short" in source.damage
        assert 2.2 < source.duration_s < 3.1
        np.testing.assert_allclose(
            source.read_frames(0, 10**6), expected[: source.n_frames], atol=1e-5
        )


@given(
    suffix=st.sampled_from(["wav", "aiff"]),
    subtype=st.sampled_from(list(SAMPLE_BYTES)),
    n_channels=st.integers(1, 2),
    declared_frames=st.sampled_from([0, 0, 1_000, 10**7]),
    lost_bytes=st.integers(0, 9_000),
)
def test_audio_source_recovers_samples_despite_wrong_declared_length(
    tmp_path_factory, suffix, subtype, n_channels, declared_frames, lost_bytes
):
    path = tmp_path_factory.mktemp("audio") / f"a.{suffix}"
    expected = write_and_read(path, NOISE[:RATE_HZ, :n_channels], subtype=subtype)
    frame_bytes = SAMPLE_BYTES[subtype] * n_channels
    content = bytearray(path.read_bytes())
    offset = content.index(b"data" if suffix == "wav" else b"SSND") + 4
    size = declared_frames * frame_bytes
    content[offset : offset + 4] = (
        size.to_bytes(4, "little") if suffix == "wav" else (size + 8).to_bytes(4)
    )
    path.write_bytes(content[: len(content) - lost_bytes])
    with AudioSource(path) as source:
        assert source.damage
        assert source.n_frames == (RATE_HZ * frame_bytes - lost_bytes) // frame_bytes
        np.testing.assert_array_equal(
            source.read_frames(77, RATE_HZ), expected[77 : source.n_frames]
        )


@given(st.sampled_from(["wav", "aiff", "flac"]), st.integers(0, 60), st.binary(max_size=6))
def test_audio_source_reads_or_rejects_corrupt_header(
    tmp_path_factory, suffix, offset, corrupt_bytes
):
    path = tmp_path_factory.mktemp("audio") / f"a.{suffix}"
    write_and_read(path, NOISE[:5_000])
    content = path.read_bytes()
    path.write_bytes(content[:offset] + corrupt_bytes + content[offset + len(corrupt_bytes) :])
    try:
        with AudioSource(path) as source:
            assert len(source.read_frames(0, 10**5)) == source.n_frames or source.damage
    except UnreadableAudioError as error:
        assert "header" in str(error)


def test_audio_source_recovers_flac_without_length(tmp_path):
    path = tmp_path / "a.flac"
    expected = write_and_read(path)
    content = path.read_bytes()
    path.write_bytes(content[:22] + bytes(4) + content[26:])
    with AudioSource(path) as source:
        assert "recovered" in source.damage
        np.testing.assert_array_equal(source.read_frames(0, 10**6), expected)


def test_read_frames_resumes_after_corrupt_block(tmp_path):
    path = tmp_path / "a.flac"
    expected = write_and_read(path)
    content = path.read_bytes()
    path.write_bytes(content[:80_000] + bytes(500) + content[80_500:])
    with AudioSource(path) as source:
        leading_samples = source.read_frames(0, 2 * RATE_HZ)
        assert "cannot be decoded" in source.damage
        np.testing.assert_array_equal(leading_samples[:RATE_HZ], expected[:RATE_HZ])
        np.testing.assert_array_equal(
            source.read_frames(3 * RATE_HZ, RATE_HZ), expected[3 * RATE_HZ :]
        )


@pytest.mark.parametrize("tail", [bytes(9_000), b"TAG" + b"x" * 125, b"guan\4\0\0\0a: b"])
def test_audio_source_excludes_trailing_padding_and_tags(tmp_path, tail):
    path = tmp_path / "a.wav"
    write_and_read(path)
    path.write_bytes(path.read_bytes() + tail)
    with AudioSource(path) as source:
        assert (source.damage, source.duration_s) == ("", 4)


@pytest.mark.parametrize(
    ("retained_bytes", "reason"),
    [(slice(0), "0 bytes"), (slice(44), "no audio after"), (slice(44, None), "no readable")],
)
def test_audio_source_rejects_file_without_samples_with_reason(tmp_path, retained_bytes, reason):
    path = tmp_path / "a.wav"
    write_and_read(path)
    path.write_bytes(path.read_bytes()[retained_bytes])
    with pytest.raises(UnreadableAudioError, match=reason):
        AudioSource(path)


def write_variable_rate_mp3(path, rate_hz, n_channels, first_gain):
    """Write 20 s whose first frame's bit rate misrepresents the rest."""
    samples = np.resize(NOISE[:, :n_channels], (20 * rate_hz, n_channels)).copy()
    samples[: rate_hz // 2] *= first_gain
    samples[rate_hz // 2 : -rate_hz] *= 1 - first_gain
    soundfile.write(path, samples, rate_hz, bitrate_mode="VARIABLE", compression_level=0.5)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("rate_hz", "n_channels", "first_gain"), [(44_100, 1, 1), (48_000, 2, 0), (16_000, 2, 1)]
)
def test_mp3_without_xing_header_is_read_whole(tmp_path, rate_hz, n_channels, first_gain):
    path = tmp_path / "a.mp3"
    content = write_variable_rate_mp3(path, rate_hz, n_channels, first_gain)
    id3_tag = b"ID3\3\0\0\0\0\0\x10" + content[:2] * 8
    path.write_bytes(id3_tag + content[content.index(content[:2], 100) :] + b"TAG" + bytes(125))
    assert abs(soundfile.info(path).duration - 20) > 1
    with AudioSource(path) as source:
        assert source.duration_s == pytest.approx(20, abs=0.15)
        ending = source.read_frames(source.n_frames - rate_hz // 2, rate_hz)
        assert len(ending) == rate_hz // 2
        assert ending.std() > 0.05
        np.testing.assert_allclose(source.read_frames(0, 10**7)[-len(ending) :], ending, atol=1e-4)
        assert source.damage == ""


def test_concatenated_mp3_files_are_read_whole(tmp_path):
    path = tmp_path / "a.mp3"
    path.write_bytes(2 * write_variable_rate_mp3(path, RATE_HZ, 1, 0))
    with AudioSource(path) as source:
        assert len(source.read_frames(0, 10**7)) / RATE_HZ == pytest.approx(40, abs=0.3)
        assert source.damage == ""
