"""Tiles: the JSON of a few syllables with their thumbnail.

The thumbnail is inline, because a request for each would take longer than rendering it.
"""

import base64
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Future

import numpy as np
from werkzeug.exceptions import HTTPException

from birdmiml.audio.source import UnreadableAudioError
from birdmiml.domain.result_rows import StoredRecording, SyllableRow
from birdmiml.domain.verdicts import Verdict
from birdmiml.similarity.ranking import SimilarSong
from birdmiml.survey.results import Results
from birdmiml.web.audio_files import locate_analysed_audio
from birdmiml.web.responses import (
    JsonObject,
    serialise_box,
    serialise_detections,
    serialise_recording,
)
from birdmiml.web.spectrogram_images import RENDER_POOL, render_thumbnail

DURATION_RANGE_S = (1.2, 4.0)
MARGIN_S = 0.15
MIN_BAND_HZ = 7000.0


def serialise_syllable_tile(
    results: Results, focus_row: SyllableRow, verdicts: Sequence[Verdict]
) -> JsonObject | None:
    """Describe a tile centred on `focus_row`, or None if that is no longer stored.

    `verdicts` are those of its recording. The tile's `syllables` are those inside its `viewport`
    with the same song, label and verdict as `focus_row`.
    """
    if (recording := results.get_recording(focus_row.file)) is None:
        return None
    start_s, end_s = _compute_interval(focus_row)
    detections = results.get_detections(recording.file, start_s, end_s, verdicts)
    nearby = serialise_detections(results, recording, detections)
    focus_box = serialise_box(focus_row).items()
    if (focus := next((item for item in nearby if focus_box <= item.items()), None)) is None:
        return None
    syllables = [
        item
        for item in nearby
        if all(item[key] == focus[key] for key in ("song", "label", "verdict"))
        and (item["end_s"] <= end_s or item is focus)
    ]
    return {"focus": focus} | _serialise_tile(results, recording, focus_row, syllables)


def serialise_song_tile(results: Results, song: SimilarSong) -> JsonObject | None:
    if (recording := results.get_recording(song.file)) is None:
        return None
    tile = _serialise_tile(results, recording, song, [serialise_box(song)])
    return tile | {"label": song.species, "similarity": song.similarity}


def collect_tiles(tiles: Iterable[JsonObject | None]) -> list[JsonObject]:
    """Omit each None, and wait for each `image`. It is a data URL, or None with an `error`."""
    collected = list(filter(None, tiles))
    for tile in collected:
        if isinstance(future := tile["image"], Future):
            try:
                encoded = base64.b64encode(future.result()).decode()
                tile["image"] = f"data:image/jpeg;base64,{encoded}"
            except UnreadableAudioError as error:
                tile |= {"image": None, "error": f"The audio cannot be read: {error}"}
    return collected


def _compute_interval(box: SyllableRow | SimilarSong) -> tuple[float, float]:
    duration_s = float(np.clip(box.end_s - box.start_s + 2 * MARGIN_S, *DURATION_RANGE_S))
    start_s = max(0, min((box.start_s + box.end_s - duration_s) / 2, box.start_s - MARGIN_S))
    return start_s, start_s + duration_s


def _serialise_tile(
    results: Results,
    recording: StoredRecording,
    centre_box: SyllableRow | SimilarSong,
    syllables: list[JsonObject],
) -> JsonObject:
    """Start rendering the tile's `image`, which is a future until `collect_tiles`."""
    start_s, end_s = _compute_interval(centre_box)
    band_hz = 1000 * math.ceil(max(item["high_hz"] for item in syllables) / 1000 + 1)
    high_hz = min(max(band_hz, MIN_BAND_HZ), results.front_end.nyquist_hz)
    tile: JsonObject = {
        "syllables": syllables,
        "recording": serialise_recording(results, recording),
        "viewport": {"start_s": start_s, "end_s": end_s, "high_hz": high_hz},
    }
    try:
        path, _, front_end, channel = locate_analysed_audio(results, recording)
    except HTTPException as error:
        return tile | {"image": None, "error": error.description}
    arguments = path, front_end, start_s, end_s, channel, high_hz
    return tile | {"image": RENDER_POOL.submit(render_thumbnail, *arguments)}
