"""Every aggregate of a survey, computed on first use, and what its metadata lack."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import compress

import numpy as np

from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology import activity
from birdmiml.ecology.activity import Activity
from birdmiml.ecology.events import get_clock_time
from birdmiml.ecology.findings import Findings
from birdmiml.ecology.first_detections import (
    AccumulationStep,
    DetectionDays,
    accumulate_species,
    list_detection_days,
)
from birdmiml.text import format_count


@dataclass(frozen=True)
class SurveySummary:
    """The first axis of every array is `findings.labels`."""

    findings: Findings

    @cached_property
    def by_site(self) -> Activity:
        return activity.count_by_site(self.findings)

    @cached_property
    def by_hour(self) -> Activity:
        return activity.count_by_hour(self.findings)

    @cached_property
    def by_day(self) -> Activity:
        return activity.count_by_day(self.findings)

    @cached_property
    def by_sunrise(self) -> Activity:
        return activity.count_by_sunrise(self.findings)

    @cached_property
    def n_surveyed_by_site(self) -> np.ndarray:
        """Shape (labels, sites): the number of recordings that count as effort."""
        return activity.sum_by_site(self.findings, self.by_site.keys, self.findings.is_surveyed)

    @cached_property
    def n_present_by_site(self) -> np.ndarray:
        """Shape (labels, sites): the number of recordings in which the label is present."""
        return activity.sum_by_site(self.findings, self.by_site.keys, self.findings.is_present)

    @cached_property
    def recorded_days(self) -> list[date]:
        """The dates that have any effort, in order."""
        return list(compress(self.by_day.keys, self.by_day.effort_s.sum(axis=0)))

    @cached_property
    def is_on_utc(self) -> bool:
        """Whether every start time is in UTC."""
        start_times = filter(None, (item.start_time for item in self.findings.recordings))
        return {time.utcoffset() for time in start_times} == {timedelta()}

    @cached_property
    def detection_days(self) -> list[DetectionDays]:
        return list_detection_days(self.findings)

    @cached_property
    def accumulation(self) -> dict[str | None, list[AccumulationStep]]:
        """The curve of the whole survey, under None, and that of each site that has effort."""
        groups: dict[str | None, list[int]] = defaultdict(list)
        for index, recording in enumerate(self.findings.recordings):
            groups[None].append(index)
            groups[recording.site].append(index)
        sites = [None, *self.by_site.keys]
        curves = accumulate_species(self.findings, [groups[site] for site in sites])
        return {site: curve for site, curve in zip(sites, curves, strict=True) if curve}

    @cached_property
    def ranked_labels(self) -> list[int]:
        """The indices of the labels that are present or have an event, most widespread first."""
        n_present, n_events = self.findings.is_present.sum(axis=0), self.findings.count_by_label()
        order = np.lexsort([-n_events, -n_present])
        return order[(n_present + n_events)[order] > 0].tolist()

    def describe_missing_metadata(self) -> str:
        """Return one line on the metadata that some tables lack and how to supply them, or ""."""
        analysed = [item for item in self.findings.recordings if item.status != FAILED]
        start_times = [get_clock_time(recording, 0) for recording in analysed]
        causes = (
            (
                start_times.count(None),
                "clock time, which the tables by hour and day need: put the start in the file "
                "name, as in SITE_20250512_050000.wav",
            ),
            (
                sum(recording.latitude is None for recording in analysed),
                "coordinates, which time from sunrise needs: add `latitude` and `longitude` to "
                "deployments.csv",
            ),
            (
                sum(bool(item.start_time) and not _has_local_zone(item) for item in analysed),
                "local time zone, so hours are the recorder's and may be UTC: add `time zone` to "
                "deployments.csv",
            ),
        )
        sentences = [
            f"{count:,} of {format_count(len(analysed), 'recording')} "
            f"{'has' if count == 1 else 'have'} no {cause}."
            for count, cause in causes
            if count
        ]
        return " ".join([*sentences, "Then run `annotate` again."]) if sentences else ""


def _has_local_zone(recording: StoredRecording) -> bool:
    """A recorder that states the offset 0 is usually on UTC wherever it is."""
    return bool(recording.zone or (recording.start_time and recording.start_time.utcoffset()))
