"""The JSON from which index.html's scripts draw each recording's timeline and pictures."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.domain.presence import PresenceState
from birdmiml.domain.recordings import OK
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import compute_listed_states
from birdmiml.ecology.events import get_event_windows
from birdmiml.ecology.findings import Findings
from birdmiml.ecology.time_bins import split_by_day
from birdmiml.report.page_selection import PageId, get_page_stem
from birdmiml.survey.results import Results

MAX_RECORDINGS = 20_000
MAX_MARKS = 200_000


def build_recording_data(
    results: Results, findings: Findings, has_clip_by_page: Mapping[PageId, bool]
) -> dict[int, dict[str, Any]]:
    """Describe up to MAX_RECORDINGS recordings, by their index in `findings.recordings`.

    Args:
        results: the open results.
        findings: their events.
        has_clip_by_page: the pages whose image exists, and whether their clip does.
    """
    windows_by_file: dict[str, list[int]] = defaultdict(list)
    clip_windows_by_file: dict[str, list[int]] = defaultdict(list)
    for (file, window_index), has_clip in sorted(has_clip_by_page.items()):
        windows_by_file[file].append(window_index)
        clip_windows_by_file[file] += [window_index] * has_clip
    recordings = findings.recordings
    # Recordings with pictures have priority, then damaged and failed ones.
    priorities = [(not clip_windows_by_file[item.file], item.status == OK) for item in recordings]
    listed_indices = set(
        sorted(range(len(recordings)), key=priorities.__getitem__)[:MAX_RECORDINGS]
    )
    marker_recordings, markers = _build_markers(findings, listed_indices, clip_windows_by_file)
    conflicts_by_file = _find_list_conflicts(results, findings)
    data = {}
    for index in sorted(listed_indices):
        recording = recordings[index]
        own_marks = markers[slice(*marker_recordings.searchsorted((index, index + 1)))]
        syllable_counts = np.bincount(own_marks[:, 0], own_marks[:, -2], len(findings.labels))
        labels = np.argsort(-syllable_counts, kind="stable")[: np.count_nonzero(syllable_counts)]
        is_present, start_time = findings.is_present[index, labels], recording.start_time
        fields = {
            "file": recording.file,
            "site": recording.site,
            "startTime": start_time and start_time.isoformat(" ", "seconds"),
            "dates": [interval.key.isoformat() for interval in split_by_day(recording)],
            "duration": round(recording.duration_s, 3),
            "problem": _describe_status(recording),
            "reason": recording.reason,
            "present": labels[is_present].tolist(),
            "doubtful": labels[~is_present].tolist(),
            **conflicts_by_file.get(recording.file, {}),
            "stem": windows_by_file[recording.file] and get_page_stem(recording.file),
            "images": windows_by_file[recording.file],
            "clips": clip_windows_by_file[recording.file],
            # A string, so that the browser parses only those of the recordings that it shows.
            "marks": len(own_marks) and json.dumps(own_marks.tolist(), separators=(",", ":")),
        }
        data[index] = {name: value for name, value in fields.items() if value}
    return data


def _describe_status(recording: StoredRecording) -> str:
    if recording.is_pending:
        return "not analysed"
    return "" if recording.status == OK else recording.status


def _build_markers(
    findings: Findings,
    recording_indices: Collection[int],
    clip_windows_by_file: Mapping[str, list[int]],
) -> tuple[np.ndarray, np.ndarray]:
    """Return each mark's recording index, and its fields in the order of `parseMarks` in data.js.

    A mark is one event. Above MAX_MARKS it is the best event of a label in a time bin, with the
    bin's total counts; the events of pages that have a clip are never merged.
    """
    events, recordings, labels = findings.events, findings.recording_indices, findings.label_indices
    rows = np.flatnonzero(np.isin(recordings, list(recording_indices)))
    is_pictured, windows = np.zeros(len(events), bool), get_event_windows(events)
    for index, own_rows in findings.iter_event_rows():
        if clip_windows := clip_windows_by_file[findings.recordings[index].file]:
            is_pictured[own_rows] = np.isin(windows[own_rows], clip_windows)
    scores = np.nan_to_num(events.scores, nan=-0.01)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    best_rows, mark_indices = rows, np.arange(len(rows))
    for bin_s in _iter_bin_sizes_s(events.end_s.max(initial=0)):
        if len(best_rows) <= MAX_MARKS:
            break
        bins = (events.start_s[rows] // bin_s).astype(int)
        keys = (recordings[rows] * len(findings.labels) + labels[rows]) * (bins.max() + 1) + bins
        keys = np.where(is_pictured[rows], -1 - rows, keys)
        _, first_indices, mark_indices = np.unique(keys, return_index=True, return_inverse=True)
        best_rows = rows[first_indices]
    best = events[best_rows]
    columns = (
        *(labels[best_rows], 100 * best.start_s, 100 * (best.end_s - best.start_s)),
        *(best.low_hz / 100, best.high_hz / 100, 100 * scores[best_rows]),
        *(
            np.bincount(mark_indices, count[rows])
            for count in (findings.song_counts, findings.syllable_counts, events.n_verified)
        ),
    )
    order = best_rows.argsort()
    return recordings[best_rows[order]], np.column_stack(columns).round().astype(int)[order]


def _iter_bin_sizes_s(max_duration_s: float) -> Iterator[float]:
    bin_s = WINDOW_S
    while bin_s < 2 * max(max_duration_s, WINDOW_S):
        yield bin_s
        bin_s *= 2


def _find_list_conflicts(results: Results, findings: Findings) -> dict[str, dict[str, list]]:
    """Compare each recording's lists with its sound.

    `unlisted` has (species, time of its best evidence or None) for each species that a complete
    list excludes, but that is present or that the model would report without the list. `missed`
    has the species that are listed, but not present.
    """
    suggested_by_file = defaultdict[str, dict[str, int | None]](dict)
    for occurrence in results.database.query_disagreements(listed=False):
        # If the model named syllables with the species, its final presence decides.
        if not occurrence.n_syllables:
            name = results.species[occurrence.species]
            suggested_by_file[occurrence.file][name] = occurrence.best_syllable_id
    conflicts_by_file: dict[str, dict[str, list]] = {}
    for recording, states in zip(findings.recordings, findings.states, strict=True):
        if not recording.lists:
            continue
        listed_states = compute_listed_states(
            recording.lists, recording.duration_s, findings.labels
        )
        suggested, missed = suggested_by_file[recording.file], []
        unlisted: list[tuple[str, float | None]] = []
        for name, state, listed_state in zip(
            findings.labels, states.tolist(), listed_states, strict=True
        ):
            if listed_state == PresenceState.PRESENT and state == PresenceState.ABSENT:
                missed.append(name)
            elif listed_state == PresenceState.ABSENT and state == PresenceState.PRESENT:
                unlisted.append((name, None))
                suggested.pop(name, None)
        for name, syllable_id in suggested.items():
            syllable = results.database.get_syllable(syllable_id or 0)
            unlisted.append((name, round(syllable.start_s, 2) if syllable else None))
        conflicts_by_file[recording.file] = {"unlisted": unlisted, "missed": missed}
    return conflicts_by_file
