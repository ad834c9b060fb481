"""Writes a page's figures and tables as files of their own."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from foldwise.common.display import TextTable, printable
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import first_sentence
from foldwise.common.output import check_folder, make_folder, whole_file
from foldwise.saved.sheet import as_text
from foldwise.views.report.blocks import Block, Folded, Heading, Plot, Plots
from foldwise.views.report.drawing import images_of

INDEX = "index.csv"  # lists what was written, so that a later export replaces nothing else
_HEADER = ["file", "section", "caption", "sha256"]
_NAME = re.compile(r"index\.csv|(figure|table)-\d{2,}-.*\.(pdf|png|csv)", re.IGNORECASE)
_NEGATIVE = re.compile(r"^-(?=[\d.]+%? (\(|to |or ))")  # that opens an interval


def check_export(folder: Path, beside: Iterable[Path | None] = ()) -> None:
    """Refuse a folder that can't be written, or where an export could replace the user's files.

    `beside` are the other files that the run writes.
    """
    for path in filter(None, beside):
        if folder.resolve().is_relative_to(path.resolve()):
            raise FoldwiseError(f"{path} can't be both a file and the folder to export to.")
        if path.resolve().parent == folder.resolve() and _NAME.fullmatch(path.name):
            raise FoldwiseError(f"{path} is named like an exported file; give it another name.")
    check_folder(folder)
    _earlier_export(folder)


def export(sections: Mapping[str, Iterable[Block]], folder: Path) -> list[str]:
    """Write every plot as PDF and PNG and every table as CSV, and say what couldn't be drawn."""
    files, index, failures, counts = dict[str, bytes](), [], [], Counter[str]()
    for section, blocks in sections.items():
        exhibits = list(_exhibits(blocks, section))
        plots = Counter(title for title, block in exhibits if isinstance(block, Plot))
        for title, block in exhibits:
            kind = "figure" if isinstance(block, Plot) else "table"
            counts[kind] += 1
            # A title that several plots share tells none of them apart.
            about = block.result.view if isinstance(block, Plot) and plots[title] > 1 else ""
            stem = f"{kind}-{counts[kind]:02}-{_slug(about.rpartition('.')[2] or title)}"
            try:
                made = images_of(block) if isinstance(block, Plot) else {"csv": _sheet(block)}
            except Exception as error:
                failures.append(f"{stem} could not be exported ({first_sentence(error)}).")
                continue
            caption = block.caption if isinstance(block, Plot) else title
            for ending, content in made.items():
                files[name := f"{stem}.{ending}"] = content
                index.append([name, section, caption, sha256(content).hexdigest()])
    files[INDEX] = _index([[as_text(printable(cell)) for cell in row] for row in index])
    earlier = _earlier_export(folder)
    make_folder(folder)
    for path in earlier:  # the index last, so that it lists whatever an interruption leaves
        path.unlink()
    for name in sorted(files, key=lambda name: name != INDEX):
        with whole_file(folder / name) as draft:
            draft.write_bytes(files[name])
    return failures


def _exhibits(blocks: Iterable[Block], title: str) -> Iterator[tuple[str, Plot | TextTable]]:
    """Find the plots and tables, each with the nearest title above it."""
    for block in blocks:
        if isinstance(block, Heading):
            title = block.text
        elif isinstance(block, Folded):
            yield from _exhibits(block.blocks, block.title)
        elif isinstance(block, Plots):
            yield from _exhibits(block.plots, title)
        elif isinstance(block, Plot | TextTable):
            yield title, block


def _slug(title: str) -> str:
    """Keep to letters and digits, since a title may hold the user's text."""
    return "-".join(re.findall("[a-z0-9]+", title.lower())[:6])[:70] or "untitled"


def _sheet(table: TextTable) -> bytes:
    # A spreadsheet would take "-1 to 2" for a formula, and a true minus sign reads better than '.
    rows = [
        [name, *(_NEGATIVE.sub("\N{MINUS SIGN}", cell) for cell in cells)]
        for name, *cells in table.rows
    ]
    rows = [list(table.header), *rows] if any(table.header) else rows
    return _csv([[as_text(printable(cell)) for cell in row] for row in rows])


def _csv(rows: Sequence[Sequence[str]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # Excel needs the mark


def _index(rows: Sequence[Sequence[str]]) -> bytes:
    """End with a checksum of the rows above, which shows whether the index itself was edited."""
    return _csv([_HEADER, *rows, [INDEX, "", "", sha256(_csv(rows)).hexdigest()]])


def _earlier_export(folder: Path) -> list[Path]:
    """List an earlier export's files. Refuse any of such a name that it didn't leave as it is."""
    found = [each for each in sorted(folder.glob("*")) if _NAME.fullmatch(each.name)]
    contents = {e.name: e.read_bytes() for e in found if e.is_file() and not e.is_symlink()}
    lines = contents.get(INDEX, b"").decode("utf-8-sig", "replace").split("\r\n")
    try:
        rows = list(csv.reader(lines))[1:-2]
    except csv.Error:
        rows = []
    ours = {(row[0], row[-1]) for row in rows if row} | {(INDEX, sha256(_index(rows)).hexdigest())}
    unchanged = {
        name for name, each in contents.items() if (name, sha256(each).hexdigest()) in ours
    }
    if others := [each.name for each in found if each.name not in unchanged]:
        raise FoldwiseError(
            f"{folder} holds {listing(others, 3)}, which an export would replace, but which it "
            "didn't write or which changed since; move such files, or export to another folder."
        )
    return sorted(found, key=lambda each: each.name == INDEX)
