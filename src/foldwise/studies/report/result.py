"""A finished report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from platform import python_version

import pandas as pd

from foldwise import __version__
from foldwise.common.display import Summary
from foldwise.common.errors import FoldwiseError
from foldwise.common.output import check_writable, make_folder, whole_file
from foldwise.common.result import BY_ROW, Result
from foldwise.studies.report.contents import Contents

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")
_OTHER_FORMATS = (".pdf", ".doc", ".docx", ".csv", ".tsv", ".xls", ".xlsx", ".ods", ".sav", ".dta")


@dataclass(frozen=True, eq=False, repr=False)
class Report(Contents, Result):
    """The page as `html`, and the figures behind it. It prints as the opening answer."""

    command: str
    versions: dict[str, str]
    notes: tuple[str, ...]
    html: str = field(metadata=BY_ROW)  # too long for `to_dict`

    view = "report"

    def summary(self) -> Summary:
        from foldwise.views.report.answer import answer_of

        return answer_of(self)

    def to_frame(self) -> pd.DataFrame:
        """Return the headline figures, a row for each metric."""
        return self.headline.to_frame()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe title="Report" sandbox srcdoc="{escape(self.html)}" '
            'style="width: 100%; height: 48em; border: 1px solid #ddd"></iframe>'
        )


def check_page(output: Path, inputs: Sequence[Path], export: Path | None = None) -> None:
    """Refuse, before the work, a path that can't be written or that promises another format.

    The page may go in the folder to `export` to, even if that is yet to be made.
    """
    if export is None or export.exists() or output.resolve().parent != export.resolve():
        check_writable(output, inputs)
    if output.suffix.lower() in _OTHER_FORMATS:
        raise FoldwiseError(
            f"A report is a web page, not a {output.suffix} file; end its name with .html, "
            "and print it from a browser for a PDF."
        )


def check_export(folder: Path, beside: Sequence[Path | None]) -> None:
    """Refuse, before the work, a folder that can't take the figures and tables."""
    from foldwise.views.report import export

    export.check_export(folder, beside)


def written(
    contents: Contents,
    command: str,
    output: str | PathLike[str] | None,
    folder: Path | None = None,
) -> Report:
    """Make the page and write it, and export its figures and tables to `folder`."""
    from foldwise.views.report.export import export
    from foldwise.views.report.page import page_of, sections_of

    versions = {"foldwise": __version__, "Python": python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    made = Report(
        **vars(contents),
        command=command,
        versions=versions,
        notes=(*contents.data.open_points, *contents.data.remarks, *contents.headline.notes),
        html=page_of(contents, command, versions),
    )
    if folder is not None:
        make_folder(folder)
    if output is not None:
        with whole_file(Path(output)) as draft:
            draft.write_text(made.html, encoding="utf-8", errors="backslashreplace")
    if folder is None:
        return made
    failures = export(sections_of(contents, command, versions), folder)
    return replace(made, notes=(*made.notes, *failures))
