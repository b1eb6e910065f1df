"""Training time, memory and model size for a season of ten-minute point counts.

    python -m benchmarks.training_scale [--hours 4 40] [--jobs 1]

Each count mixes NIPS4B clips into a dense chorus. Forty hours need 15 GB of temporary disk space.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.processes import HOUR_S, LEVEL, RATE_HZ, run_command
from benchmarks.tables import get_data_directory, print_table
from birdmiml.formats.tables.writer import write_csv
from birdmiml.storage.model_file import load_model

COUNT_S, CLIPS_PER_COUNT, N_VOICES, N_NEW_COUNTS = 600, 8, 2, 10
Clip = tuple[np.ndarray, list[str]]


def load_clips() -> dict[str, Clip]:
    """Return the samples, at one level, and the species of each NIPS4B clip that has birds."""
    directory, clips = get_data_directory() / "nips4b", {}
    with (directory / "checklist.csv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            if row["species"]:
                samples, _ = soundfile.read(directory / "audio" / row["file"], dtype="float32")
                samples = (samples - samples.mean()) * LEVEL / samples.std()
                clips[row["file"]] = samples, row["species"].split(";")
    return clips


def mix_count(clips: Sequence[Clip], duration_s: int, rng: np.random.Generator) -> Clip:
    """Overlay random sequences of `clips`, in which clip `i` has a frequency of `(i + 1) ** -2`."""
    probabilities = np.arange(1.0, len(clips) + 1) ** -2
    mixture, species = np.zeros(duration_s * RATE_HZ, np.float32), set()
    for _ in range(N_VOICES):
        start = 0
        while True:
            samples, names = clips[rng.choice(len(clips), p=probabilities / probabilities.sum())]
            if start + len(samples) > len(mixture):
                break
            mixture[start : start + len(samples)] += rng.uniform(0.5, 1) * samples
            species.update(names)
            start += len(samples) - int(rng.integers(len(samples) // 10))
    return mixture.clip(-32_768, 32_767).astype(np.int16), sorted(species)


def write_counts(directory: Path, counts: Iterator[Clip]) -> None:
    directory.mkdir()
    rows = []
    for index, (samples, species) in enumerate(counts):
        soundfile.write(directory / f"{index:03}.wav", samples, RATE_HZ)
        rows.append((f"{index:03}.wav", ";".join(species)))
    write_csv(directory / "checklist.csv", ("file", "species"), rows)


def measure_training(clips: Sequence[Clip], n_hours: int, n_jobs: int) -> Iterator[list[object]]:
    """Train with an empty feature cache, again with the cache filled, and add new counts."""
    rng = np.random.default_rng(0)

    def iter_counts(n_counts: int) -> Iterator[Clip]:
        for _ in range(n_counts):
            indices = rng.permutation(len(clips))[:CLIPS_PER_COUNT]
            yield mix_count([clips[index] for index in indices], COUNT_S, rng)

    with TemporaryDirectory() as temporary:
        audio, model, cache = (Path(temporary, name) for name in ("audio", "m.birdmiml", "cache"))
        write_counts(audio, iter_counts(n_hours * HOUR_S // COUNT_S))
        write_counts(new_audio := Path(temporary, "new"), iter_counts(N_NEW_COUNTS))
        for state, arguments in [
            ("Empty cache", [audio]),
            ("Full cache", [audio]),
            (f"Adding {N_NEW_COUNTS} counts", [new_audio, "--from", model]),
        ]:
            usage = run_command(
                "train", *arguments, "--model", model, "--jobs", n_jobs, cache=cache
            )
            training_set = load_model(model).load_training_set()
            sizes = training_set.n_syllables + training_set.n_dropped, training_set.n_syllables
            costs = *usage, model.stat().st_size / 2**20
            yield [n_hours, state, *(f"{value:,.0f}" for value in (*sizes, *costs))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, nargs="+", default=[4, 40], help="listed durations")
    parser.add_argument("--jobs", type=int, default=1, help="the job count of `train`")
    options, all_clips = parser.parse_args(), list(load_clips().values())
    print_table(
        ["Hours", "Run", "Syllables", "Kept", "Time (s)", "CPU (s)", "Peak (MB)", "Model (MB)"],
        (
            row
            for n_hours in options.hours
            for row in measure_training(all_clips, n_hours, options.jobs)
        ),
    )
