"""The interface through which workflows report progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """A reporter that discards all output. The CLI subclasses it to write to the terminal."""

    def log_info(self, message: str) -> None:
        """Report a one-line status `message`."""

    def log_warning(self, message: str) -> None:
        """Report a one-line `message` that requires the user's attention."""

    @contextmanager
    def track_progress(self, title: str, total: float) -> Iterator[Callable[[float], None]]:
        """Track a task of `total` units, yielding a callback that adds completed units."""
        yield lambda increment: None


NULL_PROGRESS = Progress()
