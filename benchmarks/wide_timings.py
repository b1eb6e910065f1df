"""Whole commands on inputs of many kinds, each at one size and at ten times that size.

    python -m benchmarks.wide_timings MODEL [--network TFLITE] [--only GROUP ...] [--scale N]

Every command runs with one job. `--scale 10` multiplies both sizes, which gives 50,000 short files.
The group `api` calls the Python functions in this process, so its times have no start-up.
"""

import argparse
import csv
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr

import birdmiml
from benchmarks.processes import RATE_HZ, ResourceUsage, build_birdsong, run_command
from benchmarks.tables import get_data_directory, print_table
from birdmiml.formats.tables.writer import write_csv

AUDIO_S = 180
EXPORT_FORMATS = (
    "summary",
    "excel",
    "clips",
    "darwin-core",
    "occupancy",
    "raven",
    "audacity",
    "birdnet",
)
Row = tuple[str, ResourceUsage]


@dataclass(frozen=True)
class Workload:
    """The inputs of one `size`, written in `directory`. Each `measure_` method is a group."""

    model: Path
    network: Path | None
    directory: Path
    size: int

    @cached_property
    def birdsong(self) -> np.ndarray:
        return build_birdsong(AUDIO_S * self.size) / np.float32(32_768)

    def run(self, *arguments: object) -> ResourceUsage:
        return run_command(*arguments, cache=self.directory / "cache")

    def annotate(self, name: str, *options: object, images: str = "none") -> ResourceUsage:
        options += "--images", images, "--jobs", 1, "--out", self.directory / f"{name}-results"
        if "--embedder" not in options:
            options += "--model", self.model
        return self.run("annotate", self.directory / name, *options)

    def write_audio(self, name: str, file: str, samples: np.ndarray, rate_hz: int = RATE_HZ) -> str:
        path = self.directory / name / file
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(
            path, "w", rate_hz, samples.reshape(len(samples), -1).shape[1]
        ) as stream:
            for start in range(0, len(samples), rate_hz):
                stream.write(samples[start : start + rate_hz])
        return name

    def measure_formats(self) -> Iterator[Row]:
        for suffix in "wav", "flac", "mp3":
            name = self.write_audio(suffix, f"a.{suffix}", self.birdsong)
            yield f"`annotate`, 3 min of {suffix.upper()}", self.annotate(name)
        upsampled = soxr.resample(self.birdsong, RATE_HZ, 96_000)
        stereo = np.column_stack([upsampled, np.roll(upsampled, 96_000)])
        name = self.write_audio("stereo", "a.wav", stereo, 96_000)
        yield "`annotate`, 3 min of 96 kHz stereo", self.annotate(name)
        paths = sorted((get_data_directory() / "non_bird" / "audio").glob("rain_*"))
        clips = [soxr.resample(*soundfile.read(path), RATE_HZ) for path in paths]
        rain = np.resize(np.concatenate([clip / clip.std() for clip in clips]), len(self.birdsong))
        name = self.write_audio("rain", "a.wav", self.birdsong + 0.01 * rain)
        yield "`annotate`, 3 min of song in rain", self.annotate(name)
        name = self.write_audio("images", "a.wav", self.birdsong)
        yield "`annotate --images all`, 3 min", self.annotate(name, images="all")

    def measure_files(self) -> Iterator[Row]:
        for index in range(500 * self.size):
            start = index * 9973 % (len(self.birdsong) - RATE_HZ)
            file = f"{index // 1000}/{index}.wav"
            self.write_audio("files", file, self.birdsong[start : start + RATE_HZ])
        yield "`check`, 500 files of 1 s", self.run("check", self.directory / "files")
        yield "`annotate`, the same files", self.annotate("files")
        yield "`annotate` again, with nothing new", self.annotate("files")

    def write_survey(self, name: str) -> Path:
        """Write files of 10 s at three sites, with dates and coordinates; return the last."""
        for index, samples in enumerate(self.birdsong.reshape(-1, 10 * RATE_HZ)):
            site, day, time_index = f"site{index % 3}", 1 + index // 3 % 28, index // 84
            file = f"{site}/202505{day:02}_{time_index % 24:02}{time_index // 24:02}00.wav"
            self.write_audio(name, file, samples)
        header = "site", "latitude", "longitude", "time zone"
        rows = [(f"site{index}", 43.6, 3.9, "Europe/Paris") for index in range(3)]
        write_csv(self.directory / name / "deployments.csv", header, rows)
        return self.directory / name / file

    def measure_exports(self) -> Iterator[Row]:
        clip = self.write_survey("survey")
        yield "`annotate`, 18 files of 10 s", self.annotate("survey")
        results = self.directory / "survey-results"
        for name in EXPORT_FORMATS:
            options = ["--include-unverified"] * (name == "darwin-core")
            yield (
                f"`export --format {name}`",
                self.run("export", results, "--format", name, *options),
            )
        yield "`search`", self.run("search", results, "--like", clip, "--jobs", 1)

    def measure_api(self) -> Iterator[Row]:
        clip, audio, results = (
            self.write_survey("api"),
            self.directory / "api",
            self.directory / "out",
        )
        annotate = partial(birdmiml.annotate, audio, model=self.model, images="none", jobs=1)
        yield "Python: `check`, the 18 files", measure_call(lambda: birdmiml.check(audio))
        yield (
            "Python: `annotate`",
            measure_call(
                lambda: (shutil.rmtree(results, ignore_errors=True), annotate(out=results))
            ),
        )
        for name in "summary", "excel", "raven":
            yield f"Python: `export`, {name}", measure_call(partial(birdmiml.export, results, name))
        yield "Python: `search`", measure_call(partial(birdmiml.search, results, clip, jobs=1))

    def measure_training(self) -> Iterator[Row]:
        source, audio = get_data_directory() / "nips4b", self.directory / "lists"
        with (source / "checklist.csv").open(encoding="utf-8") as stream:
            lists = sorted((row["species"], row["file"]) for row in csv.DictReader(stream))
        lists = [row for row in lists if row[0]][: 20 * self.size]
        audio.mkdir()
        for _, file in lists:
            shutil.copy(source / "audio" / file, audio)
        write_csv(audio / "checklist.csv", ("species", "file"), lists)
        model, out = self.directory / "lists.birdmiml", self.directory / "evaluation"
        yield "`train`, 20 lists", self.run("train", audio, "--model", model, "--jobs", 1)
        yield "`explain`, that model", self.run("explain", model)
        yield "`evaluate`, those lists", self.run("evaluate", audio, "--out", out, "--jobs", 1)

    def measure_species(self) -> Iterator[Row]:
        n_species, rows = 30 * self.size, []
        for index, samples in enumerate(
            self.birdsong[: 2 * n_species * RATE_HZ].reshape(-1, RATE_HZ)
        ):
            self.write_audio("species", f"{index}.wav", samples)
            rows.append((f"{index}.wav", f"Species {index // 2:04}"))
        write_csv(self.directory / "species" / "checklist.csv", ("file", "species"), rows)
        options = "--images", "none", "--jobs", 1, "--out", self.directory / "species-results"
        yield (
            "Train and annotate, 30 species",
            self.run("annotate", self.directory / "species", *options),
        )

    def measure_network(self) -> Iterator[Row]:
        if self.network:
            name = self.write_audio("network", "a.wav", self.birdsong)
            yield "`annotate --embedder`, 3 min", self.annotate(name, "--embedder", self.network)


