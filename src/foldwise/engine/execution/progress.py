"""A progress bar that appears only once the work has proved long."""

import sys
import threading
from time import perf_counter
from typing import Any, Self

from foldwise.common import threads
from foldwise.common.display import is_watched
from foldwise.common.errors import FoldwiseError

PATIENCE = 2.0  # seconds before a bar appears
LONG = 60.0  # seconds of remaining work that are worth a warning


class Progress:
    """Counts finished steps, and shows them on standard error or in a notebook."""

    def __init__(self, wanted: bool | str, total: int, label: str = "Cross-validating") -> None:
        if wanted not in ("auto", True, False):
            raise FoldwiseError(f"progress is {wanted!r}; give 'auto', True or False.")
        self.total, self.done, self.label = total, 0, label
        self.wanted = wanted if threads.allowed() is None else False
        self.advice = ""  # said once, with the time left, if that proves long
        self._bar: Any = None
        self._timer = None
        self._first: tuple[float, int] | None = None
        if self.wanted is True or (self.wanted and is_watched()):
            self._timer = threading.Timer(0 if self.wanted is True else PATIENCE, self._show)
            self._timer.daemon = True

    def __enter__(self) -> Self:
        if self._timer:
            self._timer.start()
        return self

    def skip(self, steps: int) -> None:
        """Count steps that took no time."""
        self.done += steps

    def advance(self, steps: int) -> None:
        """Count finished steps."""
        self.done += steps
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self.done, total=self.total)
        if self.advice and self.wanted:
            self._foretell()

    def _foretell(self) -> None:
        self._first = self._first or (perf_counter(), self.done)
        elapsed, steps = perf_counter() - self._first[0], self.done - self._first[1]
        if elapsed > 0.5 and steps:
            if (left := elapsed / steps * (self.total - self.done)) > LONG:
                print(f"This will take about {duration(left)}. {self.advice}", file=sys.stderr)
            self.advice = ""

    def __exit__(self, *_: object) -> None:
        if self._timer:
            if self.wanted is not True:
                self._timer.cancel()
            self._timer.join()
        if self._bar is not None:
            self.advance(0)
            self._bar.stop()

    def _show(self) -> None:
        from rich import console, progress

        bar = progress.Progress(
            console=console.Console(stderr=True),
            transient=self.wanted is not True,
            redirect_stdout=False,
        )
        bar.add_task(self.label, total=self.total, completed=self.done)
        bar.start()
        self._bar = bar


def duration(seconds: float) -> str:
    """Word a long time roughly."""
    units = (("days", 86_400), ("hours", 3_600), ("minutes", 60))
    name, length = next((each for each in units if seconds >= 2 * each[1]), ("seconds", 1))
    return f"{seconds / length:,.0f} {name}"
