"""JSON bodies that several routes share. The scripts in `static/` depend on their keys."""

from typing import Any

import numpy as np

from birdmiml.audio.settings import WINDOW_S
from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables
from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.detections import Detections, get_model_labels
from birdmiml.domain.result_rows import StoredRecording, SyllableRow
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.ecology.events import group_detections
from birdmiml.similarity.ranking import SimilarSong
from birdmiml.survey.results import Results

JsonObject = dict[str, Any]

OUTLINE_COLUMNS = 16


def serialise_box(box: SyllableRow | BoxAnnotation | SimilarSong) -> JsonObject:
    return {
        "file": box.file,
        "start_s": box.start_s,
        "end_s": box.end_s,
        "low_hz": box.low_hz,
        "high_hz": box.high_hz,
    }


def serialise_recording(results: Results, recording: StoredRecording) -> JsonObject:
    """Describe what a spectrogram needs. `version` identifies the audio's content."""
    return {
        "file": recording.file,
        "site": recording.site,
        "start_time": recording.start_time.isoformat() if recording.start_time else "",
        "duration_s": recording.duration_s,
        "version": recording.content_hash,
        "high_hz": results.front_end.nyquist_hz,
        "analysed": True,
    }


def serialise_listed_recording(results: Results, recording: StoredRecording) -> JsonObject:
    """Extend `serialise_recording` with the species of each span that a list covers."""
    return serialise_recording(results, recording) | {
        "reason": recording.reason,
        "lists": [
            {
                "start_s": span.start_s,
                "end_s": min(span.end_s, recording.duration_s),
                "species": sorted(species_list.species),
            }
            for species_list in recording.lists
            for span in species_list.spans
        ],
    }


def serialise_window(results: Results, recording: StoredRecording, time_s: float) -> JsonObject:
    """Describe the window that contains `time_s`, with the syllables that start in it."""
    start_s = time_s // WINDOW_S * WINDOW_S
    detections = results.get_detections(recording.file, start_s, start_s + WINDOW_S)
    syllables = serialise_detections(results, recording, detections)
    for syllable, outline in zip(syllables, _trace_outlines(detections.syllables), strict=True):
        syllable["outline"] = outline
    return {"start_s": start_s, "end_s": start_s + WINDOW_S, "syllables": syllables}


def serialise_detections(
    results: Results, recording: StoredRecording, detections: Detections
) -> list[JsonObject]:
    """Describe each of `detections`.

    `name` is the final label, and `assigned_label` the model's. `label`, the one to verify, is
    `assigned_label`, or the top-scoring species if that is unknown; `score` belongs to it.
    """
    syllables, predictions = detections.syllables, detections.predictions
    label_names = np.array([*results.species, UNKNOWN], object)
    assigned_labels = get_model_labels(predictions, label_names)
    top_labels = label_names[predictions.top_species]
    is_assigned = assigned_labels != UNKNOWN
    columns = {
        "start_s": syllables.start_s,
        "end_s": syllables.end_s,
        "low_hz": syllables.low_hz,
        "high_hz": syllables.high_hz,
        "name": detections.labels,
        "assigned_label": assigned_labels,
        "label": np.where(is_assigned, assigned_labels, top_labels[:, 0]),
        "score": np.nan_to_num(
            np.where(is_assigned, predictions.score, predictions.top_scores[:, 0])
        ),
        "top_labels": top_labels,
        "source": detections.sources,
        "verdict": detections.verdict_texts,
        "is_verified": detections.verified,
        "song": group_detections(detections),
    }
    identity = {"file": recording.file, "version": recording.content_hash}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [identity | dict(zip(columns, row, strict=True)) for row in rows]


def _trace_outlines(syllables: Syllables) -> list[list[list[int]]]:
    """Return the lower and upper edge of each mask, in cells, for each of `OUTLINE_COLUMNS`.

    A column with no cell has both edges 0.
    """
    shape = len(syllables), OUTLINE_COLUMNS, OUTLINE_CELLS // OUTLINE_COLUMNS, OUTLINE_CELLS
    masks = syllables.masks().reshape(shape).max(axis=2)
    upper_edges = (OUTLINE_CELLS - masks[:, :, ::-1].argmax(axis=2)) * masks.any(axis=2)
    return np.stack([masks.argmax(axis=2), upper_edges], axis=1).tolist()
