import re
import runpy
from itertools import combinations
from pathlib import Path

import pytest
from matplotlib import pyplot
from matplotlib.text import Text

from foldwise.cli.demo import scripts
from foldwise.views.plots.style import styled

DOCS = Path(__file__).parents[2] / "docs"
DECIMAL = r"\d+\.\d+"


def caption_of(name):
    sections = (DOCS / "gallery.md").read_text(encoding="utf-8").split("\n## ")[1:]
    (section,) = [each for each in sections if f"`foldwise demo {name}`" in each]
    return section


def drawn_texts(figure):
    """Return the words that drawing the figure sets, each with its box."""
    drawn, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[text] = text.get_window_extent(renderer).padded(-1)

    with styled():
        figure.draw_without_rendering()  # settles the layout
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Text, "draw", record)
            figure.canvas.draw()
    return [(text.get_text(), box) for text, box in drawn.items()]


@pytest.mark.parametrize("name", scripts())
def test_a_script_runs_by_itself_and_shows_what_its_caption_says(
    name, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pyplot, "show", lambda: None)
    runpy.run_path(str(scripts()[name]), run_name="__main__")
    figure = pyplot.gcf()
    texts = drawn_texts(figure)
    pyplot.close(figure)
    assert texts and not list(tmp_path.iterdir())
    cut_off = [words for words, box in texts if figure.bbox.count_contains(box.corners()) < 4]
    overlapping = [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)]
    assert (cut_off, overlapping) == ([], [])

    printed = [float(each) for each in re.findall(DECIMAL, capsys.readouterr().out)]
    assert (DOCS / "figures" / f"{name}.png").exists()
    for quoted in re.findall(DECIMAL, caption_of(name)):
        rounding = 0.51 * 10 ** -len(quoted.partition(".")[2])
        assert any(abs(float(quoted) - each) <= rounding for each in printed), quoted


def test_demo_overwrites_only_a_file_that_was_named(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fits.png").write_text("mine")
    status, out, err = command("demo", "fits")
    assert (status, Path("fits.png").read_text()) == (0, "mine")
    assert "Degree 15" in out and "Drew fits-2.png" in err
    assert Path("fits-2.png").read_bytes().startswith(b"\x89PNG")
    assert command("demo", "FITS.py", "--plot", "fits.png")[0] == 0
    assert Path("fits.png").read_bytes().startswith(b"\x89PNG")


def test_demo_lists_the_gallery(command):
    status, out, _ = command("demo", "--list")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()[1:]] == list(scripts())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bias-varience"], "did you mean 'bias-variance'"),
        (["../tests/conftest"], "There is no demo"),
        (["fits", "--json"], "drop --json"),
        (["fits", "--plot", "fits.docx"], "kind of image"),
    ],
)
def test_demo_refuses_bad_input(command, arguments, words):
    status, out, err = command("demo", *arguments)
    assert (status, out) == (2, "")
    assert words in err
