"""The three-valued presence of a species in a recording or a visit."""

from enum import IntEnum


class PresenceState(IntEnum):
    """Whether a species is present. The results database stores these integer values."""

    NOT_KNOWN = -1
    ABSENT = 0
    PRESENT = 1
