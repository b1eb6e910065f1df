"""What a page costs, against a bare `specshow` and `savefig` of the same spectrogram and size."""

import io
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import librosa.display
import numpy as np
from matplotlib.figure import Figure

from benchmarks.tables import get_data_directory, print_table
from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import WINDOW_S, FrontEndConfig
from birdmiml.audio.spectrogram import compute_page_spectrogram
from birdmiml.report.clips import encode_clip
from birdmiml.report.geometry import HEIGHT, WIDTH
from birdmiml.report.page import Page, draw_page

FRONT_END = FrontEndConfig()
N_ROUNDS = 3
NAMES = ("Common Chaffinch", "Eurasian Blackcap", "Song Thrush", "European Robin", "unknown")


def build_page(path: Path) -> Page:
    """Real syllables under arbitrary names, since only the cost of drawing them is measured."""
    syllables = analyse_audio(path, FRONT_END, windows=range(1)).syllables
    decibels = compute_page_spectrogram(path, FRONT_END, 0, WINDOW_S)
    names = [NAMES[int(hz // 1500) % len(NAMES)] for hz in syllables.high_hz]
    scores = np.random.default_rng(0).random(len(syllables))
    return Page(path.name, 0, WINDOW_S, FRONT_END.nyquist_hz, decibels, syllables, names, scores)


def draw_reference_page(page: Page) -> None:
    figure = Figure(figsize=(WIDTH / 100, HEIGHT / 100), dpi=100)
    librosa.display.specshow(
        page.decibels.T,
        sr=FRONT_END.sample_rate_hz,
        hop_length=round(FRONT_END.hop_s * FRONT_END.sample_rate_hz),
        x_axis="time",
        y_axis="linear",
        ax=figure.add_subplot(),
    )
    figure.savefig(io.BytesIO(), format="png")


def draw_birdmiml_page(page: Page) -> None:
    """With a heading that was never rendered before, as in a real run."""
    nonce = time.perf_counter_ns()
    draw_page(replace(page, file=f"{nonce % 10**6}/{page.file}", subtitle=f"site · {nonce}"))


def measure_cpu_ms(function: Callable, items: Sequence) -> float:
    """CPU time for one item, in the best of a few rounds."""

    def measure_round_s() -> float:
        start = time.process_time()
        for item in items:
            function(item)
        return time.process_time() - start

    return 1000 * min(measure_round_s() for _ in range(N_ROUNDS)) / len(items)


def measure_pages(title: str, paths: list[Path], pages: list[Page]) -> list[str]:
    reference_ms, page_ms = (
        measure_cpu_ms(draw_reference_page, pages),
        measure_cpu_ms(draw_birdmiml_page, pages),
    )
    read = partial(compute_page_spectrogram, front_end=FRONT_END, start_s=0, end_s=WINDOW_S)
    encode = partial(encode_clip, start_s=0, end_s=WINDOW_S, format="FLAC")
    n_syllables = np.mean([len(page.syllables) for page in pages])
    usages = [
        f"{ms:.0f} ms"
        for ms in (
            reference_ms,
            page_ms,
            measure_cpu_ms(read, paths),
            measure_cpu_ms(encode, paths),
        )
    ]
    return [
        title,
        f"{n_syllables:.0f}",
        *usages[:2],
        f"1/{reference_ms / page_ms:.1f}",
        *usages[2:],
    ]


def main() -> None:
    pages = {
        path: build_page(path)
        for path in sorted((get_data_directory() / "jura_day").glob("*.flac"))
    }
    busiest = sorted(pages, key=lambda path: -len(pages[path].syllables))[:3]
    samples = {"Across a day": list(pages)[::5], "Dawn chorus": busiest}
    print_table(
        ["Pages", "Syllables", "specshow + savefig", "Page", "Ratio", "Spectrogram", "Clip"],
        (
            measure_pages(title, paths, [pages[path] for path in paths])
            for title, paths in samples.items()
        ),
    )


if __name__ == "__main__":
    main()
