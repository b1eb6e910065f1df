"""Search: precision on NIPS4B with no model, or with --speed the cost on a million syllables."""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

import birdmiml
from benchmarks.folds import MIN_CALL_OVERLAP, read_csv
from benchmarks.tables import get_data_directory, print_table
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.similarity.queries import Box, analyse_clip_query, read_stored_query
from birdmiml.similarity.ranking import SimilarSong, rank_songs
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.storage.vectors import VectorStore
from birdmiml.survey.results import Results

TOP_COUNT = 10
CLIP_MARGINS_S = {"stored call": None, "clip with 0.5 s margins": 0.5, "clip with no margin": 0}
N_RECORDINGS, RECORDING_SYLLABLES = 5000, 200


def measure_precision(results: Results, work_directory: Path, step: int) -> Iterator[list[object]]:
    """Query with the longest marked call of each species in each clip. Calls only score."""
    source = get_data_directory() / "nips4b"
    sites = read_csv(source / "site_folds.csv").set_index("file")["site"]
    lists = read_csv(source / "checklist.csv").set_index("file")["species"].str.split(";")
    calls = read_csv(source / "calls.csv").query("kind == 'bird'").eval("length = end_s - start_s")
    calls_by_key = dict(list(calls.groupby(["file", "species"])))
    queries = calls.loc[calls.groupby(["file", "species"])["length"].idxmax()][::step]

    def is_on_call(song: SimilarSong, species: str) -> bool:
        if (marked := calls_by_key.get((song.file, species))) is None:
            return False
        shared_s = np.minimum(marked["end_s"], song.end_s) - marked["start_s"].clip(song.start_s)
        shorter_s = np.minimum(marked["length"], song.end_s - song.start_s)
        return bool((shared_s >= MIN_CALL_OVERLAP * shorter_s).any())

    def build_query(call, margin_s: float | None):
        if margin_s is None:
            return read_stored_query(results, call.file, Box(call.start_s, call.end_s))
        samples, rate_hz = soundfile.read(source / "audio" / call.file)
        start_s, end_s = max(call.start_s - margin_s, 0), call.end_s + margin_s
        path = work_directory / "clip.wav"
        soundfile.write(path, samples[int(start_s * rate_hz) : int(end_s * rate_hz)], rate_hz)
        return analyse_clip_query(path, Box(), results.front_end)

    for (name, margin_s), is_other_site in product(CLIP_MARGINS_S.items(), (False, True)):
        rows = []
        for call in queries.itertuples():
            try:
                query = build_query(call, margin_s)
            except birdmiml.UserError:
                continue
            excluded = sites.index[sites == sites[call.file]] if is_other_site else [call.file]
            songs = rank_songs(results, query, limit=TOP_COUNT, excluded_files=list(excluded))
            matches = [is_on_call(song, call.species) for song in songs]
            is_listed = lists.drop(excluded).map(lambda names, call=call: call.species in names)
            listed_hits = is_listed[[song.file for song in songs]]
            rows.append(
                (np.mean(matches), matches[0], any(matches), listed_hits.mean(), is_listed.mean())
            )
        yield [
            name,
            "other sites" if is_other_site else "other recordings",
            f"{len(rows)} of {len(queries)}",
            *pd.DataFrame(rows).mean(),
        ]


def write_large_results(source: Results, directory: Path) -> None:
    """Store a million of the source's vectors, with noise, at about three syllables a second."""
    rng = np.random.default_rng(0)
    vectors = VectorStore(source.database).sample_vectors(10**6)
    ones = np.ones(RECORDING_SYLLABLES)
    outlines = np.zeros((len(ones), 128), np.uint8)
    syllables = Syllables(ones, ones, 2000 * ones, 4000 * ones, outlines, outlines[:, :0])
    with ResultsWriter(directory) as writer:
        writer.reset_results(front_end=source.front_end)
        writer.set_audio_directory(source.audio_directory)
        writer.drop_score_indexes()
        for index in range(N_RECORDINGS):
            start_s = np.sort(rng.uniform(0, 60, len(ones)))
            writer.add_syllables(
                replace(syllables, start_s=start_s, end_s=start_s + 0.1),
                SyllablePredictions.from_sound_types(rng.integers(3, size=len(ones)), ones),
            )
            rows = vectors[rng.integers(len(vectors), size=len(ones))]
            writer.add_vectors(rows + rng.integers(-2, 3, rows.shape, np.int8))
            writer.finish_recording(
                StoredRecording(f"{index}.wav", duration_s=60, content_hash=str(index))
            )
        writer.build_indexes()


def measure_vector_bytes(directory: Path) -> float:
    """The pages of the table and its index, for each syllable."""
    with Results(directory) as results:
        query = (
            "SELECT sum(pgsize) * 1.0 / (SELECT count(*) FROM syllables) FROM dbstat "
            "WHERE name LIKE 'vectors%'"
        )
        return results.database.connection.execute(query).fetchone()[0]


def measure_speed(source: Results, directory: Path) -> Iterator[list[object]]:
    yield ["Bytes a syllable, NIPS4B", measure_vector_bytes(source.directory), ""]
    write_large_results(source, directory)
    yield ["Bytes a syllable, a million", measure_vector_bytes(directory), ""]
    clip_path = source.audio_directory / source.database.find_recording_with_syllables().file
    for name, like in ("stored song", "7.wav"), ("outside clip", clip_path):
        command = [sys.executable, "-m", "birdmiml", "search", directory, "--like", like]
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        birdmiml.search(directory, like, end_s=3)
        yield [f"Function, {name} (s)", time.perf_counter() - wall_s, time.process_time() - cpu_s]
        wall_s = time.perf_counter()
        subprocess.run([*command, "--end", "3"], check=True, capture_output=True)
        yield [f"Command, {name} (s)", time.perf_counter() - wall_s, ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--step", type=int, default=1, metavar="N", help="use every Nth query")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the results here")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary_directory:
        work = options.work or Path(temporary_directory)
        audio = get_data_directory() / "nips4b" / "audio"
        with Results(birdmiml.annotate(audio, out=work / "nips4b", images="none").folder) as survey:
            if options.speed:
                print_table(["Measure", "Value", "CPU"], measure_speed(survey, work / "large"))
            else:
                header = (
                    "Query",
                    "Among",
                    "Queries",
                    "On a call",
                    "First",
                    "Any",
                    "Listed",
                    "Chance",
                )
                print_table(header, measure_precision(survey, work, options.step))
