"""Messages and progress bars on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from birdmiml.progress import Progress

LOG_INTERVAL_S = 30.0
CONTROL_CHARACTERS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], " ")


class Terminal(Progress):
    """Prints messages to stdout and warnings to stderr, with control characters as spaces."""

    def log_info(self, message: str) -> None:
        print(message.translate(CONTROL_CHARACTERS), flush=True)

    def log_warning(self, message: str) -> None:
        print(f"Warning: {message.translate(CONTROL_CHARACTERS)}", file=sys.stderr, flush=True)

    @contextmanager
    def track_progress(self, title: str, total: float) -> Iterator[Callable[[float], None]]:
        if not sys.stdout.isatty():
            yield self._create_progress_logger(title, total)
            return
        from rich.progress import Progress as RichProgress

        with RichProgress(transient=True, refresh_per_second=4) as display:
            task_id = display.add_task(title, total=total)
            yield lambda amount: display.advance(task_id, amount)

    def _create_progress_logger(self, title: str, total: float) -> Callable[[float], None]:
        """Return a callback that logs the percentage at most once per `LOG_INTERVAL_S`."""
        completed, last_log_time = 0.0, monotonic()

        def advance(amount: float) -> None:
            nonlocal completed, last_log_time
            completed += amount
            if monotonic() - last_log_time > LOG_INTERVAL_S and total:
                self.log_info(f"{title}: {completed / total:.0%}")
                last_log_time = monotonic()

        return advance
