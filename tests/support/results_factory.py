"""Results directories with specified contents, for testing reports and exports."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import N_TOP, NO_LABEL, SyllablePredictions
from birdmiml.domain.recordings import FAILED
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import RIGHT, WRONG, Verdict
from birdmiml.hashing import compute_content_hash, compute_fingerprint
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from synthetic import Scene

SPECIES = ("Robin", "Wren")
SYLLABLE_DURATION_S, LOW_HZ, HIGH_HZ = 0.25, 3000.0, 4000.0


@dataclass
class RecordingSpec:
    """A recording whose site is its directory, with `calls` as (start_s, species, score)."""

    file: str
    calls: list = field(default_factory=list)
    start_time: str = ""
    duration_s: float = 10.0
    present: tuple = ()
    silent: tuple = ()
    failed: bool = False
    pending: bool = False
    latitude: float | None = None
    longitude: float | None = None
    zone: str = ""


def make_syllables(starts_s, low_hz=LOW_HZ, high_hz=HIGH_HZ):
    """Build one rectangular syllable, without features, at each of `starts_s`."""
    starts_s, row_count = np.array(starts_s, float), len(starts_s)
    band_hz = np.full(row_count, low_hz), np.full(row_count, high_hz)
    outlines = np.full((row_count, 128), 255, np.uint8)
    ends_s = starts_s + SYLLABLE_DURATION_S
    return Syllables(starts_s, ends_s, *band_hz, outlines, np.empty((row_count, 0)))


def write_results_directory(root, recordings, species=SPECIES, *, audio=False):
    """Write and return `root/results`. If `audio`, also write audio files to `root/field`."""
    results_directory, audio_directory = root / "results", root / "field"
    with ResultsWriter(results_directory) as writer:
        writer.reset_results(species=species, model_id="model")
        writer.set_audio_directory(audio_directory)
        for seed, spec in enumerate(recordings):
            content_hash = compute_fingerprint(spec.file)
            if audio and not spec.failed:
                scene = Scene(spec.duration_s, seed=seed)
                audio_path = scene.write_audio(audio_directory / spec.file, 8000)
                content_hash = compute_content_hash(audio_path)
            _store_recording(writer, spec, species, content_hash)
    return results_directory


def _store_recording(writer, spec, species, content_hash):
    metadata = {
        "start_time": datetime.fromisoformat(spec.start_time) if spec.start_time else None,
        "site": spec.file.rpartition("/")[0],
        "fingerprint": repr(spec),
        "latitude": spec.latitude,
        "longitude": spec.longitude,
        "zone": spec.zone,
    }
    if spec.pending:
        recordings = writer.database.iter_recordings(include_pending=True)
        pending = [recording for recording in recordings if recording.is_pending]
        writer.set_pending_recordings([*pending, StoredRecording(spec.file, **metadata)])
        return
    if spec.failed:
        writer.finish_recording(StoredRecording(spec.file, FAILED, "no header", **metadata))
        return
    labels = np.array([[UNKNOWN, *species].index(name) - 1 for _, name, _ in spec.calls], int)
    scores = np.array([score for *_, score in spec.calls], float)
    predictions = SyllablePredictions(
        species=labels,
        score=scores,
        listed=np.zeros(len(labels), bool),
        free_species=labels,
        top_species=np.tile(labels[:, None], N_TOP),
        top_scores=np.tile(scores[:, None], N_TOP),
        sound_type=np.full(len(labels), NO_LABEL),
    )
    writer.add_syllables(make_syllables([start_s for start_s, *_ in spec.calls]), predictions)
    present = np.array(spec.present or [index in labels for index in range(len(species))], int)
    recording = StoredRecording(
        spec.file, duration_s=spec.duration_s, content_hash=content_hash, **metadata
    )
    writer.finish_recording(recording, present.clip(0), present, np.array(spec.silent))


def add_verdict(results_directory, file, start_s, species, *, is_positive=True, proposed=None):
    """Store a verdict on the syllable that `make_syllables` builds at `start_s`."""
    bounds = start_s, start_s + SYLLABLE_DURATION_S, LOW_HZ, HIGH_HZ
    answer = RIGHT if is_positive else WRONG
    verdict = Verdict(file, *bounds, species, is_positive, answer, proposed or species)
    VerdictStore(results_directory).add_verdicts([verdict])