def measure_call(function: Callable[[], object]) -> ResourceUsage:
    """Time the second call of `function`; the first imports its modules. Memory is not measured."""
    function()
    started_s, started_cpu_s = time.perf_counter(), time.process_time()
    function()
    return ResourceUsage(time.perf_counter() - started_s, time.process_time() - started_cpu_s, 0)


GROUPS: dict[str, Callable[[Workload], Iterator[Row]]] = {
    name.removeprefix("measure_"): method
    for name, method in vars(Workload).items()
    if name.startswith("measure_")
}


def iter_table_rows(small: Workload, large: Workload, groups: list[str]) -> Iterator[list[str]]:
    for group in groups:
        for (title, first), (_, second) in zip(
            GROUPS[group](small), GROUPS[group](large), strict=True
        ):
            yield [
                title,
                *(f"{usage.cpu_s:.2f}" for usage in (first, second)),
                f"{second.cpu_s / first.cpu_s:.1f}",
                *(f"{usage.peak_mb:.0f}" if usage.peak_mb else "" for usage in (first, second)),
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a birdmiml model")
    parser.add_argument("--network", type=Path, help="BirdNET's .tflite file")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")
    arguments = parser.parse_args()
    with TemporaryDirectory() as small_directory, TemporaryDirectory() as large_directory:
        workloads = [
            Workload(arguments.model, arguments.network, Path(directory), arguments.scale * size)
            for directory, size in ((small_directory, 1), (large_directory, 10))
        ]
        print_table(
            ["Run", "CPU (s)", "At 10 times", "Ratio", "Peak (MB)", "At 10 times"],
            iter_table_rows(*workloads, arguments.only),
        )
