"""The columns of the results database, and conversion between its rows and records."""

import json
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from birdmiml.audio.syllables import OUTLINE_CELLS, Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import LabelledSyllables, StoredRecording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.storage.records import FieldMap, to_attributes, to_stored_fields

RECORDING_COLUMNS: FieldMap = {
    "file": "file",
    "status": "status",
    "reason": "reason",
    "duration_s": "duration_s",
    "start_time": "start_time",
    "site": "site",
    "continuous": "continuous",
    "band_hz": "band_hz",
    "channel": "channel",
    "n_syllables": "n_syllables",
    "lists": "lists",
    "size": "size_bytes",
    "modified_ns": "modified_ns",
    "content": "content_hash",
    "fingerprint": "fingerprint",
    "familiarity": "familiarity",
    "latitude": "latitude",
    "longitude": "longitude",
    "zone": "zone",
}
# In the order of the fields of `SyllableRow` after `site`.
SYLLABLE_COLUMNS = (
    *("start_s", "end_s", "low_hz", "high_hz", "species", "score", "listed", "free_species"),
    *("top1", "top2", "top3", "score1", "score2", "score3", "sound_type", "source"),
)
# In the order of the fields of `SpeciesOccurrence` after `file`.
OCCURRENCE_COLUMNS = (
    *("species", "site", "score", "present", "listed"),
    *("n_syllables", "best_syllable", "best_score"),
)
# The array types of the blobs in the `summaries` table.
SUMMARY_DTYPES = {"scores": "<f4", "present": "i1", "silent": "?"}
# A network has thousands of species, nearly all of which score 0 in any one recording.
_MIN_COMPRESSED_SPECIES = 500


def encode_species_array(values: np.ndarray, column: str) -> bytes:
    """Encode one value per species as the blob of `column`, compressed if that is worthwhile."""
    blob = values.astype(SUMMARY_DTYPES[column]).tobytes()
    if len(values) < _MIN_COMPRESSED_SPECIES:
        return blob
    return min(blob, zlib.compress(blob, 1), key=len)


def decode_species_array(blob: bytes, column: str, species_count: int) -> np.ndarray:
    """Invert `encode_species_array`. The blob of a failed recording gives an empty array."""
    dtype = np.dtype(SUMMARY_DTYPES[column])
    is_compressed = 0 < len(blob) < species_count * dtype.itemsize
    return np.frombuffer(zlib.decompress(blob) if is_compressed else blob, dtype)


def encode_species_lists(lists: Iterable[SpeciesList]) -> str:
    """Encode the `lists` of one recording as the JSON of the `lists` column."""
    return json.dumps(
        [
            [
                [(span.start_s, span.end_s) for span in species_list.spans],
                sorted(species_list.species),
                species_list.complete,
                # Omitted if empty, which keeps the fingerprints of format 1 valid.
                *([species_list.uncertain] if species_list.uncertain else []),
            ]
            for species_list in lists
        ]
    )


def encode_recording(recording: StoredRecording) -> dict[str, Any]:
    """Return the values of `recording` by column name."""
    return to_stored_fields(recording, RECORDING_COLUMNS) | {
        "start_time": recording.start_time and recording.start_time.isoformat(),
        "lists": encode_species_lists(recording.lists),
        # sqlite3 would store a numpy scalar as a blob.
        "familiarity": None if recording.familiarity is None else float(recording.familiarity),
    }


def decode_recording(values: Sequence[Any]) -> StoredRecording:
    """Build a recording from `values` in the order of `RECORDING_COLUMNS`."""
    row = dict(zip(RECORDING_COLUMNS, values, strict=True))
    row["start_time"] = row["start_time"] and datetime.fromisoformat(row["start_time"])
    row["continuous"] = bool(row["continuous"])
    row["lists"] = tuple(
        _decode_species_list(row["file"], *fields) for fields in json.loads(row["lists"])
    )
    return StoredRecording(**to_attributes(row, RECORDING_COLUMNS))


def _decode_species_list(
    file: str, spans: list, species: list[str], complete: bool, uncertain: Sequence = ()
) -> SpeciesList:
    return SpeciesList(
        tuple(Span(file, *span) for span in spans),
        frozenset(species),
        complete,
        tuple((name, probability) for name, probability in uncertain),
    )


def encode_syllables(syllables: Syllables, predictions: SyllablePredictions) -> list[np.ndarray]:
    """Return one array for each of `SYLLABLE_COLUMNS`, followed by the outline blobs."""
    return [
        *(syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz),
        *(predictions.species, predictions.score, predictions.listed.astype(int)),
        *(predictions.free_species, *predictions.top_species.T, *predictions.top_scores.T),
        *(predictions.sound_type, predictions.source.astype(int)),
        # sqlite3 binds a bytearray directly, without the adapter lookup that it does for bytes.
        np.fromiter(map(bytearray, syllables.outlines), object, len(syllables)),
    ]


def decode_syllables(rows: Sequence[Sequence[Any]]) -> LabelledSyllables:
    """Build columns from `rows` that hold `SYLLABLE_COLUMNS`, followed by the outline blob."""
    numbers = np.array([row[:-1] for row in rows], float).reshape(-1, len(SYLLABLE_COLUMNS))
    outlines = np.frombuffer(b"".join([row[-1] for row in rows]), np.uint8)
    outlines = outlines.reshape(-1, OUTLINE_CELLS**2 // 8)
    start_s, end_s, low_hz, high_hz, species, score, listed, free_species = numbers[:, :8].T
    empty_features = np.empty((len(rows), 0), np.float32)
    return LabelledSyllables(
        Syllables(start_s, end_s, low_hz, high_hz, outlines, empty_features),
        SyllablePredictions(
            species=species.astype(int),
            score=score,
            listed=listed > 0,
            free_species=free_species.astype(int),
            top_species=numbers[:, 8:11].astype(int),
            top_scores=numbers[:, 11:14],
            sound_type=numbers[:, 14].astype(int),
            source=numbers[:, 15].astype(int),
        ),
    )
