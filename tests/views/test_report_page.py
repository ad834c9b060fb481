"""The report in a browser: offline, whole at every width, and with users' text left as text."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

import foldwise as fw

sync_api = pytest.importorskip("playwright.sync_api")

AWKWARD = ["<script>", "$x$", "[red]", "=1+1"]
LONG = "a_name_without_any_break_" * 4
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PRINTED_WIDTH = 680  # A4 less the page's margins, in CSS pixels

# Lists whatever sticks out: of the page, of its drawing, or, where nothing scrolls, of its table.
CUT_OFF = """(scrolls) => {
  const found = [], box = (each) => each.getBoundingClientRect();
  const outside = (a, b) => a.left < b.left - 1 || a.right > b.right + 1
      || a.top < b.top - 1 || a.bottom > b.bottom + 1;
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) found.push("the page");
  for (const svg of document.querySelectorAll("svg")) {
    if (outside(box(svg), box(document.body)) || box(svg).width < 250) found.push(svg.ariaLabel);
    for (const text of svg.querySelectorAll("text"))
      if (outside(box(text), box(svg))) found.push(text.textContent);
  }
  for (const table of scrolls ? [] : document.querySelectorAll(".table"))
    if (table.scrollWidth > table.clientWidth + 1) found.push(table.textContent.slice(0, 60));
  return found;
}"""
BROKEN_LINKS = """() => [...document.querySelectorAll("[href^='#'], [clip-path]")]
  .map((each) => (each.getAttribute("clip-path") ?? each.getAttribute("href")).match(/#([^)]*)/)[1])
  .filter((id) => !document.getElementById(id))"""


@pytest.fixture(scope="module")
def browser():
    if (path := shutil.which(os.environ.get("CHROMIUM", "chromium"))) is None:
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture(scope="module", params=["classes", "numbers", "survival"])
def opened(request, browser, tmp_path_factory):
    """Return a report's page, with the requests and errors that opening it caused."""
    rng, n = np.random.default_rng(0), 240
    frame = pd.DataFrame(rng.normal(size=(n, 5)), columns=[*AWKWARD, LONG])
    frame["</svg><img src=x>"] = rng.choice(['" id="a', "<!--", "{{ 1 }}", "中文"], n)
    frame["site"], signal = np.resize(AWKWARD, n), frame["$x$"] + rng.normal(size=n)
    path, target = tmp_path_factory.mktemp("report") / "report.html", "</title><script>"
    if request.param == "classes":
        frame[target] = np.where(signal > 0, "<script>", "$x$")
        keywords = {"event": "<script>", "models": "logistic,lda"}
    elif request.param == "survival":
        frame[target] = rng.choice(["<script>", "$x$", "[red]"], n)
        frame["$<b>$"] = np.exp(signal)
        keywords = {"followup": "$<b>$", "event": "<script>", "competing": "$x$", "horizon": 1}
    else:
        frame[target], keywords = signal, {"models": "knn"}
    fw.report(frame, target, path, site="site", subgroups="site", cv=3, n_jobs=1, **keywords)
    page, events = browser.new_page(), []
    page.on("request", lambda each: each.url == path.as_uri() or events.append(each.url))
    page.on("console", lambda each: events.append(each.text))
    page.on("pageerror", lambda each: events.append(str(each)))
    page.goto(path.as_uri())
    yield page, events
    page.close()


@pytest.mark.parametrize(
    ("media", "width"), [("screen", 1280), ("screen", 360), ("print", PRINTED_WIDTH)]
)
def test_nothing_is_fetched_or_cut_off(opened, media, width):
    page, events = opened
    page.emulate_media(media=media)
    page.eval_on_selector_all("details", "all => all.forEach((each) => each.open = true)")
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("figure").count() == page.locator("figure > svg").count() >= 7
    assert page.evaluate(CUT_OFF, width < PRINTED_WIDTH) == []
    if media == "print":
        assert page.pdf(format="A4").startswith(b"%PDF")
    assert events == []


def test_the_answer_fits_on_the_first_screen(opened):
    page, _ = opened
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 800})
    box = page.locator("#answer > p").last.bounding_box()
    assert box["y"] + box["height"] < 800


def test_users_text_stays_text(opened):
    page, _ = opened
    assert page.locator("script, img").count() == 0
    assert page.title() == page.inner_text("h1")
    assert page.title().removesuffix(" = <script> by time 1") == "Predicting </title><script>"
    in_tables = page.locator("tbody th").all_text_contents()
    in_plots = page.locator("svg text").all_text_contents()
    for text in AWKWARD:
        assert text in in_tables
        assert f"site: {text}" in in_tables
        assert text in in_plots
        assert f"{text} (60)" in in_plots


def test_drawings_share_no_ids(opened):
    page, _ = opened
    ids = page.eval_on_selector_all("[id]", "all => all.map((each) => each.id)")
    assert len(ids) == len(set(ids)) > 100
    assert page.evaluate(BROKEN_LINKS) == []
