"""The first `annotate recordings/` after an install, which compiles the kernels, and the second."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import run_command
from benchmarks.tables import print_table

RECORDINGS_DIRECTORY = Path(__file__).parents[1] / "recordings"


def measure_run(directory: Path, name: str) -> list[str]:
    """Run with empty results and an empty feature cache."""
    arguments = "annotate", RECORDINGS_DIRECTORY, "--out", directory / name
    usage = run_command(*arguments, cache=directory / f"{name}-cache")
    return [name, f"{usage.wall_s:.1f}", f"{usage.cpu_s:.1f}"]


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        os.environ["NUMBA_CACHE_DIR"] = str(Path(temporary, "kernels"))
        print_table(
            ["Run", "Time (s)", "CPU (s)"],
            (measure_run(Path(temporary), name) for name in ("First", "Second")),
        )
