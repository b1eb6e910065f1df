"""Channel selection, shared by feature extraction and audio clips."""


def select_channels(n_channels: int, channel: int | None) -> slice:
    """Return the slice of a file's channel axis that `channel` selects.

    Args:
        n_channels: The number of channels in the file.
        channel: A 1-based channel number. None, 0 or a number above `n_channels` selects all
            channels, so that one setting serves a survey of both mono and stereo files.
    """
    if channel and channel <= n_channels:
        return slice(channel - 1, channel)
    return slice(0, n_channels)
