from datetime import datetime, timedelta
from pathlib import Path

from birdmiml.domain.recordings import Recording
from birdmiml.survey.inventory import compute_daily_effort, find_clock_errors


def test_daily_effort_splits_at_midnight_and_includes_gaps():
    starts = [datetime(2025, 5, day, 5) for day in (1, 2, 3)] + [datetime(2025, 5, 9, 23)]
    rows = compute_daily_effort([Recording(str(start), 3 * 3600, start, "fen") for start in starts])
    assert [(row.first_day.day, row.last_day.day, row.duration_s / 3600) for row in rows] == [
        (1, 3, 3),
        (4, 8, 0),
        (9, 9, 1),
        (10, 10, 2),
    ]


def test_find_clock_errors_reports_future_overlapping_and_inconsistent_times():
    now = datetime(2025, 6, 1)
    starts = {
        "a": now - timedelta(hours=2),
        "b": now - timedelta(hours=1),
        "overlapping": now - timedelta(minutes=30),
        "future": now + timedelta(days=9),
        "20250101_120000": datetime(2025, 1, 1, 5),
    }
    recordings = [
        Recording(f"{name}.wav", 3600, start, "fen", Path(name)) for name, start in starts.items()
    ]
    clock_errors = find_clock_errors(recordings, now).values()
    assert sorted(file.split(".")[0] for files in clock_errors for file in files) == [
        "20250101_120000",
        "future",
        "overlapping",
    ]
