"""The division of a recording into 10 s windows."""

import math

from birdmiml.audio.settings import WINDOW_S


def count_windows(duration_s: float) -> int:
    """Return the number of windows in `duration_s`, including a final partial window."""
    return math.ceil(duration_s / WINDOW_S)
