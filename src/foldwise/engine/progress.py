"""A progress bar that appears only once the work has proved long."""

import threading
from typing import Any, Self

from foldwise import threads
from foldwise.display import is_watched
from foldwise.errors import FoldwiseError

PATIENCE = 2.0  # seconds


class Progress:
    """Counts finished steps, and shows them on standard error or in a notebook."""

    def __init__(self, wanted: bool | str, total: int, label: str = "Cross-validating") -> None:
        if wanted not in ("auto", True, False):
            raise FoldwiseError(f"progress is {wanted!r}; give 'auto', True or False.")
        self.total, self.done, self.label = total, 0, label
        self._bar: Any = None
        self._timer = None
        if threads.allowed() is None and (wanted is True or (wanted and is_watched())):
            self._timer = threading.Timer(
                0 if wanted is True else PATIENCE, self._show, [wanted is True]
            )
            self._timer.daemon = True

    def __enter__(self) -> Self:
        if self._timer:
            self._timer.start()
        return self

    def advance(self, steps: int) -> None:
        """Count finished steps."""
        self.done += steps
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self.done)

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._bar is not None:
            self.advance(0)
            self._bar.stop()

    def _show(self, stays: bool) -> None:
        from rich import console, progress

        bar = progress.Progress(
            console=console.Console(stderr=True), transient=not stays, redirect_stdout=False
        )
        bar.add_task(self.label, total=self.total, completed=self.done)
        bar.start()
        self._bar = bar
