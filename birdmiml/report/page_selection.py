"""Enumerate a survey's pages, and select the ones that index.html shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.windows import count_windows
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.ecology.events import get_event_windows
from birdmiml.ecology.findings import Findings
from birdmiml.hashing import compute_fingerprint

IMAGES_DIRECTORY, CLIPS_DIRECTORY = "images", "clips"
MAX_PAGES = 600
MAX_PAGES_PER_SPECIES_AND_SITE = 10
MIN_PAGE_DURATION_S = 1.0
_MAX_FILENAME_BYTES = 200


class PageId(NamedTuple):
    file: str
    window_index: int


def count_pages(recording: StoredRecording) -> int:
    return 0 if recording.status == FAILED else count_windows(recording.duration_s)


def get_page_span(recording: StoredRecording, window_index: int) -> tuple[float, float]:
    """Return (start_s, end_s): one window, or less if the whole recording is shorter than one."""
    duration_s = min(max(recording.duration_s, MIN_PAGE_DURATION_S), WINDOW_S)
    return window_index * WINDOW_S, window_index * WINDOW_S + duration_s


def iter_all_pages(recordings: Iterable[StoredRecording]) -> Iterator[PageId]:
    for recording in recordings:
        for window_index in range(count_pages(recording)):
            yield PageId(recording.file, window_index)


def get_page_stem(file: str) -> str:
    """Return the prefix of the paths of the pages of `file`, which mirror the audio directory."""
    path = PurePosixPath(file)
    if len(path.name.encode()) > _MAX_FILENAME_BYTES:
        path = path.with_name(f"{path.name[:40]}-{compute_fingerprint(path.name)}")
    return str(path)


def get_page_paths(page_id: PageId) -> tuple[str, str]:
    """Return the image and clip paths, relative to the results directory."""
    stem = f"{get_page_stem(page_id.file)}_{page_id.window_index * WINDOW_S:05.0f}s"
    return f"{IMAGES_DIRECTORY}/{stem}.png", f"{CLIPS_DIRECTORY}/{stem}.flac"


def iter_ranked_pages(findings: Findings) -> Iterator[tuple[int, PageId, int]]:
    """Yield (label index, page, row of its best event there) for each label, best page first.

    Events rank by presence, then by score to two decimals, then by syllable count.
    """
    events, windows = findings.events, get_event_windows(findings.events)
    scores = np.nan_to_num(events.scores).round(2)
    order = np.lexsort(
        [-events.n_syllables, -scores, ~findings.is_event_present, findings.label_indices]
    )
    columns = (findings.label_indices, findings.recording_indices, windows)
    keys = np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns])
    rows = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    for label, recording_index, window_index, row in zip(
        *(column[rows].tolist() for column in columns), rows.tolist(), strict=True
    ):
        yield label, PageId(findings.recordings[recording_index].file, window_index), row


def select_best_pages(findings: Findings) -> list[PageId]:
    """Return all pages if there are at most MAX_PAGES, else each label's best at each site.

    Selection is round-robin: every label gets one site before any gets two, and all its sites
    before a second page at any of them.
    """
    recordings = findings.recordings
    if sum(map(count_pages, recordings)) <= MAX_PAGES:
        return list(iter_all_pages(recordings))
    site_by_file = {recording.file: recording.site for recording in recordings}
    ranked_pages, page_counts = [], Counter[tuple[int, str]]()
    site_ranks_by_label = defaultdict[int, dict[str, int]](dict)
    for label, page_id, _ in iter_ranked_pages(findings):
        site, site_ranks = site_by_file[page_id.file], site_ranks_by_label[label]
        if (rank := page_counts[label, site]) < MAX_PAGES_PER_SPECIES_AND_SITE:
            ranked_pages.append((rank, site_ranks.setdefault(site, len(site_ranks)), page_id))
            page_counts[label, site] += 1
    # Add each site's recording with the most syllables, so that a site with no label has a page.
    file_by_site = {
        recording.site: recording.file
        for recording in sorted(recordings, key=lambda recording: recording.n_syllables)
        if count_pages(recording)
    }
    ranked_pages += [(1, -1, PageId(file, 0)) for file in file_by_site.values()]
    unique_pages = list(dict.fromkeys(page for *_, page in sorted(ranked_pages)))
    return sorted(unique_pages[:MAX_PAGES])
