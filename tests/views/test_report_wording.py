"""What the page says of the choice, the methods and the settings."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from foldwise.studies.assess.result import Tuning
from foldwise.studies.table.named_models import recipe_for
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.views.report import page

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.normal(size=150), "b": RNG.uniform(1, 9, 150)})
FRAME["y"] = FRAME["a"] + RNG.normal(size=150)


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    monkeypatch.setattr(page, "svg_of", lambda *_: "<svg></svg>")


def words(report):
    return html.unescape(re.sub(r"<[^>]+>", "", report.html.partition("<body>")[2]))


def test_the_answer_gives_the_comparisons_own_difference_and_no_penalty_called_c():
    frame = FRAME.assign(y=FRAME["y"] > 0, b=FRAME["b"].mask(FRAME.index < 9))
    report = fw.report(frame, "y", cv=3, n_jobs=1)
    text, answer = words(report), " ".join(report.summary())
    verb, *ends = re.search(
        r"would (\w+) .* by (\S+) \(95% interval (\S+ to \S+)\)", answer
    ).groups()
    assert report.choice["model"] == "logistic"
    assert verb == ("worsen" if report.comparison.best == "logistic" else "improve")
    assert "{} ({})".format(*ends) in text
    assert f"penalty λ = {1 / report.choice['C']:.3g}" in text
    assert not re.search(r"\bC ?=", text)
    for said in ("(ICI)", "stopped early", "were raced", "Boosting kept the gaps", "at most 5%"):
        assert said in text


def test_the_methods_name_the_terms_and_the_filling():
    frame = FRAME.assign(b=FRAME["b"].mask(FRAME.index < 9))
    asked = {"spline": "a", "log": "b+1", "interaction": "a:b", "impute": "model"}
    text = words(fw.report(frame, "y", models="linear", cv=3, **asked))
    knots = re.search(r"knots on all rows at (\S+), (\S+), (\S+) and (\S+)\)", text).groups()
    expected = frame["a"].quantile([0.05, 0.35, 0.65, 0.95])
    np.testing.assert_allclose(np.array(knots, float), expected, rtol=1e-3)
    for said in ("'b' plus 1", "of 'a' and 'b'", "on the other predictors", "unpenalised linear"):
        assert said in text
    assert "raced" not in text and "by the median" not in text


def test_rows_too_few_for_a_setting_are_put_in_words():
    text = words(fw.report(FRAME.drop(columns="a"), "y", models="knn", cv=3))
    assert "too few to fit" in text and "n_neighbors" not in text


@pytest.mark.parametrize("model", ["knn", "pcr"])
def test_a_named_grid_fits_every_training_set(model):
    frame = FRAME.assign(g=[0] * 120 + [1] * 15 + [2] * 15, kind=["p", "q"] * 74 + ["r", "s"])
    problem = problem_of(frame, Roles("y", group="g"))
    recipe = recipe_for(model, problem)
    found = fw.curve(recipe.estimator, problem.X, problem.y, recipe.grid, **problem.keywords)
    assert np.isfinite(found.scores).all() and len(found.scores) > 2


def test_rounding_is_not_called_optimism():
    found = fw.assess(Ridge(), FRAME[["a"]], FRAME["y"], cv=3)
    said = [repr(replace(found, tuning=Tuning({}, found.score - e, e))) for e in (1e-16, 0.01)]
    assert ["optimistic" in each for each in said] == [False, True]


def test_wild_scores_do_not_hide_a_curves_minimum():
    found = fw.curve(KNeighborsRegressor(), FRAME[["a"]], FRAME["y"], {"n_neighbors": range(1, 20)})
    scores = np.r_[20 * found.scores.min(), found.scores[1:]]
    low, high = replace(found, scores=scores).plot(Figure().subplots()).get_ylim()
    assert low < scores.min() < np.median(scores) < high < 3 * scores.min()


def test_mae_is_not_advised_for_counts():
    counts = np.random.default_rng(0).negative_binomial(0.1, 0.02, 150)
    notes = " ".join(fw.assess(Ridge(), FRAME[["a"]], counts).notes)
    assert "worst rows" in notes and "mae" not in notes
