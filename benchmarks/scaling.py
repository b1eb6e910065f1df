"""Start-up time, and how time and memory grow with the work.

    python -m benchmarks.scaling MODEL [--training]

The 12-hour file needs 4 GB of temporary disk space. `--training` also trains on NIPS4B and on ten
shifted copies of it under four sets of species names, which takes far longer than the rest.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.processes import (
    HOUR_S,
    RATE_HZ,
    ResourceUsage,
    build_birdsong,
    run_command,
    write_files,
)
from benchmarks.tables import get_data_directory, print_table
from birdmiml.formats.tables.writer import write_csv

N_ROUNDS, LONG_HOURS, N_COPIES, N_NAME_SETS = 3, 12, 10, 4


def write_hours(directory: Path, hour: np.ndarray, n_hours: int) -> Path:
    directory.mkdir()
    with soundfile.SoundFile(directory / "long.wav", "w", RATE_HZ, channels=1) as file:
        for _ in range(n_hours):
            file.write(hour)
    return directory


def write_copies(directory: Path, n_copies: int) -> Path:
    source, rows = get_data_directory() / "nips4b", []
    directory.mkdir()
    with (source / "checklist.csv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            samples, rate_hz = soundfile.read(source / "audio" / row["file"], dtype="int16")
            for copy in range(n_copies):
                file = f"{copy}-{Path(row['file']).stem}.wav"
                soundfile.write(directory / file, samples[copy * 97 :], rate_hz)
                names = (
                    f"{name} {copy % N_NAME_SETS}" for name in row["species"].split(";") if name
                )
                rows.append((file, ";".join(names)))
    write_csv(directory / "checklist.csv", ("file", "species"), rows)
    return directory


def measure_runs(
    model: Path, temporary_directory: Path, training: bool
) -> Iterator[tuple[str, ResourceUsage]]:
    cache, hour = temporary_directory / "cache", build_birdsong(HOUR_S)

    def annotate(directory: Path, *options: object) -> ResourceUsage:
        output_directory = temporary_directory / f"{directory.name}-results"
        options += "--model", model, "--images", "none", "--out", output_directory
        return run_command("annotate", directory, *options, cache=cache)

    yield "`--help`", min(run_command("--help", cache=cache) for _ in range(N_ROUNDS))
    singles = (
        write_files(temporary_directory / f"one{index}", hour[: 10 * RATE_HZ], 10)
        for index in range(N_ROUNDS)
    )
    yield "One 10 s file", min(map(annotate, singles))
    for n_hours in (1, LONG_HOURS):
        directory = write_hours(temporary_directory / f"hours{n_hours}", hour, n_hours)
        yield f"One file of {n_hours} h, one job", annotate(directory, "--jobs", 1)
    yield "The same again, with nothing to analyse", annotate(directory, "--jobs", 1)
    for n_copies in (1, N_COPIES) if training else ():
        directory = write_copies(temporary_directory / f"copies{n_copies}", n_copies)
        usage = run_command(
            "train", directory, "--model", temporary_directory / "model", cache=cache
        )
        yield f"Training on NIPS4B × {n_copies}", usage


def format_peak_mb(usage: ResourceUsage) -> str:
    """Memory is sampled ten times a second, which misses the peak of a brief run."""
    return f"{usage.peak_mb:.0f}" if usage.wall_s > 1 else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a birdmiml model")
    parser.add_argument("--training", action="store_true", help="also time training")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        usages = measure_runs(arguments.model, Path(temporary), arguments.training)
        print_table(
            ["Run", "Time (s)", "CPU (s)", "Peak memory (MB)"],
            (
                [name, f"{usage.wall_s:.2f}", f"{usage.cpu_s:.2f}", format_peak_mb(usage)]
                for name, usage in usages
            ),
        )
