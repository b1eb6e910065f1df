"""Build pages from the results, and write and invalidate their image and clip files.

Each PNG stores its page id and a cache key in a text chunk. The key detects a stale image, and the
id distinguishes a generated file from a user's.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.source import UnreadableAudioError
from birdmiml.audio.spectrogram import compute_page_spectrogram
from birdmiml.domain.detections import Detections
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import Verdict
from birdmiml.files import write_atomically
from birdmiml.report.clips import encode_clip, read_clip_comment
from birdmiml.report.colours import get_colours
from birdmiml.report.page import Page, draw_page
from birdmiml.report.page_selection import (
    CLIPS_DIRECTORY,
    IMAGES_DIRECTORY,
    PageId,
    count_pages,
    get_page_paths,
    get_page_span,
)
from birdmiml.storage.keys import PNG_TEXT_KEY, compute_page_key
from birdmiml.survey.results import Results

STYLE_VERSION = 2  # Increment when the rendering changes, to invalidate existing images.


class PageRequest(NamedTuple):
    page_id: PageId
    with_clip: bool


def build_page(
    results: Results,
    recording: StoredRecording,
    start_s: float,
    end_s: float,
    verdicts: Sequence[Verdict] = (),
) -> Page:
    """Load the spectrogram and the detections of any interval of a recording.

    Args:
        results: the open results.
        recording: one of `results.recordings()`.
        start_s, end_s: the interval, as offsets into the recording.
        verdicts: the recording's verdicts, to apply to the model's labels.

    Returns:
        The input of `draw_page`.

    Raises:
        UnreadableAudioError: if the audio file is missing or cannot be decoded.
    """
    detections = get_visible_detections(results, recording.file, start_s, end_s, verdicts)
    audio_path, front_end = results.audio_directory / recording.file, results.front_end
    return Page(
        file=recording.file,
        start_s=start_s,
        end_s=end_s,
        top_hz=front_end.nyquist_hz,
        decibels=compute_page_spectrogram(audio_path, front_end, start_s, end_s, results.channel),
        syllables=detections.syllables,
        species=detections.labels.tolist(),
        scores=detections.scores,
        subtitle=format_site_and_time(recording, start_s),
        colours=get_colours(results.species, results.colours),
        audio_end_s=recording.duration_s,
        verified=detections.verified,
    )


def get_visible_detections(
    results: Results, file: str, start_s: float, end_s: float, verdicts: Sequence[Verdict]
) -> Detections:
    """Return the detections that overlap the interval, including those that start before it."""
    earliest_start_s = start_s - results.front_end.max_syllable_s
    detections = results.get_detections(file, earliest_start_s, end_s, verdicts)
    return detections[detections.syllables.end_s > start_s]


def format_site_and_time(recording: StoredRecording, offset_s: float) -> str:
    """Format the site and, if it is known, the clock time at `offset_s`."""
    start_time = recording.start_time
    if start_time is None or (offset_s and not recording.continuous):
        return recording.site
    timestamp = f"{start_time + timedelta(seconds=offset_s):%Y-%m-%d %H:%M:%S %Z}".strip()
    return " · ".join(filter(None, (recording.site, timestamp)))


def write_pages(results_directory: Path, requests: Sequence[PageRequest]) -> dict[PageId, bool]:
    """Write the missing files of each request. Map each page to whether its audio was readable."""
    is_written = {}
    with Results(results_directory) as results:
        for request in requests:
            try:
                _write_page(results, request)
                is_written[request.page_id] = True
            except UnreadableAudioError:
                is_written[request.page_id] = False
    return is_written


def _write_page(results: Results, request: PageRequest) -> None:
    file, window_index = request.page_id
    image_path, clip_path = (results.directory / path for path in get_page_paths(request.page_id))
    recording = results.get_recording(file)
    assert recording is not None
    span_s = get_page_span(recording, window_index)
    if not image_path.exists():
        verdicts = results.get_verdicts(file)
        cache_key = _compute_cache_key(recording, window_index, verdicts, results.get_thresholds())
        metadata = {PNG_TEXT_KEY: json.dumps([file, window_index, cache_key])}
        page = build_page(results, recording, *span_s, verdicts)
        _write_file(image_path, draw_page(page, metadata))
        clip_path.unlink(missing_ok=True)
    if request.with_clip and not clip_path.exists():
        audio_path = results.audio_directory / file
        clip_name = get_page_paths(request.page_id)[1]
        clip = encode_clip(
            audio_path, *span_s, channel=results.channel, format="FLAC", comment=clip_name
        )
        _write_file(clip_path, clip)


def _write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def _compute_cache_key(
    recording: StoredRecording,
    window_index: int,
    verdicts: Sequence[Verdict],
    thresholds: Mapping[str, float],
) -> str:
    start_s, end_s = get_page_span(recording, window_index)
    # A verdict further away cannot match a syllable that is visible on the page.
    verdicts = [
        verdict
        for verdict in verdicts
        if verdict.end_s >= start_s - WINDOW_S and verdict.start_s <= end_s + WINDOW_S
    ]
    # Two offsets, because later pages of a discontinuous recording have no clock time.
    subtitles = format_site_and_time(recording, WINDOW_S), format_site_and_time(recording, 0)
    return compute_page_key(STYLE_VERSION, recording.fingerprint, subtitles, verdicts, thresholds)


def delete_stale_pages(results: Results) -> set[PageId]:
    """Delete the generated images and clips that are stale, and no other file.

    Returns:
        The pages whose image remains.
    """
    thresholds, verdicts_by_file = results.get_thresholds(), results.get_verdicts_by_file()
    current_pages = set()
    for subdirectory in (IMAGES_DIRECTORY, CLIPS_DIRECTORY):
        for temporary_path in (results.directory / subdirectory).rglob(".*s.*.partial"):
            temporary_path.unlink()
    for path in (results.directory / IMAGES_DIRECTORY).rglob("*[0-9]s.png"):
        if not path.stat().st_size:  # A power failure can leave a new file empty.
            path.unlink()
        if not (metadata := _read_page_metadata(path)):
            continue
        page_id, cache_key = metadata
        image_path, clip_path = (results.directory / name for name in get_page_paths(page_id))
        if path != image_path:  # A copy that the user made.
            continue
        recording = results.get_recording(page_id.file)
        verdicts = verdicts_by_file.get(page_id.file, ())
        if (
            recording is None
            or not count_pages(recording)
            or cache_key
            != _compute_cache_key(recording, page_id.window_index, verdicts, thresholds)
        ):
            clip_path.unlink(missing_ok=True)
            image_path.unlink()
        else:
            current_pages.add(page_id)
    _delete_orphan_clips(results.directory, current_pages)
    return current_pages


def _delete_orphan_clips(results_directory: Path, current_pages: set[PageId]) -> None:
    """Delete the generated clips that have no current image, which holds their cache key."""
    current_names = {get_page_paths(page_id)[1] for page_id in current_pages}
    for path in (results_directory / CLIPS_DIRECTORY).rglob(f"*_*{'[0-9]' * 5}s.flac"):
        name = path.relative_to(results_directory).as_posix()
        # Release 0.1 wrote no comment. A copy that the user made has another name in its comment.
        if name not in current_names and read_clip_comment(path) in (name, ""):
            path.unlink()


def _read_page_metadata(path: Path) -> tuple[PageId, str] | None:
    """Return the page id and cache key stored in a PNG, or None if it has none."""
    with suppress(OSError, KeyError, ValueError, TypeError), Image.open(path) as image:
        file, window_index, cache_key = json.loads(image.info[PNG_TEXT_KEY])
        return PageId(file, window_index), cache_key
    return None
