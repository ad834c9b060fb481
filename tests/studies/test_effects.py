import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.linear_model import LogisticRegression

import foldwise as fw
from foldwise.studies.report.effects import effects_of
from foldwise.studies.report.enough import r2_of_concordance
from foldwise.tables.checks.sample_size import for_classes, for_numbers, for_times
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.views.plots import figure_of

# R's rms, for rcs(weight, 4) + log(horsepower) + year * origin. From summary: weight, horsepower,
# year in the US, and Japan in 1973. From contrast: the curve's two ends, against the median weight.
RMS = {
    "linear": [
        [-9.137204, -10.390221, -7.884187],
        [-1.979503, -2.959855, -0.999151],
        [3.781746, 3.108919, 4.454574],
        [-0.219248, -1.512101, 1.073605],
        [8.120222, 6.632074, 9.608371],
        [-5.362405, -6.984179, -3.740630],
    ],
    "logistic": [
        [-1.452562, -2.532667, -0.372456],
        [-1.320594, -2.320645, -0.320544],
        [1.485022, 0.838358, 2.131686],
        [0.451932, -0.601081, 1.504945],
        [1.638939, 0.120124, 3.157753],
        [-2.102197, -4.702192, 0.497797],
    ],
    "cox": [
        [3.272273, 2.685584, 3.858962],
        [0.763476, 0.348141, 1.178811],
        [-1.610764, -1.919569, -1.301959],
        [-0.419211, -0.945086, 0.106664],
        [-1.834898, -2.462853, -1.206944],
        [4.460287, 3.622423, 5.298152],
    ],
}


def figures(effects):
    return {(e.predictor, e.comparison): [e.estimate, e.low, e.high] for e in effects.contrasts}


def cohort(n=300):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 9, n), "job": rng.choice([*"aab"], n)})
    return table.assign(y=1 * (table.age + rng.normal(0, 15, n) > 60))


@pytest.mark.parametrize("model", RMS)
def test_contrasts_and_curves_equal_rms(auto, model):
    auto = auto.dropna()
    i, features = np.arange(len(auto)), ["weight", "horsepower", "year", "origin"]
    y = {"linear": auto.mpg, "logistic": 1 * (auto.mpg + (i % 7 - 3) * 3 > 23), "cox": i % 4 != 0}
    table = auto.assign(origin=auto.origin.map({1: "us", 2: "eu", 3: "jp"}), y=y[model])
    asked = {"spline": ["weight"], "log": ["horsepower"], "interaction": ["year:origin"]}
    asked |= {"followup": "mpg"} if model == "cox" else {}
    problem = problem_of(table, Roles("y", features=features, group="none", **asked))
    effects = effects_of(problem, 0.95, model, 0)[1]
    found, curves = figures(effects), {each.predictor: each for each in effects.curves.curves}
    weight = curves["weight"]
    ours = [
        found["weight", "3614.8 vs 2225.2"],
        found["horsepower", "126 vs 75"],
        found["year", "79 vs 73, at origin = us"],
        found["origin", "jp vs us, at year = 73"],
        *np.column_stack([weight.estimates, weight.low, weight.high])[[0, -1]],
    ]
    np.testing.assert_allclose(ours, RMS[model], atol=2e-5)
    assert {*curves} == {"weight", "horsepower"}
    scale = "linear" if model == "linear" else "log"
    assert figure_of(effects).axes[0].get_xscale() == scale
    assert [ax.get_yscale() for ax in figure_of(effects.curves).axes] == [scale] * 2


@pytest.mark.parametrize("rows", [2, 8, 140])
def test_a_label_that_separates_costs_only_its_own_ratio(rows):
    table = cohort()
    table.loc[: rows - 1, ["job", "y"]] = "pilot", 1
    effects = effects_of(problem_of(table, Roles("y")), 0.95, "logistic", 0)[1]
    fit, found = smf.logit("y ~ age + job", table[rows:]).fit(disp=0), figures(effects)
    expected = [fit.params["job[T.b]"], *fit.conf_int().loc["job[T.b]"]]
    np.testing.assert_allclose(found["job", "b vs a"], expected, atol=1e-6)
    assert np.isnan(found["job", "pilot vs a"]).all() if rows > 5 else "pilot" not in str(effects)


