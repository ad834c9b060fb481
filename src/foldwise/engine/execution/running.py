"""How tasks are carried out: workers, progress and checkpoints."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from foldwise.common.notes import note
from foldwise.engine.execution.checkpoint import Checkpoint
from foldwise.engine.execution.fingerprint import fingerprint
from foldwise.engine.execution.progress import Progress
from foldwise.engine.execution.workers import Workers

Done = TypeVar("Done")


class Piece(Protocol):
    """A picklable piece of work."""

    @property
    def size(self) -> int:
        """Its steps on the progress bar."""

    @property
    def path(self) -> int:
        """What it shares with the tasks that run the same code on other rows."""

    def key(self) -> str:
        """Return its name in a checkpoint, which differs from that of any other task."""


@dataclass(frozen=True)
class Execution:
    """How work is carried out. None of it but the seed changes an answer."""

    seed: int = 0
    n_jobs: int | None = None
    progress: bool | str = False
    checkpoint: str | Path | None = None

    def seed_for(self, key: int) -> int:
        """Derive the seed of one split or replicate."""
        mixed = (self.seed * 0x9E3779B97F4A7C15 + (key + 3) * 0xBF58476D1CE4E5B9) % 2**64
        return ((mixed ^ mixed >> 29) * 0x94D049BB133111EB % 2**64) >> 33

    def carry_out(
        self,
        work: Callable[[Any], Done],
        tasks: Sequence[Piece],
        progress: Progress,
        single_threaded: bool,
        is_final: Callable[[Done], bool] = lambda done: True,
    ) -> Generator[Done, None, None]:
        """Yield `work(task)` in the tasks' order. Final results are kept as soon as they exist."""
        kept = None if self.checkpoint is None else Checkpoint(self.checkpoint, work)
        ready: dict[int, Done] = {}
        keys: list[str] = []
        if kept is not None:
            # The user's code may depend on anything. So one task of each path is always done
            # anew, and the others are looked up under its result.
            firsts = {task.path: number for number, task in reversed([*enumerate(tasks)])}
            redone = {number: tasks[number] for number in firsts.values() if kept.users_code}
            for number, ready[number] in Workers(work, redone, self.n_jobs).results(
                single_threaded
            ):
                progress.advance(tasks[number].size)
            results_of = {
                tasks[number].path: fingerprint(done)[:16] for number, done in ready.items()
            }
            keys = [results_of.get(task.path, "") + task.key() for task in tasks]
            for number, task in enumerate(tasks):
                if number not in ready and (found := kept.load(keys[number])):
                    (ready[number],) = found
                    progress.skip(task.size)
        missing = {number: task for number, task in enumerate(tasks) if number not in ready}
        with closing(Workers(work, missing, self.n_jobs).results(single_threaded)) as results:
            for wanted in range(len(tasks)):
                while wanted not in ready:
                    number, ready[number] = next(results)
                    if kept is not None and is_final(ready[number]):
                        kept.save(keys[number], ready[number])
                    progress.advance(tasks[number].size)
                yield ready.pop(wanted)
            next(results, None)  # lets the workers finish in good order
        if kept is not None and kept.trouble:
            note(kept.trouble)
