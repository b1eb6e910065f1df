import numpy as np
import pytest
import soxr

from birdmiml.audio.resampling import resample_signal


@pytest.mark.parametrize("target_rate_hz", [24_000, 48_000])
@pytest.mark.parametrize(
    "rate_hz", [8_000, 16_000, 22_050, 24_000, 32_000, 44_056, 44_100, 48_000, 88_200]
)
def test_resample_signal_matches_soxr(rate_hz, target_rate_hz):
    for n_samples in 0, 1, 147, 1001, rate_hz // 2 + 3:
        samples = np.random.default_rng(n_samples).uniform(-1, 1, n_samples).astype(np.float32)
        # With several stages, soxr truncates each one's response at the start of the signal.
        samples[:100] = 0
        expected = soxr.resample(samples, rate_hz, target_rate_hz)
        actual = resample_signal(samples, rate_hz, target_rate_hz)
        np.testing.assert_allclose(actual, expected, atol=1e-4)
