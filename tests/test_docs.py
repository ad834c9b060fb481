"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from matplotlib import pyplot

import foldwise as fw
from foldwise.engine.family import load
from foldwise.families import FAMILIES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples_of, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples" / "auto.csv").write_bytes((ROOT / "examples" / "auto.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples_of(page)), {"__name__": "example"})
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_exist(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_public_name_exists_and_is_documented():
    api = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [
        name for name in fw.__all__ if not (getattr(fw, name) and re.search(rf"\b{name}\b", api))
    ] == []


def test_the_table_of_shortcuts_is_the_planners():
    shortcuts = dict.fromkeys(load(name) for family in FAMILIES for name in family.shortcuts)
    table = "\n".join(f"| {each.name} | {each.covers} | {each.method} |" for each in shortcuts)
    assert table in (ROOT / "docs" / "shortcuts.md").read_text("utf-8"), table
