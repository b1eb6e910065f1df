import pytest

from birdmiml.formats.recorder_metadata import parse_recorder_metadata
from tests.support.recording_factory import AUDIOMOTH_COMMENT

GUANO_CHUNKS = {b"guan": b"GUANO|Version:1.0\nbroken line\nTimestamp: 2025-12-25 05:00:00-3:00\n"}


@pytest.mark.parametrize(
    ("stem", "comment", "chunks", "start", "recorder"),
    [
        (
            "A_20200101_000000",
            AUDIOMOTH_COMMENT.format(""),
            GUANO_CHUNKS,
            "2025-12-25T05:00:00-03:00",
            "A",
        ),
        ("x", AUDIOMOTH_COMMENT.format("-7"), {}, "2025-05-12T05:30:00-07:00", "24526B065D325963"),
        (
            "x",
            AUDIOMOTH_COMMENT.format("-3:30"),
            {},
            "2025-05-12T05:30:00-03:30",
            "24526B065D325963",
        ),
        ("20250512_053000", "", {b"guan": b"Timestamp: soon"}, "2025-05-12T05:30:00", ""),
        ("N_W-1+2_20250512_053000", "", {}, "2025-05-12T05:30:00", "N_W-1+2"),
        ("SM3_0+1_20250512$053000", "", {}, "2025-05-12T05:30:00", "SM3_0+1"),
        ("2025-05-12 05.30.00", "", {}, "2025-05-12T05:30:00", ""),
        ("5E8860AC", "", {}, "2020-04-04T10:25:48", ""),
        ("A_20251345_053000", "", {}, None, "A"),
        ("20250512", "", {}, None, ""),
        ("60000001", "", {}, None, ""),
    ],
)
def test_metadata_sources_give_start_time_and_recorder_in_precedence_order(
    stem, comment, chunks, start, recorder
):
    metadata = parse_recorder_metadata(stem, comment, chunks)
    assert (metadata.start_time and metadata.start_time.isoformat(), metadata.recorder) == (
        start,
        recorder,
    )
