"""An audit's random-effects means, from the rows up."""

import io

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.inference.random_effects import random_effects
from foldwise.views.plots import figure_of


def rows(sizes=(300, 500, 800, 400)):
    rng, sites = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(size=(len(sites), 2))
    linear = (0.6 + 0.4 * sites) * X[:, 0] + 0.4 * (sites % 2)
    return X, 1 * (rng.random(len(X)) < expit(linear)), sites


def textbook(y, risks):
    """Return each figure and its standard error, on the scale that it is pooled on."""
    is_right = risks[y == 1, None] > risks[y == 0]
    auc = is_right.mean()
    delong = sum(each.var(ddof=1) / len(each) for each in (is_right.mean(0), is_right.mean(1)))
    fit = sm.Logit(y, sm.add_constant(logit(risks))).fit(disp=0, cov_type="HC0")
    ratio = y.sum() / risks.sum()
    return {
        "auc": (logit(auc), delong**0.5 / (auc * (1 - auc))),
        "calibration_slope": (fit.params[1], fit.bse[1]),
        "observed_expected": (np.log(ratio), np.linalg.norm(y - ratio * risks) / y.sum()),
    }


def test_the_means_pool_the_textbook_figures():
    X, y, sites = rows()
    model, figures = LogisticRegression(solver="newton-cholesky", tol=1e-12), []
    audit = fw.audit(model, X, y, sites, cv=2)
    for here in sites == np.arange(4)[:, None]:
        figures.append(
            textbook(y[here], model.fit(X[~here], y[~here]).predict_proba(X[here])[:, 1])
        )
    for name, back in {
        "auc": expit,
        "calibration_slope": float,
        "observed_expected": np.exp,
    }.items():
        values, errors = np.transpose([each[name] for each in figures])
        effects = [each.effects[name] for each in audit.sites]
        assert [each.value for each in effects] == pytest.approx(values, abs=1e-6)
        assert [each.standard_error for each in effects] == pytest.approx(errors, rel=0.01)
        found, expected = audit.random_effects[name], random_effects(values, errors)
        steps = 0, expected.reach(0.95), -expected.tau
        assert [found.score, found.interval.high, found.spread[0]] == pytest.approx(
            [back(expected.mean + each) for each in steps], rel=0.005
        )


@pytest.mark.parametrize(
    ("offset", "last"), [(0, "calibration_intercept"), (9, "observed_expected")]
)
def test_numbers_pool_their_metric_and_a_ratio_only_of_amounts(offset, last):
    X, y, sites = rows()
    audit = fw.audit(LinearRegression(), X, X[:, 1] + y + offset, sites, metric=["mse", "rmse"])
    assert list(audit.random_effects) == ["mse", "calibration_slope", last]
    roots = audit["rmse"].random_effects["rmse"]
    assert roots.score**2 == pytest.approx(audit.random_effects["mse"].score)


def test_a_perfect_site_is_pooled_but_does_not_take_over():
    X, y, sites = rows((300, 300, 300, 40))
    y[sites == 3] = X[sites == 3, 0] > 1.2
    audit = fw.audit(LogisticRegression(), X[:, :1], y, sites, cv=2)
    assert audit.sites[3].score == 1 and 0 < audit.sites[3].effects["auc"].weight < 0.1


def test_certain_probabilities_bound_no_slope():
    audit = fw.audit(DecisionTreeClassifier(random_state=0), *rows(), cv=2)
    assert list(audit.random_effects) == ["auc", "observed_expected"]
    assert not any(each.calibration_slope.interval for each in audit.sites)
    assert audit.calibration == "shifts" and "exactly 0 or 1" in audit.notes[0]


@pytest.mark.parametrize("interval", ["auto", None])
def test_the_forest_plot_shows_each_site_and_mean(interval):
    audit = fw.audit(LogisticRegression(), *rows(), cv=2, interval=interval)
    figure = figure_of(audit.part("forest"))
    figure.savefig(io.BytesIO(), format="svg")
    for ax, mean in zip(figure.axes, audit.random_effects.values(), strict=False):
        assert ax.get_xlabel() == mean.words()
    squares = figure.axes[0].collections[1].get_offsets()[:, 0]
    assert squares.tolist() == [each.score for each in audit.sites]
