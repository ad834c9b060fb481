"""Keeps finished tasks in a folder, one file each, so that a rerun does only what is missing."""

import hashlib
import io
import pickle
import sys
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import first_sentence
from foldwise.common.output import check_writable, whole_file
from foldwise.engine.execution.fingerprint import environment, fingerprint

_SEAL = hashlib.sha256().digest_size
_BUILDERS = {
    "builtins": {"range", "slice", "complex"},
    "collections": {"Counter"},
    "numpy": {"ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar"},
}


class Checkpoint:
    """The entries of one piece of work. Runs may share a folder, even at the same time."""

    def __init__(self, folder: str | Path, work: Any) -> None:
        self.users_code: set[str] = set()
        try:
            identity = fingerprint([environment(), work], self.users_code)
        except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
            raise FoldwiseError(
                f"This estimator can't be recognised in a later run ({first_sentence(error)}); "
                "drop checkpoint, or keep such objects out of the estimator's settings."
            ) from error
        self.folder, self.trouble = Path(folder).expanduser() / identity[:32], ""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FoldwiseError(
                f"The checkpoint folder {folder} can't be made ({error.strerror}); choose another."
            ) from error
        check_writable(self.folder / "entry")

    def load(self, key: str) -> tuple[Any] | None:
        """Return `(result,)`, or None for an entry that is missing or damaged."""
        try:
            sealed = (self.folder / key).read_bytes()
            if sealed[:_SEAL] == self._seal(key, sealed[_SEAL:]):
                return (_RecordsOnly(io.BytesIO(sealed[_SEAL:])).load(),)
        except (OSError, pickle.UnpicklingError):
            pass
        return None

    def save(self, key: str, result: Any) -> None:
        """Write an entry whole. If that fails, the study goes on, and `trouble` says so."""
        try:
            content = pickle.dumps(result, protocol=5)
            with whole_file(self.folder / key) as draft:
                draft.write_bytes(self._seal(key, content) + content)
        except (FoldwiseError, pickle.PicklingError, AttributeError) as error:
            cause = getattr(error.__cause__, "strerror", None) or first_sentence(error)
            self.trouble = f"Some finished work could not be kept in the checkpoint: {cause}."

    def _seal(self, key: str, content: bytes) -> bytes:
        return hashlib.sha256(f"{self.folder.name}{key}".encode() + content).digest()


class _RecordsOnly(pickle.Unpickler):
    """Builds arrays, foldwise's records and estimators, and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        top = module.partition(".")[0]
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if found is not None and name in _BUILDERS.get(top, ()):
            return found
        if isinstance(found, type):
            is_record = top == "foldwise" and (
                issubclass(found, tuple | dict) or is_dataclass(found)
            )
            if is_record or hasattr(found, "get_params"):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a checkpoint")
