"""The cost of the summary export and of index.html, with a million syllables in 5,000 recordings.

The labels are random. Opening index.html is timed in Chromium, if it is on the path.
"""

import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.processes import run_command
from benchmarks.tables import print_table
from birdmiml.audio.syllables import Syllables
from birdmiml.domain.predictions import N_TOP, NO_LABEL, SyllablePredictions
from birdmiml.domain.result_rows import StoredRecording
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.workflow.outputs import write_outputs

N_RECORDINGS, SYLLABLES_PER_RECORDING, DURATION_S = 5000, 200, 600
N_SPECIES, N_SITES, N_DAYS = 80, 25, 90
ZONE = "Europe/Paris"


def write_results(directory: Path, species: list[str], n_sites: int, n_recordings: int) -> None:
    """Store songs of about four syllables. Each species has its own sites, season and hour."""
    rng, n_rows = np.random.default_rng(0), SYLLABLES_PER_RECORDING
    site_weights = (
        rng.gamma(0.5, size=(n_sites, len(species))) / np.arange(1, len(species) + 1) ** 1.5
    )
    peak_days, peak_hours = rng.uniform(0, N_DAYS, len(species)), rng.normal(7, 4, len(species))
    first_day = datetime(2025, 4, 1, tzinfo=ZoneInfo(ZONE))
    with ResultsWriter(directory) as writer:
        writer.reset_results(species=species, model_id="random")
        writer.set_audio_directory(directory.with_name("audio"))
        for index in range(n_recordings):
            site, day = index % n_sites, int(rng.choice(np.r_[:40, 47:N_DAYS]))
            hour = int(rng.choice(np.r_[3:12, 18:22]))
            distances = ((day - peak_days) / 25) ** 2 + ((hour - peak_hours) / 5) ** 2
            weights = site_weights[site] * np.exp(-distances)
            songs = np.sort(rng.integers(n_rows // 4, size=n_rows))
            labels = rng.choice(len(species), n_rows, p=weights / weights.sum())[songs]
            start_s = rng.uniform(0, DURATION_S - 3, n_rows)[songs] + rng.uniform(0, 2, n_rows)
            order, scores = start_s.argsort(), rng.uniform(0.2, 1, n_rows)
            start_s, labels, low_hz = start_s[order], labels[order], np.full(n_rows, 3000.0)
            outlines, no_features = np.full((n_rows, 128), 255, np.uint8), np.empty((n_rows, 0))
            writer.add_syllables(
                Syllables(start_s, start_s + 0.2, low_hz, low_hz + 2000, outlines, no_features),
                SyllablePredictions(
                    *(labels, scores, np.zeros(n_rows, bool), labels),
                    *(np.tile(column[:, None], N_TOP) for column in (labels, scores)),
                    np.full(n_rows, NO_LABEL),
                ),
            )
            recording = StoredRecording(
                f"site {site + 1}/{index:05}.wav",
                duration_s=DURATION_S,
                start_time=first_day + timedelta(days=day, hours=hour),
                site=f"site {site + 1}",
                content_hash=str(index),
                latitude=45 + site / 10,
                longitude=3.0,
                zone=ZONE,
            )
            is_present = np.bincount(labels, minlength=len(species)) > 2
            writer.finish_recording(recording, is_present / 1.25, is_present.astype(int))


def measure_opening_s(path: Path, executable_path: str) -> float:
    """Return the time from navigation until the first frame after loading has been painted."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=executable_path).new_page()
        started_s = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - started_s


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "results")
        names = [f"Species {index + 1}" for index in range(N_SPECIES)]
        write_results(directory, names, N_SITES, N_RECORDINGS)
        started_s, started_cpu_s = time.perf_counter(), time.process_time()
        write_outputs(directory, images="none")
        times_s = time.perf_counter() - started_s, time.process_time() - started_cpu_s
        rows = [["Write the tables and index.html", *(f"{value:.1f}" for value in times_s), ""]]
        usage = run_command("export", directory, "--format", "summary", cache=directory / "cache")
        rows.append(["export --format summary", *(f"{value:.1f}" for value in usage)])
        if chromium_path := shutil.which("chromium"):
            index_path = directory / "index.html"
            step = f"Open index.html ({index_path.stat().st_size / 1e6:.1f} MB)"
            rows.append([step, f"{measure_opening_s(index_path, chromium_path):.2f}", "", ""])
    print_table(["Step", "Wall, s", "CPU, s", "Peak, MB"], rows)
