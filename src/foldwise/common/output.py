"""Writes files whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foldwise.common.errors import FoldwiseError


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, a path that can't be written or that names an input."""
    target = Path(path)
    if target.is_dir():
        raise FoldwiseError(f"{target} is a folder; give the name of a file to write.")
    sources = [Path("/dev/stdin" if str(each) == "-" else each) for each in inputs]
    if target.is_file() and any(each.exists() and target.samefile(each) for each in sources):
        raise FoldwiseError(f"{target} is an input of this run; write to another file.")
    probe = _draft_of(target.resolve())
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _unwritable(target, error) from error


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that can't be made or written to."""
    try:
        nearest = next(e for e in (folder, *folder.parents) if e.exists() or e.is_symlink())
        if not nearest.is_dir():
            raise FoldwiseError(f"{nearest} is not a folder; give the name of one to write in.")
        (probe := _draft_of(nearest / "probe")).touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error


def make_folder(folder: Path) -> None:
    """Make a folder, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from error


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a draft to write to, which replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    draft = _draft_of(target)
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    except OSError as error:
        raise _unwritable(Path(path), error) from error
    finally:
        draft.unlink(missing_ok=True)


def _draft_of(target: Path) -> Path:
    return target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")


def _unwritable(target: Path, error: OSError) -> FoldwiseError:
    return FoldwiseError(f"{target} can't be written ({error.strerror}); choose another place.")
