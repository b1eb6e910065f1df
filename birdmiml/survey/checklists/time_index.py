"""Matching count periods to the audio recorded at their site and time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches

from birdmiml.domain.recordings import FAILED, Recording
from birdmiml.domain.species_lists import Span
from birdmiml.text import normalise_key

DAY_S = 86_400.0
_MIN_OVERLAP_S = 1.0
_CLOCK_SHIFTS_H = sorted(range(-14, 15), key=abs)
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class CountPeriod:
    """A clock interval at a site. With no duration, it denotes the recording that starts then."""

    site: str
    start: datetime
    duration_s: float | None


def compute_offset_s(time: datetime, recording: Recording) -> float:
    """Return the seconds from the start of `recording` to `time`.

    Time zones apply only if both times have one.
    """
    assert recording.start_time
    if time.tzinfo and recording.start_time.tzinfo:
        return (time - recording.start_time).total_seconds()
    return _to_wall_clock_s(time) - _to_wall_clock_s(recording.start_time)


def clip_span(recording: Recording, start_s: float, end_s: float) -> Span:
    """Clip an interval to `recording`. The span is open-ended if it reaches the end."""
    start_s = float(max(start_s, 0))
    if end_s >= recording.duration_s:
        return Span(recording.file, start_s)
    return Span(recording.file, start_s, end_s)


def _to_wall_clock_s(time: datetime) -> float:
    return (time.replace(tzinfo=None) - _EPOCH).total_seconds()


class _Timeline:
    """The recordings of one site, sorted by start time."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        entries = sorted(
            (_to_wall_clock_s(recording.start_time), recording.file, recording)
            for recording in recordings
            if recording.start_time
        )
        self._starts_s = [start_s for start_s, _, _ in entries]
        self._recordings = [recording for _, _, recording in entries]
        self._max_duration_s = max((recording.duration_s for recording in recordings), default=0)

    def find_candidates(self, period: CountPeriod) -> list[Recording]:
        """Return the recordings that may overlap `period`, and one more on each side."""
        start_s, margin_s = _to_wall_clock_s(period.start), DAY_S if period.start.tzinfo else 0
        first = bisect_left(self._starts_s, start_s - self._max_duration_s - margin_s)
        stop = bisect_left(self._starts_s, start_s + (period.duration_s or 60) + margin_s)
        return self._recordings[max(first - 1, 0) : stop + 1]


class TimeIndex:
    """Looks up recordings by site and clock time."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        self._durations_s = {recording.file: recording.duration_s for recording in recordings}
        # A single-site survey also matches an empty site and the name of the audio directory.
        common_keys = set()
        if len({recording.site for recording in recordings}) == 1:
            path, depth = recordings[0].path, recordings[0].file.count("/")
            common_keys = {"", normalise_key(path.absolute().parents[depth].name if path else "")}
        self._by_location: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            for key in recording.location_keys | common_keys:
                self._by_location[key].append(recording)
        self._timelines: dict[str, _Timeline] = {}
        self._nearest_sites: dict[str, str] = {}

    def has_site(self, site: str) -> bool:
        return normalise_key(site) in self._by_location

    def get_recordings(self, site: str) -> list[Recording]:
        """Return the readable recordings of `site`."""
        recordings = self._by_location.get(normalise_key(site), ())
        return [recording for recording in recordings if recording.status != FAILED]

    def is_mostly_unrecorded(self, period: CountPeriod, spans: Sequence[Span]) -> bool:
        """Return whether `spans` cover under half of a `period` that is shorter than a day."""
        recorded_s = sum(
            min(span.end_s, self._durations_s[span.file]) - span.start_s for span in spans
        )
        return 2 * recorded_s < (period.duration_s or 0) < DAY_S

    def find_spans(self, period: CountPeriod) -> tuple[Span, ...]:
        """Return the audio recorded during `period`, in time order."""
        spans = []
        for recording in self._get_timeline(period.site).find_candidates(period):
            start_s = compute_offset_s(period.start, recording)
            if period.duration_s is None:
                spans += [Span(recording.file)] if -60 < start_s <= 0 else []
                continue
            end_s = start_s + period.duration_s
            overlap_s = min(end_s, recording.duration_s) - max(start_s, 0)
            if overlap_s >= min(_MIN_OVERLAP_S, recording.duration_s / 2, period.duration_s) and (
                recording.continuous or period.duration_s >= DAY_S
            ):
                spans.append(clip_span(recording, start_s, end_s))
        return tuple(spans)

    def describe_mismatch(self, site: str, period: CountPeriod | None) -> str:
        """Explain why `site` has no audio during `period`, and name the nearest candidate."""
        if not self.has_site(site):
            return (
                f"no audio from a site named {site!r} (nearest: {self._find_nearest_site(site)}); "
                "a deployments table can name sites"
            )
        candidates = self._get_timeline(site).find_candidates(period) if period else []
        if not period or not candidates:
            return f"no readable recording from {site} has a start time"
        nearest = min(
            candidates,
            key=lambda item: abs(compute_offset_s(period.start, item) - item.duration_s / 2),
        )
        no_duration = "" if period.duration_s else ", and the row has no duration"
        triggered = "" if nearest.continuous else ", triggered, so its offsets are not clock time"
        return (
            f"no audio from {site} at {period.start:%Y-%m-%d %H:%M}{no_duration} "
            f"(nearest: {nearest.file}, starting {nearest.start_time:%Y-%m-%d %H:%M}{triggered})"
        )

    def find_best_shift(self, periods: Collection[CountPeriod]) -> tuple[int, int, int]:
        """Find the correction to the recorder clocks that matches the most `periods`.

        Returns:
            The correction in hours, the match count with it, and the match count without it.
        """

        def count_matches(shift_h: int) -> int:
            shift = timedelta(hours=shift_h)
            return sum(
                bool(self.find_spans(CountPeriod(item.site, item.start - shift, item.duration_s)))
                for item in periods
            )

        unshifted_count = count_matches(0)
        shift_h = max(_CLOCK_SHIFTS_H, key=count_matches) if unshifted_count < len(periods) else 0
        return shift_h, count_matches(shift_h), unshifted_count

    def _find_nearest_site(self, site: str) -> str:
        if site not in self._nearest_sites:
            sites = {recording.site for recording in self._recordings} - {""}
            closest = get_close_matches(site[:200], sites, n=1, cutoff=0)
            self._nearest_sites[site] = closest[0] if closest else "none"
        return self._nearest_sites[site]

    def _get_timeline(self, site: str) -> _Timeline:
        if site not in self._timelines:
            self._timelines[site] = _Timeline(self.get_recordings(site))
        return self._timelines[site]
