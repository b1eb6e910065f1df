import numpy as np
import pytest

from birdmiml.domain.predictions import NO_LABEL
from birdmiml.ecology.songs import MAX_SONG_S, group_songs

DIFFERENT_BANDS = {"low_hz": (3000, 6000), "high_hz": (4000, 8000)}


def count_songs(**overrides):
    """Count the songs of two adjacent syllables, with `overrides` replacing their columns."""
    columns = {
        "recording_key": (1, 1),
        "label": (0, 0),
        "start_s": (1.0, 1.5),
        "end_s": (1.2, 1.7),
        "low_hz": (3000, 3000),
        "high_hz": (4000, 4000),
    } | overrides
    return len(set(group_songs(**{name: np.array(values) for name, values in columns.items()})))


def group_series(start_s, duration_s=0.1):
    zeros = np.zeros(len(start_s), int)
    bounds = {"start_s": start_s, "end_s": start_s + duration_s, "low_hz": zeros, "high_hz": zeros}
    return group_songs(recording_key=zeros, label=zeros, **bounds)


@pytest.mark.parametrize(
    "overrides",
    [
        pytest.param({}, id="adjacent"),
        pytest.param({"start_s": (9.7, 10.1), "end_s": (9.9, 10.3)}, id="page boundary"),
        pytest.param(DIFFERENT_BANDS, id="frequency"),
    ],
)
def test_group_songs_with_same_label_and_short_gap_returns_one_song(overrides):
    assert count_songs(**overrides) == 1


@pytest.mark.parametrize(
    "overrides",
    [
        pytest.param({"recording_key": (1, 2)}, id="recording"),
        pytest.param({"label": (0, 1)}, id="label"),
        pytest.param({"start_s": (1.0, 2.5), "end_s": (1.2, 2.7)}, id="time"),
        pytest.param({"label": (NO_LABEL, NO_LABEL), **DIFFERENT_BANDS}, id="unlabelled"),
    ],
)
def test_group_songs_with_different_key_or_large_gap_returns_two_songs(overrides):
    assert count_songs(**overrides) == 2


def test_group_songs_measures_gap_from_latest_end():
    assert set(group_series(np.array([0, 0.1, 2.0]), np.array([1.5, 0.1, 0.1]))) == {0}


def test_group_songs_splits_long_run_at_longest_gap():
    start_s = np.concatenate([np.arange(0, 7, 0.5), np.arange(7.4, 14, 0.5)])
    assert group_series(start_s).tolist() == (start_s > 7).tolist()


def test_group_songs_splits_regular_series_into_long_songs():
    syllable_counts = np.bincount(group_series(np.arange(0, 600, 0.25)))
    assert syllable_counts.max() * 0.25 <= MAX_SONG_S and syllable_counts.mean() > 15
