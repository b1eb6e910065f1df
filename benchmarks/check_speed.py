"""`birdmiml check` on a growing card, against only asking soundfile for each file's header."""

import io
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import soundfile

from benchmarks.tables import print_table

SIZES = (2_500, 5_000, 10_000, 20_000)
N_SITES = 20
HEADERS_ONLY = (
    "import pathlib, soundfile, sys\n"
    "for path in pathlib.Path(sys.argv[1]).rglob('*.WAV'): soundfile.info(path)"
)


def add_recordings(directory: Path, numbers: range) -> None:
    """Hourly files of one size, as a recorder makes, each with a row in the checklist."""
    rng = np.random.default_rng(numbers.start)
    with (directory / "checklist.csv").open("a", encoding="utf-8") as checklist:
        checklist.write("" if numbers.start else "file,species\n")
        for number in numbers:
            start = datetime(2025, 4, 1) + timedelta(hours=number // N_SITES)
            file = f"site{number % N_SITES}/{start:%Y%m%d/%Y%m%d_%H%M%S}.WAV"
            wav = io.BytesIO()
            soundfile.write(wav, rng.uniform(-1, 1, 2_000), 48_000, format="WAV")
            (directory / file).parent.mkdir(parents=True, exist_ok=True)
            (directory / file).write_bytes(wav.getvalue())
            species = ";".join(f"Species {index}" for index in rng.integers(100, size=4))
            checklist.write(f"{file},{species}\n")


def measure_command_s(*arguments: object) -> float:
    started = perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - started


def iter_rows(directory: Path) -> Iterator[tuple[object, ...]]:
    for n_before, n_files in zip((0, *SIZES), SIZES, strict=False):
        add_recordings(directory, range(n_before, n_files))
        check_s = measure_command_s("-m", "birdmiml", "check", directory)
        headers_s = measure_command_s("-c", HEADERS_ONLY, directory)
        yield f"{n_files:,}", check_s, 1000 * check_s / n_files, check_s / headers_s


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        print_table(
            ["Files", "check (s)", "ms a file", "× headers alone"], iter_rows(Path(directory))
        )
