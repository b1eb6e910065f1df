import pytest

from birdmiml.formats.filenames import parse_coordinates, parse_recorder, parse_start_time


def format_start_time(stem):
    start_time = parse_start_time(stem)
    return start_time and start_time.isoformat().removeprefix("2024-03-09T")


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("20240309T061500+0930_Dawn", "06:15:00+09:30"),
        ("FEN_20240309_061500-0300", "06:15:00-03:00"),
        ("FEN_20240309T061500+05_45", "06:15:00+05:45"),
        ("FEN_2024-03-09T06-15-00+10", "06:15:00+10:00"),
        ("FEN_20240309_061500_UTC", "06:15:00+00:00"),
        ("FEN_20240309_061500(UTC-7)", "06:15:00-07:00"),
        ("20240309T061500.75Z", "06:15:00.750000+00:00"),
        ("S20240309T061500500+1100_E20240309T071500500+1100", "06:15:00.500000+11:00"),
        ("FEN_20240309_061500-0012", "06:15:00"),
        ("FEN_20240309_061500-071500", "06:15:00"),
        ("FEN_20240309_061500_000", "06:15:00"),
        ("FEN_20240309_061500Zoom", "06:15:00"),
        ("FEN 2024-03-09 06h15m00", "06:15:00"),
    ],
)
def test_start_time_keeps_utc_offset_and_fraction(stem, expected):
    assert format_start_time(stem) == expected


@pytest.mark.parametrize(
    "stem",
    [
        "FEN_20240309_0004_11",
        "FEN_2024-03-09_05.00_08.00",
        "FEN_20240309_101112ab-0c1d-4e2f-8a3b-5c6d7e8f9a0b",
        "FEN_20240309_101112e7f3",
        "FEN_20240309_10111213",
    ],
)
def test_digits_that_are_not_a_time_give_no_start_time(stem):
    assert parse_start_time(stem) is None


@pytest.mark.parametrize(
    "stem",
    [
        "parus_major_66p_20240309T061500Z",
        "Great_Tit-66-2024-03-09-birdnet-06:15:00",
        "2024-03-09-birdnet-RTSP_2-06_15_00",
    ],
)
def test_detection_clip_has_local_time_and_no_recorder(stem):
    assert (format_start_time(stem), parse_recorder(stem)) == ("06:15:00", "")


def test_frontier_labs_name_has_coordinates_and_no_recorder():
    stem = "S20240309T061500.500000+1100_E20240309T071500.500000+1100_-35.2500+149.1000"
    assert (parse_recorder(stem), parse_coordinates(stem)) == ("", (-35.25, 149.1))
    assert parse_coordinates("clip_12.000_15.000") is None
