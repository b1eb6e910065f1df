"""The `--visit` option of the occupancy export."""

import re
from datetime import timedelta

from birdmiml.domain.histories import Histories
from birdmiml.ecology.occupancy import build_histories
from birdmiml.ecology.selection import DetectionFilter
from birdmiml.errors import UserError
from birdmiml.progress import Progress
from birdmiml.survey.results import Results
from birdmiml.text import format_count, format_truncated_list

_SECONDS_BY_UNIT_PATTERN = {
    "m(in(ute)?s?)?": 60,
    "h(ours?|rs?)?": 3600,
    "d(ays?)?": 86_400,
    "w(eeks?)?": 604_800,
}
_MIN_VISIT_S, _MAX_VISIT_S = 60, 366 * 86_400


def build_visit_histories(
    results: Results,
    visit: str | None,
    detection_filter: DetectionFilter,
    progress: Progress,
) -> Histories:
    """Resolve the `visit` option, build the histories and log their shape."""
    recordings = list(results.recordings())
    dated_recordings = [recording for recording in recordings if recording.start_time]
    visit = visit or ("1 day" if dated_recordings else "recording")
    if visit_duration := _parse_visit_duration(visit):
        if not dated_recordings:
            raise UserError(
                f"--visit {visit}: no recording has a start time; pass --visit recording"
            )
        undated_files = [
            recording.file
            for recording in recordings
            if not recording.start_time and recording.duration_s
        ]
        if undated_files:
            progress.log_warning(
                f"skipped {format_count(len(undated_files), 'recording')} with no start time: "
                f"{format_truncated_list(undated_files, 3)}. --visit recording includes them"
            )
        recordings = dated_recordings
    histories = build_histories(
        results,
        recordings,
        results.get_verdicts_by_file(),
        visit_duration=visit_duration,
        detection_filter=detection_filter,
    )
    progress.log_info(
        f"{format_count(len(histories.species), 'species')} × "
        f"{format_count(len(histories.sites), 'site')} × "
        f"{format_count(len(histories.visit_starts), 'visit')} of "
        f"{visit if visit_duration else 'one recording'}."
    )
    if histories.n_unverified and detection_filter.verified_only:
        progress.log_warning(
            f"--verified-only set {format_count(histories.n_unverified, 'cell')} with an "
            "unverified detection to 0; `birdmiml review` shows the best evidence for each species "
            "and site"
        )
    return histories


def _parse_visit_duration(visit: str) -> timedelta | None:
    """Parse the `visit` option. None means one visit per recording."""
    if visit.lower() in ("recording", "file"):
        return None
    for unit_pattern, unit_s in _SECONDS_BY_UNIT_PATTERN.items():
        pattern = rf"(\d{{1,9}}(?:\.\d+)?)? ?{unit_pattern}"
        if match := re.fullmatch(pattern, visit.lower().strip()):
            duration_s = round(float(match[1] or 1) * unit_s)
            if _MIN_VISIT_S <= duration_s <= _MAX_VISIT_S:
                return timedelta(seconds=duration_s)
    raise UserError(
        f"--visit {visit}: must be a duration from 1 minute to 366 days, such as 30min, 1h or 7d, "
        "or `recording`"
    )
