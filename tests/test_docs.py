"""The manual's examples run, its links lead somewhere, and it names all that there is."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

import foldwise as fw
from foldwise.cli.app import app
from foldwise.engine.family import load
from foldwise.families import FAMILIES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")


def examples_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples_of, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples" / "auto.csv").write_bytes((ROOT / "examples" / "auto.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples_of(page)), {"__name__": "example"})
    pyplot.close("all")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_commands_in_the_manual_parse():
    blocks = re.findall(r"^```sh\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
    lines = re.findall(r"\bfoldwise (\w.*?)(?: > .*)?$", "".join(blocks).replace("\\\n", ""), re.M)
    assert len(lines) > 20
    for line in lines:
        app.parse_args(shlex.split(line), exit_on_error=False)


def test_every_command_and_option_is_documented(command):
    commands = [name for name in app if not name.startswith("-")]
    options = set(re.findall(r"--[a-z][a-z-]+", "".join(command(c, "--help")[1] for c in commands)))
    assert {"show", "validate"} <= set(commands) and {"--as", "--export"} <= options
    named = [*(f"foldwise {name}" for name in commands), *options]
    assert [name for name in named if not re.search(rf"{name}\b", MANUAL)] == []


def test_every_public_name_exists_and_is_documented():
    api = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [
        name for name in fw.__all__ if not (getattr(fw, name) and re.search(rf"\b{name}\b", api))
    ] == []


def test_the_table_of_shortcuts_is_the_planners():
    shortcuts = dict.fromkeys(load(name) for family in FAMILIES for name in family.shortcuts)
    table = "\n".join(f"| {each.name} | {each.covers} | {each.method} |" for each in shortcuts)
    assert table in (ROOT / "docs" / "shortcuts.md").read_text("utf-8"), table
