from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from birdmiml.audio.analysis import N_FEATURES, Analysis, analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.source import UnreadableAudioError
from synthetic import SPECIES, Call, Scene, compose_scene

RATE_HZ = 24_000
WHISTLE = Call("x", 1.0, 1.3, pitch_hz=(3000, 4000))
SONG = compose_scene(SPECIES[:3], 4, seed=1)


@pytest.fixture(scope="module")
def analyse_signal(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "sound.wav"

    def analyse_signal(signal, rate_hz=RATE_HZ, **options):
        samples = signal.render_waveform(rate_hz) if isinstance(signal, Scene) else signal
        soundfile.write(path, samples, rate_hz, "FLOAT")
        return analyse_audio(path, FrontEndConfig(), **options)

    return analyse_signal


def get_boxes(analysis):
    syllables = analysis.syllables
    return np.column_stack(
        [syllables.start_s, syllables.end_s, syllables.low_hz / 1e4, syllables.high_hz / 1e4]
    )


def assert_detected(analysis, *calls):
    """Assert that each of `calls` is detected exactly once, within 30 ms and 300 Hz."""
    expected = [(call.start_s, call.end_s, call.low_hz / 1e4, call.high_hz / 1e4) for call in calls]
    assert get_boxes(analysis) == pytest.approx(np.reshape(expected, (-1, 4)), abs=0.03)
    assert analysis.syllables.features.shape == (len(calls), N_FEATURES)
    assert np.isfinite(analysis.syllables.features).all()


@given(st.floats(-100, 60))
def test_analyse_audio_is_invariant_to_gain(analyse_signal, gain_db):
    reference, scaled = (
        analyse_signal(SONG),
        analyse_signal(SONG.render_waveform() * 10 ** (gain_db / 20)),
    )
    assert len(reference.syllables) > 5
    assert get_boxes(scaled) == pytest.approx(get_boxes(reference))
    assert scaled.syllables.features == pytest.approx(
        reference.syllables.features, abs=0.02, rel=0.02
    )


@given(
    st.sampled_from([11_025, 16_000, 22_050, 32_000, 44_100, 96_000, 384_000]), st.integers(0, 3)
)
def test_analyse_audio_boxes_are_invariant_to_sample_rate(analyse_signal, rate_hz, seed):
    scene = Scene(2.5, (WHISTLE,), seed)
    analysis = analyse_signal(scene, rate_hz)
    assert get_boxes(analysis) == pytest.approx(get_boxes(analyse_signal(scene)), abs=0.011)
    assert analysis.band_hz == min(rate_hz / 2, 12_000)


@pytest.mark.parametrize("rate_hz", [32_000, 44_100, 48_000])
def test_analyse_audio_features_agree_across_full_band_sample_rates(analyse_signal, rate_hz):
    reference, resampled = (
        analyse_signal(SONG).syllables.features,
        analyse_signal(SONG, rate_hz).syllables.features,
    )
    assert np.median(abs(resampled - reference) / (reference.std(axis=0) + 1e-3)) < 0.05


@given(st.floats(8.6, 10.1), st.floats(0.05, 1.3))
def test_analyse_audio_detects_call_on_window_boundary_once(analyse_signal, start_s, length_s):
    call = replace(WHISTLE, start_s=start_s, end_s=start_s + length_s)
    syllables = analyse_signal(Scene(12, (call,))).syllables
    assert len(syllables) == 1
    assert (syllables.start_s[0], syllables.end_s[0]) == pytest.approx(
        (call.start_s, call.end_s), abs=0.02 + 0.03 * length_s
    )


def test_analyse_audio_per_window_equals_single_pass(analyse_signal):
    scene = compose_scene(SPECIES, 33, seed=2, overlap=True, echo=0.5)
    single_pass = analyse_signal(scene, 44_100)
    per_window = Analysis.concatenate(
        [analyse_signal(scene, 44_100, windows=range(window, window + 1)) for window in range(4)]
    )
    assert np.array_equal(get_boxes(per_window), get_boxes(single_pass))
    assert np.array_equal(per_window.syllables.features, single_pass.syllables.features)


def test_analyse_audio_splits_long_call_into_contiguous_syllables(analyse_signal):
    syllables = analyse_signal(Scene(16, (Call("x", 7, 13, pitch_hz=(2000, 9000)),))).syllables
    assert len(syllables) > 3
    assert syllables.start_s[1:] == pytest.approx(syllables.end_s[:-1])
    assert (syllables.end_s - syllables.start_s).max() <= FrontEndConfig().max_syllable_s


def test_analyse_audio_groups_harmonics_into_one_syllable(analyse_signal):
    harmonic_call = Call("x", 1.0, 1.3, pitch_hz=(1500, 1800), n_harmonics=4)
    assert_detected(analyse_signal(Scene(3, (harmonic_call,))), harmonic_call)


def test_analyse_audio_separates_overlapping_calls(analyse_signal):
    other_call = Call("y", 1.15, 1.6, pitch_hz=(5500, 5200))
    assert_detected(analyse_signal(Scene(3, (WHISTLE, other_call))), WHISTLE, other_call)


def test_analyse_audio_outline_follows_frequency_sweep(analyse_signal):
    (mask,) = analyse_signal(Scene(3, (replace(WHISTLE, pitch_hz=(2000, 6000)),))).syllables.masks()
    assert np.corrcoef(np.nonzero(mask))[0, 1] > 0.9


@pytest.mark.parametrize("weather", [{}, {"wind": 1}, {"rain": 1}])
def test_analyse_audio_ignores_wind_and_rain(analyse_signal, weather):
    assert_detected(analyse_signal(Scene(20, (WHISTLE,), **weather)), WHISTLE)


def test_analyse_audio_keeps_low_call_adjacent_to_wind_noise(analyse_signal):
    low_call = Call("x", 1.0, 1.4, pitch_hz=(520, 600), amplitude=0.1)
    wind_noise = Call("wind", 0.9, 1.2, pitch_hz=(220, 300, 220), amplitude=0.06)
    assert_detected(analyse_signal(Scene(3, (wind_noise,))))
    syllables = analyse_signal(Scene(3, (wind_noise, low_call))).syllables
    assert syllables.end_s == pytest.approx([low_call.end_s], abs=0.03)


def test_analyse_audio_ignores_step_in_background_level(analyse_signal):
    samples = Scene(10, (WHISTLE,)).render_waveform()
    white_noise = np.random.default_rng(0).standard_normal(4 * RATE_HZ)
    samples[5 * RATE_HZ : 9 * RATE_HZ] += 0.01 * np.convolve(white_noise, np.ones(4), "same")
    syllables = analyse_signal(samples).syllables
    assert syllables.start_s[0] == pytest.approx(1, abs=0.03)
    assert (syllables.end_s - syllables.start_s)[1:].sum() < 0.3


@pytest.mark.parametrize("other_gain", [0, 1, 100])
def test_analyse_audio_detects_call_in_one_stereo_channel(analyse_signal, other_gain):
    stereo = np.column_stack(
        [Scene(3, seed=5).render_waveform() * other_gain, Scene(3, (WHISTLE,)).render_waveform()]
    )
    analysis = analyse_signal(stereo)
    assert_detected(analysis, WHISTLE)
    assert (analysis.channel, analysis.warning_messages) == (
        "1+2",
        () if other_gain else ("channel 1 is silent",),
    )
    assert_detected(analyse_signal(stereo, channel=1))
    with pytest.raises(UnreadableAudioError, match="no channel 3"):
        analyse_signal(stereo, channel=3)


@pytest.mark.parametrize("level", [0.0, 0.25])
def test_analyse_audio_flags_constant_signal_as_silence(analyse_signal, level):
    analysis = analyse_signal(np.full(12 * 44_100, level), 44_100)
    assert_detected(analysis)
    assert analysis.silent_windows.tolist() == [True, True]
    assert analysis.warning_messages == ("digital silence",)


@pytest.mark.parametrize(
    ("gap_value", "expected_warning"), [(0, "digital silence"), (np.nan, "NaN")]
)
def test_analyse_audio_warns_of_gap_without_false_syllables(
    analyse_signal, gap_value, expected_warning
):
    samples = Scene(10, (WHISTLE,)).render_waveform()
    samples[3 * RATE_HZ : 9 * RATE_HZ] = gap_value
    analysis = analyse_signal(samples)
    assert_detected(analysis, WHISTLE)
    assert expected_warning in " ".join(analysis.warning_messages)


@pytest.mark.parametrize("pitch_hz", [(3000, 3000), (3000, 4000)])
def test_analyse_audio_detects_call_without_background_noise(analyse_signal, pitch_hz):
    call = replace(WHISTLE, pitch_hz=pitch_hz)
    assert_detected(analyse_signal(Scene(3, (call,), noise=0)), call)


def test_analyse_audio_warns_of_clipping_without_false_syllables(analyse_signal):
    analysis = analyse_signal(
        np.clip(Scene(3, (replace(WHISTLE, amplitude=2),)).render_waveform(), -1, 1)
    )
    assert (analysis.warning_messages, len(analysis.syllables)) == (("clipping",), 1)


@pytest.mark.parametrize("n_samples", [1, 100, 600, 10 * RATE_HZ + 1])
def test_analyse_audio_finds_no_syllables_in_noise_of_any_length(analyse_signal, n_samples):
    assert_detected(analyse_signal(np.random.default_rng(0).normal(0, 0.01, n_samples)))


def test_analyse_audio_detects_call_in_half_second_file(analyse_signal):
    call = replace(WHISTLE, start_s=0.2, end_s=0.3)
    assert_detected(analyse_signal(Scene(0.5, (call,))), call)
