"""Long recordings made from real clips, and the cost of a whole `birdmiml` process."""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import soundfile

from benchmarks.tables import get_data_directory

RATE_HZ = 44_100
HOUR_S = 3600
LEVEL = 300


class ResourceUsage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def build_birdsong(duration_s: int) -> np.ndarray:
    """The NIPS4B clips that have birds, at one loudness, joined and repeated to this length."""
    directory = get_data_directory() / "nips4b"
    with (directory / "checklist.csv").open(encoding="utf-8") as stream:
        files = [row["file"] for row in csv.DictReader(stream) if row["species"]]
    clips = [soundfile.read(directory / "audio" / file, dtype="float32")[0] for file in files]
    joined = np.concatenate([(clip - clip.mean()) * LEVEL / clip.std() for clip in clips])
    return np.resize(joined.clip(-32_768, 32_767).astype(np.int16), duration_s * RATE_HZ)


def write_files(directory: Path, samples: np.ndarray, file_s: int) -> Path:
    directory.mkdir()
    for number, file_samples in enumerate(samples.reshape(-1, file_s * RATE_HZ)):
        soundfile.write(directory / f"{number:05}.wav", file_samples, RATE_HZ)
    return directory


@contextmanager
def restrict_cores(n_cores: int) -> Iterator[None]:
    """Hold new threads and processes to the first cores, where the system allows it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:n_cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run_command(*arguments: object, cache: Path, measure_memory: bool = True) -> ResourceUsage:
    """Run a command to its end. The peak is that of its largest process.

    Polling its memory takes time from the command if they share a core.
    """
    command = [sys.executable, "-m", "birdmiml", *map(str, arguments)]
    environment = os.environ | {"BIRDMIML_CACHE": str(cache)}
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):  # An installed package has its bytecode.
        environment["PYTHONPYCACHEPREFIX"] = str(cache.with_name("bytecode"))
    started, before = time.perf_counter(), os.times()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    with ThreadPoolExecutor(1) as watcher:
        peak = watcher.submit(lambda: measure_peak_bytes(process.pid) if measure_memory else 0)
        status, wall_s = process.wait(), time.perf_counter() - started
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return ResourceUsage(wall_s, sum(os.times()[2:4]) - sum(before[2:4]), peak.result() / 2**20)


def measure_peak_bytes(pid: int) -> int:
    peak = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while True:
            for process in (parent, *parent.children()):
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
    return peak
