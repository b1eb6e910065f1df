import librosa
import numpy as np
import pytest

from birdmiml.audio.fourier import compute_power_frames


@pytest.mark.parametrize(
    ("n_frames", "size", "hop"), [(1, 512, 160), (131, 512, 160), (64, 128, 7)]
)
def test_compute_power_frames_matches_librosa(n_frames, size, hop):
    samples = np.random.default_rng(0).standard_normal((n_frames - 1) * hop + size, np.float32)
    expected = abs(librosa.stft(samples, n_fft=size, hop_length=hop, center=False)[:-1].T) ** 2
    assert compute_power_frames(samples, n_frames, size, hop) == pytest.approx(
        expected, rel=1e-3, abs=1e-3
    )


def test_compute_power_frames_rejects_too_few_samples():
    with pytest.raises(ValueError, match="requires 672 samples"):
        compute_power_frames(np.zeros(671, np.float32), 2, 512, 160)
