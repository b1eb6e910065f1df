"""The summary of the audio directory that the survey screen shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from birdmiml.domain.recordings import OK, Recording
from birdmiml.survey.inventory import compute_daily_effort, find_clock_errors
from birdmiml.text import format_count, format_truncated_list
from birdmiml.web.responses import JsonObject

MAX_LISTED_PROBLEMS = 500


def serialise_inventory(recordings: Sequence[Recording]) -> JsonObject:
    problems = [
        {"file": recording.file, "status": recording.status, "reason": recording.reason}
        for recording in recordings
        if recording.status != OK
    ]
    return {
        "n_recordings": len(recordings),
        "duration_s": sum(recording.duration_s for recording in recordings),
        "sites": _serialise_sites(recordings),
        "n_problems": len(problems),
        "problems": problems[:MAX_LISTED_PROBLEMS],
        "clock_errors": [
            f"{format_count(len(files), 'file')} with {error}: {format_truncated_list(files)}"
            for error, files in find_clock_errors(recordings, datetime.now()).items()
        ],
    }


def _serialise_sites(recordings: Sequence[Recording]) -> list[JsonObject]:
    """Sum each site's audio. `days` maps an ISO date, or "" if unknown, to seconds."""
    file_counts = Counter(recording.site for recording in recordings)
    durations_s: dict[str, dict[str, float]] = defaultdict(dict)
    for effort in compute_daily_effort(recordings):
        days = [""]
        if effort.first_day and effort.last_day:
            offsets = range((effort.last_day - effort.first_day).days + 1)
            days = [str(effort.first_day + timedelta(offset)) for offset in offsets]
        if effort.duration_s:
            durations_s[effort.site] |= dict.fromkeys(days, effort.duration_s)
    return [
        {"name": site, "n_recordings": file_count, "days": durations_s[site]}
        for site, file_count in sorted(file_counts.items())
    ]
