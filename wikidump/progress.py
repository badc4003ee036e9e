"""The interface through which a running command reports progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Reports nothing. `ProgressBars` is the subclass for a terminal."""

    def log(self, message: str) -> None:
        """Show a message at once."""

    @contextmanager
    def track(self, label: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        """Span one step. Yields a callback that takes the bytes completed so far."""
        yield lambda done: None
