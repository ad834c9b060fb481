"""A page's figures and tables as files, and the user's own files beside them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import foldwise as fw
from foldwise.common.display import TextTable
from foldwise.studies.report.residuals import residuals_of
from foldwise.views.report import export as exporting
from foldwise.views.report import page
from foldwise.views.report.blocks import Folded, Heading, Plot, Plots
from foldwise.views.report.export import check_export, export

TABLE = TextTable(["name", "=head"], [["=1+1", "-0.5 (-1 to 2)"], ["\N{EM SPACE}@x ≤", "-3"]])


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.random.default_rng(0).normal(size=(60, 2)).round(3)
    pd.DataFrame(rows, columns=["x", "y"]).to_csv("t.csv", index=False)
    return "t.csv"


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def test_blocks_become_files_for_print(tmp_path):
    values = np.arange(40.0)
    bands = residuals_of(pd.DataFrame({"row": range(40), "y": values % 7, "prediction": values}))
    blocks = [Plots([Plot(bands, "=caption")]), Heading("../a: b"), TABLE, Folded("中文", [TABLE])]
    assert export({"Errors?": ["words", *blocks]}, tmp_path) == []
    figure = "figure-01-errors"
    tables = ["table-01-a-b.csv", "table-02-untitled.csv"]
    assert names(tmp_path) == [f"{figure}.pdf", f"{figure}.png", "index.csv", *tables]
    pdf = (tmp_path / f"{figure}.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    with Image.open(tmp_path / f"{figure}.png") as png:
        assert png.width > 1500 and round(png.info["dpi"][0]) == 300
    assert list(csv.reader(io.StringIO((tmp_path / tables[0]).read_text("utf-8-sig")))) == [
        ["name", "'=head"],
        ["'=1+1", "\N{MINUS SIGN}0.5 (-1 to 2)"],
        ["'\N{EM SPACE}@x ≤", "-3"],
    ]
    assert pd.read_csv(tmp_path / "index.csv")["caption"][0] == "'=caption"


def test_an_export_replaces_only_its_own_files(tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    export({"One, and\nmore": [TABLE], "Two": [TABLE]}, tmp_path)
    export({"Three": [TABLE]}, tmp_path)
    assert names(tmp_path) == ["index.csv", "notes.csv", "table-01-three.csv"]


@pytest.mark.parametrize("name", ["table-01-one.csv", "index.csv", "figure-01-mine.png"])
def test_an_edited_or_foreign_file_is_refused(tmp_path, name):
    export({"One": [TABLE]}, tmp_path)
    with (tmp_path / name).open("ab") as stream:
        stream.write(b"mine\r\n")
    for attempt in (check_export, lambda folder: export({"One": [TABLE]}, folder)):
        with pytest.raises(fw.FoldwiseError, match=name):
            attempt(tmp_path)
    assert (tmp_path / name).read_bytes().endswith(b"mine\r\n")


def test_the_command_exports_all_that_the_page_shows(command, file, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "svg_of", lambda *_: "<svg></svg>")
    monkeypatch.setattr(exporting, "images_of", lambda _: {"pdf": b"", "png": b""})
    options = "--target", "y", "--model", "ridge", "--output", "a/b/r.html", "--export", "a/b"
    assert command("report", file, *options)[0] == 0
    folder = tmp_path / "a" / "b"
    html = (folder / "r.html").read_text("utf-8")
    assert len([*folder.glob("figure*.pdf")]) == html.count("<figure>") > 2
    assert len([*folder.glob("table*.csv")]) == html.count("<table>") > 2


@pytest.mark.parametrize(
    ("folder", "message"),
    [("t.csv", "not a folder"), ("t.csv/in", "not a folder"), ("r.html", "both a file and")],
)
def test_a_bad_folder_is_refused_before_the_work(file, tmp_path, folder, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.report(file, "no such target", "r.html", export=folder)
    assert names(tmp_path) == ["t.csv"]
