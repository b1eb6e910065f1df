"""A label as read from a file, and the checksum that marks an exported prediction."""

import zlib
from dataclasses import dataclass

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.text import normalise_key

CHECKSUM_HEADING = "Checksum"


@dataclass(frozen=True)
class FileLabel(BoxAnnotation):
    """A box whose `file` and `species` are unresolved text. `file` is empty if it is not given.

    Attributes:
        is_prediction: Whether it is exported model output that no person has changed or verified.
        is_verified: The value of a verification column; None if there is none or it is blank.
        has_checksum: Whether its file marks predictions, as the exports of version 0.1 do not.
        end_file: The file in which it ends, if a Raven table names one.
        is_sequence_time: Whether its times may count from the start of an earlier file.
    """

    is_prediction: bool = False
    is_verified: bool | None = None
    has_checksum: bool = False
    end_file: str = ""
    is_sequence_time: bool = False


def compute_checksum(label: str, start_s: float, end_s: float, *frequencies_hz: float) -> int:
    """Hash a row at the precision that other programs keep when they save it again."""
    numbers = (start_s * 1000, end_s * 1000, *(min(value, 1e6) for value in frequencies_hz))
    return zlib.crc32(f"{normalise_key(label)}{[round(number) for number in numbers]}".encode())


def format_checksum(label: str, start_s: float, end_s: float, *frequencies_hz: float) -> str:
    """Return the checksum as text that a spreadsheet does not convert to a number."""
    return f"x{compute_checksum(label, start_s, end_s, *frequencies_hz):08x}"
