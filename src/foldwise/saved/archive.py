"""The model file: a zip of one JSON record and the numeric arrays that it names."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import MOST_MODEL_BYTES, check_limit
from foldwise.common.notes import first_sentence
from foldwise.common.output import whole_file

FORMAT = "foldwise model"
VERSION = 2
RECORD = "model.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, MemoryError)
DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError, *_UNREADABLE)


def write(path: str | Path, record: Mapping[str, Any]) -> None:
    """Write a record, whole or not at all. Each array in it becomes a member of its own."""
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:

        def store(array: np.ndarray) -> dict[str, str]:
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {"$array": name}

        whole = {"format": FORMAT, "version": VERSION, **record}
        archive.writestr(RECORD, json.dumps(whole, default=store, allow_nan=False, indent=1))


def read(path: str | Path) -> dict[str, Any]:
    """Read a record with its arrays, in the current version. The zip's checksums reveal damage."""
    if not Path(path).is_file():
        raise FoldwiseError(f"There is no model file {path}; check the name.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.filelist)
            check_limit(size, MOST_MODEL_BYTES, "bytes of model", "save a smaller one")
            text = archive.read(RECORD)
            _check_version(json.loads(text), path)
            if archive.testzip() is not None:
                raise ValueError("a checksum is wrong")

            def restore(part: dict[str, Any]) -> Any:
                if part.keys() != {"$array"} or not isinstance(part["$array"], str):
                    return part
                with archive.open(part["$array"]) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            return _migrated(json.loads(text, object_hook=restore))
    except FoldwiseError:
        raise
    except DAMAGE as error:
        raise damaged(path, error) from error


def damaged(path: str | Path, error: BaseException) -> FoldwiseError:
    """Build the refusal of a file that is not a whole model."""
    return FoldwiseError(
        f"{path} is damaged, or is not a foldwise model ({first_sentence(error)}); "
        "copy it again, or make one with foldwise fit."
    )


def _migrated(record: dict[str, Any]) -> dict[str, Any]:
    if record["version"] == 1:
        schema = record["schema"]
        schema["measures"], schema["reading"]["verbatim"] = None, []
        schema["gaps"] = "median"
        schema["identifiers"], record["errors"] = [], None
        schema["left_out"] = None if "group" in schema["descriptors"] else {}
        # Its models were fitted with "none" among numbers as a gap.
        labels = {each["name"]: each["levels"] for each in schema["predictors"]}
        labels[schema["outcome"]["name"]] = schema["outcome"]["classes"]
        for name, levels in labels.items():
            if not any(isinstance(level, str) for level in levels or ()):
                schema["na"].setdefault(name, []).append("none")
    return record | {"version": VERSION}


def _check_version(record: Mapping[str, Any], path: str | Path) -> None:
    if record["format"] != FORMAT or record["version"] < 1:
        raise ValueError("its format is another")
    if record["version"] > VERSION:
        raise FoldwiseError(
            f"{path} has format version {record['version']}, from a newer foldwise than this, "
            f"which reads up to {VERSION}; upgrade foldwise."
        )
