import pytest

from birdmiml.audio.channels import select_channels


@pytest.mark.parametrize(
    ("n_channels", "channel", "expected"),
    [(2, None, [0, 1]), (2, 0, [0, 1]), (2, 1, [0]), (2, 2, [1]), (1, 2, [0]), (2, 3, [0, 1])],
)
def test_select_channels_returns_requested_channel_or_all(n_channels, channel, expected):
    assert list(range(n_channels)[select_channels(n_channels, channel)]) == expected
