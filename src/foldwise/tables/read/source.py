"""The bytes of a table: a file or standard input, packed with gzip or not, within the limits."""

import gzip
import hashlib
import io
import sys
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import first_sentence

MOST_BYTES = 2_000_000_000
MOST_UNPACKED_BYTES = 1_000_000_000  # lower, because it can take unpacking to find out
MOST_CELLS = 500_000_000
MOST_COLUMNS = 100_000
_PIECE = 1 << 22


@dataclass(frozen=True, eq=False)
class Source:
    """A table's bytes. A plain file stays on disk, where pandas reads it fastest."""

    name: str
    given: Path | bytes
    unpacked: bytes | None = None

    @classmethod
    def of(cls, path: str | Path) -> "Source":
        """Open a file, or standard input for "-"."""
        name = "standard input" if str(path) == "-" else str(path)
        try:
            source = cls(name, _given(path, name))
            if source.head(2) == b"\x1f\x8b":
                return cls(name, source.given, _unpacked(source))
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise damaged(name, error) from error
        except OSError as error:
            raise FoldwiseError(
                f"{name} can't be read ({error.strerror}); give the name of a table's file."
            ) from error
        return source

    @property
    def content(self) -> Path | BinaryIO:
        """What to hand to a library's reader."""
        content = self.given if self.unpacked is None else self.unpacked
        return io.BytesIO(content) if isinstance(content, bytes) else content

    @property
    def size(self) -> int:
        """The number of bytes, once unpacked."""
        with self.open() as stream:
            return stream.seek(0, io.SEEK_END)

    def open(self) -> BinaryIO:
        """Open the unpacked bytes."""
        content = self.content
        return content.open("rb") if isinstance(content, Path) else content

    def head(self, count: int) -> bytes:
        """Return the first bytes."""
        with self.open() as stream:
            return stream.read(count)

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the bytes as they were given."""
        if isinstance(self.given, bytes):
            return hashlib.sha256(self.given).hexdigest()
        with self.given.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


def _given(path: str | Path, name: str) -> Path | bytes:
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise FoldwiseError("Nothing is piped to standard input; give a file's name for '-'.")
        return _all_of(sys.stdin.buffer, name)
    file = Path(path).expanduser().absolute()
    if file.is_file():
        check_size(name, file.stat().st_size, MOST_BYTES)
        return file
    with file.open("rb") as pipe:
        return _all_of(pipe, name)


def _all_of(stream: BinaryIO, name: str) -> bytes:
    kept = io.BytesIO()
    while piece := stream.read(_PIECE):
        check_size(name, kept.tell() + kept.write(piece), MOST_BYTES)
    return kept.getvalue()


def _unpacked(source: Source) -> bytes:
    with source.open() as packed:
        # Measured first, so that a file past the limit takes no memory.
        with gzip.open(packed) as stream:
            while stream.read(_PIECE):
                check_size(f"{source.name}, unpacked,", stream.tell(), MOST_UNPACKED_BYTES)
            size = stream.tell()
        packed.seek(0)
        with gzip.open(packed) as stream:
            return stream.read(size)


def check_size(name: str, size: int, most: int) -> None:
    """Refuse more bytes than the limit."""
    if size > most:
        raise FoldwiseError(
            f"{name} is larger than the limit of {most / 1e9:g} GB; keep fewer rows or columns."
        )


def check_shape(name: str, rows: int, columns: int, most: int = MOST_CELLS) -> None:
    """Refuse more columns or cells than the limits."""
    if columns > MOST_COLUMNS or rows * columns > most:
        raise FoldwiseError(
            f"{name} has about {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MOST_COLUMNS:,} columns or {most:,} cells; keep fewer rows or columns."
        )


def damaged(name: str, error: BaseException) -> FoldwiseError:
    """Build the error for a file that its format's library gave up on."""
    return FoldwiseError(
        f"{name} is damaged, locked or not a table ({first_sentence(error)}); "
        "save it again as CSV or xlsx."
    )
