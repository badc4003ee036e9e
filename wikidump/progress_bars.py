"""Progress on standard error: bars on a terminal, and periodic lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import filesize, progress
from rich.console import Console

from wikidump.progress import Progress
from wikidump.terminal import escape_control_characters

SECONDS_BETWEEN_LINES = 10


class ProgressBars(Progress):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)

    def log(self, message: str) -> None:
        self._console.print(escape_control_characters(message), soft_wrap=True)

    @contextmanager
    def track(self, label: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        show = self._show_bar if sys.stderr.isatty() else self._log_lines
        yield from show(escape_control_characters(label), total_bytes)

    def _show_bar(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        text = progress.TextColumn("{task.description}", markup=False)
        columns = [progress.SpinnerColumn(), text, progress.TimeElapsedColumn()]
        if total:
            columns[2:] = (
                progress.BarColumn(),
                progress.DownloadColumn(),
                progress.TimeRemainingColumn(),
            )
        with progress.Progress(
            *columns,
            console=self._console,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=300,
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)

    def _log_lines(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        self.log(f"{label} ({filesize.decimal(total)})" if total else label)
        started = last_line = time.monotonic()

        def report_progress(done: int) -> None:
            nonlocal last_line
            if total and done and (now := time.monotonic()) - last_line >= SECONDS_BETWEEN_LINES:
                remaining = timedelta(seconds=round((now - started) * (total - done) / done))
                self.log(
                    f"  {filesize.decimal(done)} of {filesize.decimal(total)}, {remaining} left"
                )
                last_line = now

        yield report_progress
