"""How long the app takes with a million syllables and a 12-hour file, and the server's memory.

Each time is measured in Chromium, from the key press or link until every request has finished and
every visible image is decoded and drawn. The server's CPU time is given too, because it does not
depend on the machine's load. The survey needs 4.5 GB of disk; `--work DIR` keeps it.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.app_survey import LONG_DURATION_S, LONG_FILE, SPECIES_NAMES, write_survey
from benchmarks.tables import print_table

LONG_ROUTE = f"recording?{urlencode({'file': LONG_FILE, 'start': LONG_DURATION_S / 2})}"
ROUTES = {
    **{name.title(): name for name in ("start", "survey", "lists", "run", "explore", "export")},
    "Sites": "survey?tab=sites",
    "Listen and list": "lists?tab=listen",
    "Explore one species": f"explore?label={SPECIES_NAMES[0]}",
    "The 12-hour recording": LONG_ROUTE,
    **{
        f"Review: {view}": f"review?view={view}"
        for view in ("doubtful", "best", "checklist", "sample", "precision", "grid")
    },
    "Review: one species' grid": f"review?view=grid&label={SPECIES_NAMES[1]}",
}
REPEAT_COUNT = 15
# Runs a route change or a key press, and returns the milliseconds until the result is drawn.
MEASURE_SCRIPT = """async ({ route, key }) => {
    const startMs = performance.now();
    if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    else await new Promise((resolve) => {
        addEventListener("hashchange", resolve, { once: true });
        location.hash = `#/${route}`;
    });
    do await new Promise((resolve) => setTimeout(resolve, 2));
    while (document.body.dataset.busy === "true");
    const isVisible = (image) => {
        const { left, right, top } = image.getBoundingClientRect();
        return left < innerWidth && right > 60 && top < innerHeight;
    };
    await Promise.all([...document.images].filter(isVisible).map((image) => image.decode()));
    await new Promise(requestAnimationFrame);
    if (document.querySelector(".notice.error, .toast.error")) throw new Error(route ?? key);
    return performance.now() - startMs;
}"""
VERDICT_TIMES_SCRIPT = """() => performance.getEntriesByType("resource")
    .filter(({ name }) => name.includes("api/verdicts")).map(({ duration }) => duration)"""


class Stopwatch:
    """Measures actions on `page`, and the CPU time and peak memory of `server`."""

    def __init__(self, page: Page, server: psutil.Process) -> None:
        self.page, self.server, self.peak_bytes = page, server, 0
        threading.Thread(target=self._track_memory, daemon=True).start()

    def measure_action(self, title: str, count: int = 1, **action: str) -> list[object]:
        """Return a table row with the median and maximum of `count` repetitions of `action`."""
        start_cpu_s, times_ms = self.get_cpu_s(), []
        for _ in range(count):
            times_ms.append(self.page.evaluate(MEASURE_SCRIPT, action))
            time.sleep(0.1)
        cpu_ms = 1000 * (self.get_cpu_s() - start_cpu_s) / count
        return [title, round(statistics.median(times_ms)), round(max(times_ms)), round(cpu_ms)]

    def get_cpu_s(self) -> float:
        return sum(self.server.cpu_times()[:2])

    def wait_until_server_idle(self) -> None:
        while self.server.cpu_percent(0.5) > 2:
            pass

    def _track_memory(self) -> None:
        while self.server.is_running():
            try:
                self.peak_bytes = max(self.peak_bytes, self.server.memory_info().rss)
            except psutil.Error:
                return
            time.sleep(0.05)


def measure_app(stopwatch: Stopwatch, url: str) -> Iterator[list[object]]:
    page, measure = stopwatch.page, stopwatch.measure_action
    stopwatch.wait_until_server_idle()
    yield ["Start the server and fill its caches", "", "", round(1000 * stopwatch.get_cpu_s())]
    page.goto(f"{url}#/retrain")
    page.get_by_role("heading", name="Retrain").wait_for()
    for title, route in ROUTES.items():
        yield measure(title, route=route)
    measure("", route=LONG_ROUTE)
    yield measure("Pan the spectrogram by half a view", REPEAT_COUNT, key="ArrowRight")
    measure("", key="ArrowDown")
    yield measure("Find more like this", key="m")
    page.keyboard.press("Escape")
    yield measure("Zoom out, up to 12 hours", 12, key="-")
    measure("", 3, key="+")
    yield measure("Pan a view of 80 minutes", 6, key="ArrowLeft")

    measure("", route="export?format=summary")
    page.get_by_role("button", name="Export").click()
    page.locator(".job-indicator").wait_for()
    measure("", route="review?view=sample")
    page.evaluate("performance.clearResourceTimings()")
    yield measure("During a job: a verdict, then the next song", REPEAT_COUNT, key="y")
    times_ms = page.evaluate(VERDICT_TIMES_SCRIPT)
    yield ["Of which saving", round(statistics.median(times_ms)), round(max(times_ms)), ""]
    if not page.locator(".job-indicator").count():
        raise SystemExit("The job ended before the verdicts did; pass a larger --syllables.")
    page.evaluate("location.hash = '#/export'")
    page.get_by_role("button", name="Cancel").click()
    page.locator(".job-indicator").wait_for(state="detached")


def run_benchmark(root: Path, n_syllables: int) -> None:
    results_directory = root / "results"
    if not results_directory.exists():
        write_survey(root, n_syllables)
    # This keeps the survey out of the user's recent surveys.
    os.environ["BIRDMIML_CACHE"] = str(root / "cache")
    command = [sys.executable, "-m", "birdmiml", "review", results_directory, "--no-browser"]
    with (
        subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as driver,
    ):
        try:
            url = re.search(r"http://[^\s#]+", server.stdout.readline())[0]
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            stopwatch = Stopwatch(page, psutil.Process(server.pid))
            header = ["Action", "Median, ms", "Slowest, ms", "Server CPU, ms"]
            try:
                print_table(header, measure_app(stopwatch, url))
            finally:
                print(f"\nPeak memory of the server: {stopwatch.peak_bytes / 1e6:.0f} MB")
        finally:
            server.kill()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--syllables", type=int, default=1_000_000)
    parser.add_argument("--work", type=Path, help="a directory in which the survey is kept")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary_directory:
        run_benchmark(options.work or Path(temporary_directory), options.syllables)
