"""The whole `annotate` process against BirdNET's bare network, on an hour of birdsong.

    python -m benchmarks.annotate_speed MODEL BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite

BirdNET is charged for nothing but its network: no start-up, decoding, resampling or writing.
Each figure is the best of a few rounds, in which both take turns on the same cores.
"""

import argparse
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soxr
from ai_edge_litert.interpreter import Interpreter

from benchmarks.processes import (
    HOUR_S,
    RATE_HZ,
    build_birdsong,
    restrict_cores,
    run_command,
    write_files,
)
from benchmarks.tables import print_table

N_ROUNDS = 3
JOB_COUNTS = (1, 2)
BIRDNET_RATE_HZ, BIRDNET_WINDOW_S, BIRDNET_WINDOWS = 48_000, 3, 60


def measure_birdnet_s_per_hour(network: Path, samples: np.ndarray, n_jobs: int) -> float:
    """One single-threaded interpreter for each core, which is how it runs fastest."""
    excerpt = samples[: BIRDNET_WINDOWS * BIRDNET_WINDOW_S * RATE_HZ] / np.float32(32_768)
    windows = soxr.resample(excerpt, RATE_HZ, BIRDNET_RATE_HZ).reshape(BIRDNET_WINDOWS, 1, -1)

    def run_network(interpreter: Interpreter, windows: np.ndarray = windows) -> None:
        for window in windows:
            interpreter.set_tensor(interpreter.get_input_details()[0]["index"], window)
            interpreter.invoke()

    interpreters = [Interpreter(str(network), num_threads=1) for _ in range(n_jobs)]
    for interpreter in interpreters:
        interpreter.allocate_tensors()
        run_network(interpreter, windows[:2])
    started = time.perf_counter()
    with ThreadPoolExecutor(n_jobs) as pool:
        list(pool.map(run_network, interpreters))
    return (time.perf_counter() - started) * HOUR_S / (n_jobs * BIRDNET_WINDOWS * BIRDNET_WINDOW_S)


def main(model: Path, network: Path, n_hours: int, temporary_directory: Path) -> None:
    samples, output_directory = build_birdsong(n_hours * HOUR_S), temporary_directory / "results"
    directories = {
        "One file": write_files(temporary_directory / "long", samples, n_hours * HOUR_S),
        "Files of 10 s": write_files(temporary_directory / "short", samples, 10),
    }

    def measure_annotate_s(directory: Path, n_jobs: int) -> float:
        shutil.rmtree(output_directory, ignore_errors=True)
        options = "--model", model, "--images", "none", "--jobs", n_jobs, "--out", output_directory
        cache = temporary_directory / "cache"
        usage = run_command("annotate", directory, *options, cache=cache, measure_memory=False)
        return usage.wall_s / n_hours

    best: dict[tuple[str, int], float] = {}
    for n_jobs in JOB_COUNTS * N_ROUNDS:
        with restrict_cores(n_jobs):
            times_s = {
                name: measure_annotate_s(directory, n_jobs)
                for name, directory in directories.items()
            }
            times_s["BirdNET"] = measure_birdnet_s_per_hour(network, samples, n_jobs)
        for name, time_s in times_s.items():
            best[name, n_jobs] = min(time_s, best.get((name, n_jobs), time_s))

    print_table(
        ["Audio as", "Jobs", "birdmiml (s/h)", "BirdNET (s/h)", "Times BirdNET", "Times one job"],
        [
            [
                name,
                str(n_jobs),
                f"{best[name, n_jobs]:.2f}",
                f"{best['BirdNET', n_jobs]:.1f}",
                f"{best['BirdNET', n_jobs] / best[name, n_jobs]:.1f}",
                f"{best[name, 1] / best[name, n_jobs]:.2f}",
            ]
            for name in directories
            for n_jobs in JOB_COUNTS
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a birdmiml model")
    parser.add_argument("network", type=Path, help="BirdNET's .tflite file")
    parser.add_argument("--hours", type=int, default=1, help="more hours dilute the start-up")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        main(arguments.model, arguments.network, arguments.hours, Path(directory))
