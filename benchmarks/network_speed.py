"""The whole `annotate --embedder` process against BirdNET's bare network, on one core.

    python -m benchmarks.network_speed BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite [--model FILE]

BirdNET is charged for nothing but its network, on windows that do not overlap. Times are CPU
seconds with an empty cache. Passive audio is noise with 5 s of birdsong in each minute.
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.annotate_speed import measure_birdnet_s_per_hour
from benchmarks.processes import HOUR_S, LEVEL, RATE_HZ, build_birdsong, run_command, write_files
from benchmarks.tables import get_data_directory, print_table

CASES = ("birdsong", "passive", "jura_day", "donana")
SONG_S, PERIOD_S = 5, 60


def write_case(name: str, directory: Path, duration_s: int) -> Path:
    """Write the audio of the case `name` to `directory`, and return that."""
    if name in ("jura_day", "donana"):
        # With its checklist, `annotate` would also train a model.
        ignore_tables = shutil.ignore_patterns("*.csv")
        return shutil.copytree(get_data_directory() / name, directory, ignore=ignore_tables)
    if name == "birdsong":
        return write_files(directory, build_birdsong(duration_s), duration_s)
    noise = np.random.default_rng(0).standard_normal(duration_s * RATE_HZ, np.float32)
    periods = (noise * LEVEL / 10).astype(np.int16).reshape(-1, PERIOD_S * RATE_HZ)
    songs = build_birdsong(len(periods) * SONG_S).reshape(len(periods), -1)
    periods[:, : SONG_S * RATE_HZ] += songs // 2
    return write_files(directory, periods.ravel(), duration_s)


def measure_birdnet_cpu_s_per_hour(network: Path) -> float:
    """Scale the wall time by the CPU's share of it, which removes the effect of other load."""
    samples = np.random.default_rng(0).normal(0, LEVEL, 180 * RATE_HZ).astype(np.float32)
    start_cpu_s, start_wall_s = time.process_time(), time.perf_counter()
    wall_s_per_hour = measure_birdnet_s_per_hour(network, samples, n_jobs=1)
    cpu_share = (time.process_time() - start_cpu_s) / (time.perf_counter() - start_wall_s)
    return wall_s_per_hour * cpu_share


def main(arguments: argparse.Namespace) -> None:
    rows = []
    for name in arguments.cases:
        with TemporaryDirectory() as temporary_name:
            directory = Path(temporary_name)
            audio_directory = write_case(name, directory / "audio", arguments.hours * HOUR_S)
            paths = [
                path
                for path in audio_directory.rglob("*")
                if path.suffix in (".wav", ".flac", ".ogg")
            ]
            audio_s = sum(soundfile.info(path).duration for path in paths)
            options = ["--embedder", arguments.network, "--images", "none", "--jobs", 1]
            options += ["--model", arguments.model] if arguments.model else []
            options += ["--out", directory / "results"]
            usage = run_command("annotate", audio_directory, *options, cache=directory / "cache")
        birdnet_s = measure_birdnet_cpu_s_per_hour(arguments.network) * audio_s / HOUR_S
        figures = audio_s / 60, usage.cpu_s, birdnet_s, usage.cpu_s / birdnet_s, usage.peak_mb
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    print_table(["Audio", "Minutes", "birdmiml (s)", "BirdNET (s)", "Ratio", "Peak (MB)"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="BirdNET's .tflite file")
    parser.add_argument("--model", type=Path, help="a model trained with it; by default none")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--hours", type=int, default=1, help="the length of the generated files")
    main(parser.parse_args())