def test_a_label_without_events_costs_only_its_own_ratio():
    table = cohort().assign(days=np.random.default_rng(1).exponential(99, 300))
    table.loc[:7, ["job", "y"]] = "pilot", 0
    found, without = (
        effects_of(problem_of(each, Roles("y", followup="days")), 0.95, "cox", 0)[1]
        for each in (table, table[8:])
    )
    np.testing.assert_allclose(figures(found)["job", "b vs a"], figures(without)["job", "b vs a"])


def test_an_interaction_with_empty_cells_gives_the_differences_that_exist():
    cells = [("a", "x"), ("a", "y"), ("a", "x"), ("b", "y"), ("c", "x")] * 12
    table = pd.DataFrame(cells, columns=["kind", "place"])
    table["y"] = np.random.default_rng(0).normal(size=60)
    problem = problem_of(table, Roles("y", interaction=["kind:place"]))
    found = figures(effects_of(problem, 0.95, "linear", 0)[1])
    means = table.groupby(["kind", "place"]).y.mean()
    assert found["kind", "b vs a, at place = y"][0] == pytest.approx(means.b.y - means.a.y)
    assert ("kind", "b vs a, at place = x") not in found


def test_the_page_has_curves_pooled_ratios_and_the_least_rows():
    table = cohort()
    table.loc[::4, "age"] = np.nan
    report = fw.report(table, "y", models="additive", cv=3)
    assert (report.effects.imputed_rows, len(report.effects.curves.curves)) == (75, 1)
    loss = report.headline["log_loss"]
    r2 = 1 - np.exp(2 * (loss.score - loss.baseline))
    least = for_classes(4, r2, table.y.mean()).rows
    for words in ("Rubin", "unpenalised logistic", "has a penalty", f"at least {least} rows"):
        assert words in report.html
    assert report.sample_size.r2 == pytest.approx(r2) and "could not be drawn" not in report.html


def test_coefficients_plot_ratios_on_a_log_axis():
    table = cohort()
    result = fw.coefficients(LogisticRegression(C=np.inf), table[["age"]], table.y)
    (ax,) = figure_of(result).axes
    assert ax.get_xscale() == "log"
    np.testing.assert_allclose(ax.lines[0].get_xdata(), np.exp(result.estimates[1:]))


def test_minimum_sample_sizes_equal_pmsampsize():
    """The first of each kind is a worked example of that package and of Riley's papers."""
    classes = [(24, 0.288, 0.174), (30, 0.05, 0.05), (20, 0.5, 0.4), (2, 0.2, 0.5)]
    assert [for_classes(*each).rows for each in classes] == [662, 5249, 378, 385]
    times = [(30, 0.051, 0.065 * 2.07, 2.07, 2), (30, 0.6, 0.3, 3, 2)]
    assert [for_times(*each).rows for each in times] == [5143, 515]
    numbers = [(25, 0.2, 0.6 / 1.9), (20, 0.9, 8.7 / 26.7), (60, 0.7, 8.7 / 26.7)]
    assert [for_numbers(*each).rows for each in numbers] == [918, 254, 428]


def test_concordance_gives_about_the_likelihood_s_r2():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    time, end = rng.exponential(np.exp(-0.7 * x[:, 0])), rng.exponential(1, 3000)
    time, status = np.minimum(time, end), time < end
    fit = smf.phreg("time ~ x", pd.DataFrame({"time": time, "x": x[:, 0]}), status=status).fit()
    expected = 1 - np.exp(-2 * (fit.llf - fit.model.loglike(np.zeros(1))) / 3000)
    concordance = fw.assess(fw.Cox(), x, fw.survival(time, status), cv=2).score
    assert r2_of_concordance(concordance, status.mean()) == pytest.approx(expected, rel=0.15)
