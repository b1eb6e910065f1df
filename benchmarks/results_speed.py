"""CPU time of the results store with a million syllables: `python -m benchmarks.results_speed`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import N_TOP, NO_LABEL, SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.domain.verdicts import OTHER, Verdict
from birdmiml.report.csv_tables import write_tables
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.verdict_store import VerdictStore
from birdmiml.survey.results import Results

N_RECORDINGS, N_SYLLABLES, N_SPECIES, N_REVIEWED = 5000, 200, 50, 1000
SPECIES = [f"Species {index}" for index in range(N_SPECIES)]


@contextmanager
def measure_cpu_time(title: str) -> Iterator[None]:
    start_s = time.process_time()
    yield
    print(f"{title}: {time.process_time() - start_s:.3f} s")


def write_database(directory: Path) -> None:
    rng = np.random.default_rng(0)
    start_s, low_hz = np.arange(N_SYLLABLES) * 0.3, np.full(N_SYLLABLES, 3000.0)
    outlines, features = np.zeros((N_SYLLABLES, 128), np.uint8), np.empty((N_SYLLABLES, 0))
    syllables = Syllables(start_s, start_s + 0.2, low_hz, low_hz + 1000, outlines, features)
    with ResultsWriter(directory) as writer:
        writer.reset_results(species=SPECIES, model_id="model")
        writer.drop_score_indexes()
        for index in range(N_RECORDINGS):
            labels = rng.integers(NO_LABEL, N_SPECIES, N_SYLLABLES // 10).repeat(10)
            scores = rng.random(N_SYLLABLES)
            predictions = SyllablePredictions(
                species=labels,
                score=scores,
                listed=np.zeros(N_SYLLABLES, bool),
                free_species=labels,
                top_species=np.tile(labels[:, None], N_TOP),
                top_scores=np.tile(scores[:, None], N_TOP),
                sound_type=np.full(N_SYLLABLES, NO_LABEL),
            )
            writer.add_syllables(syllables, predictions)
            recording = StoredRecording(f"{index}.wav", duration_s=60, content_hash=str(index))
            writer.finish_recording(recording, rng.random(N_SPECIES), np.ones(N_SPECIES))
        writer.build_indexes()


def main() -> None:
    with TemporaryDirectory() as name:
        directory, store = Path(name), VerdictStore(Path(name))
        with measure_cpu_time(f"Store {N_RECORDINGS * N_SYLLABLES:,} syllables"):
            write_database(directory)
        verdicts = [
            Verdict(f"{index}.wav", step * 0.3, step * 0.3 + 0.2, 3000, 4000, "Owl", answer=OTHER)
            for index in range(N_REVIEWED)
            for step in range(10)
        ]
        store.add_verdicts(verdicts[1:])
        with measure_cpu_time(f"Save one verdict beside {len(verdicts):,}"):
            store.add_verdicts(verdicts[:1])
        with Results(directory) as results:
            with measure_cpu_time("Read all verdicts"):
                verdicts_by_file = results.get_verdicts_by_file()
            with measure_cpu_time("Final presence in every recording"):
                for recording in results.recordings():
                    results.get_presence(recording, verdicts_by_file.get(recording.file, ()))
            with measure_cpu_time("Write the CSV tables"):
                write_tables(results)


if __name__ == "__main__":
    main()
