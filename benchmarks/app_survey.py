"""A large survey for the app's benchmark: random labels on synthetic audio."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.vectors import VECTOR_LENGTH
from birdmiml.formats.tables.writer import write_csv
from birdmiml.hashing import compute_content_hash
from birdmiml.storage.results_writer import ResultsWriter
from synthetic import SPECIES, compose_scene

N_SPECIES, N_SITES = 51, 40
SPECIES_NAMES = [f"species {index}" for index in range(N_SPECIES)]
LONG_FILE, LONG_DURATION_S, LONG_RATE_HZ = "night/20250501_180000.wav", 12 * 3600, 32_000
SHORT_DURATION_S, SHORT_RATE_HZ = 300, 8000
SYLLABLES_PER_S = 2.5
N_LISTS = 200


def write_survey(root: Path, n_syllables: int) -> Path:
    """Write `root/audio` with one 12-hour file and many short ones. Return `root/results`."""
    audio_directory, random = root / "audio", np.random.default_rng(0)
    short_count = round((n_syllables / SYLLABLES_PER_S - LONG_DURATION_S) / SHORT_DURATION_S)
    start_times = [
        datetime(2025, 4, 1) + timedelta(hours=2 * index) for index in range(short_count)
    ]
    files = {
        f"site {index % N_SITES}/{start_time:%Y%m%d_%H%M%S}.wav": start_time
        for index, start_time in enumerate(start_times)
    }
    listed_species = frozenset(SPECIES_NAMES[:10])
    samples = compose_scene(SPECIES).render_waveform(SHORT_RATE_HZ)
    with ResultsWriter(root / "results") as writer:
        writer.reset_results(species=SPECIES_NAMES, model_id="random")
        writer.set_audio_directory(audio_directory)
        for index, (file, start_time) in enumerate([*files.items(), (LONG_FILE, start_times[0])]):
            path = audio_directory / file
            path.parent.mkdir(parents=True, exist_ok=True)
            duration_s = LONG_DURATION_S if file == LONG_FILE else SHORT_DURATION_S
            if file == LONG_FILE:
                long_samples = compose_scene(SPECIES).render_waveform(LONG_RATE_HZ)
                _write_audio(path, long_samples, LONG_RATE_HZ, duration_s)
            else:
                # The shift gives each file its own content hash.
                _write_audio(path, np.roll(samples, index), SHORT_RATE_HZ, duration_s)
            _add_random_syllables(writer, random, duration_s)
            recording = StoredRecording(
                file,
                duration_s=duration_s,
                start_time=start_time,
                site=path.parent.name,
                n_syllables=round(duration_s * SYLLABLES_PER_S),
                lists=(SpeciesList((Span(file),), listed_species),) if index < N_LISTS else (),
                content_hash=compute_content_hash(path),
            )
            scores = random.random(N_SPECIES)
            writer.finish_recording(recording, scores, (scores > 0.7).astype(int))
    rows = [(file, ";".join(listed_species)) for file in list(files)[:N_LISTS]]
    write_csv(audio_directory / "checklist.csv", ("file", "species"), rows)
    return root / "results"


def _write_audio(path: Path, samples: np.ndarray, rate_hz: int, duration_s: int) -> None:
    samples = (samples * 32_767).astype(np.int16)
    with soundfile.SoundFile(path, "w", rate_hz, 1, "PCM_U8") as stream:
        for _ in range(duration_s * rate_hz // len(samples)):
            stream.write(samples)


def _add_random_syllables(
    writer: ResultsWriter, random: np.random.Generator, duration_s: float
) -> None:
    row_count = round(duration_s * SYLLABLES_PER_S)
    start_s = np.sort(random.uniform(0, duration_s - 1, row_count))
    low_hz = random.uniform(1e3, 7e3, row_count)
    frequencies = 1 / np.arange(1, N_SPECIES + 1)
    top_species = random.choice(N_SPECIES, (row_count, 3), p=frequencies / frequencies.sum())
    scores = np.outer(random.random(row_count), [1, 0.3, 0.1])
    species = np.where(scores[:, 0] > 0.3, top_species[:, 0], -1)
    outlines, features = np.full((row_count, 128), 255, np.uint8), np.empty((row_count, 0))
    writer.add_syllables(
        Syllables(start_s, start_s + 0.2, low_hz, low_hz + 2000, outlines, features),
        SyllablePredictions(
            species, scores[:, 0], low_hz < 0, species, top_species, scores, np.full(row_count, -1)
        ),
    )
    writer.add_vectors(random.integers(-40, 40, (row_count, VECTOR_LENGTH), np.int8))
