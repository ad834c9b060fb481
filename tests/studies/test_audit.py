"""The audit's scores against plain loops, and its intervals against closed forms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from audit_loop import auc_within_pieces, on_all_rows, plain_audit
from refitting import fitted
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from foldwise.inference.intervals.new_site import new_site_range
from foldwise.metrics import BUILT_IN
from foldwise.studies.audit import transfer

EXACT_LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-12)


def rows_at_sites(classes, sizes=(40, 55, 70), seed=0):
    rng = np.random.default_rng(seed)
    sites = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(sites), 3)) + 0.3 * sites[:, None]
    y = X @ [1, -1, 0.5] + 0.6 * (sites - 1) * (1 + X[:, 0]) + rng.normal(size=len(sites))
    return X, 1 * (y > 0) if classes else y, sites, rng.integers(0, 3, len(sites))


def fitter(model, X, y, probability=False, weights=None):
    def fit(train):
        found = fitted(model, X, y, train, weights)
        if probability:
            return lambda rows: found.predict_proba(X[rows])[:, 1]
        return lambda rows: found.predict(X[rows])

    return fit


def assert_equals_loop(audit, fit, score, sites, folds, rtol=1e-8):
    scores, matrix = plain_audit(fit, score, sites, folds)
    assert list(audit.scenarios) == list(scores)
    found = [each.score for each in audit.scenarios.values()]
    np.testing.assert_allclose(found, [each.mean() for each in scores.values()], rtol=rtol)
    np.testing.assert_allclose([s.score for s in audit.sites], scores["leave_site_out"], rtol=rtol)
    np.testing.assert_allclose(audit.transfer, matrix, rtol=rtol)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), Ridge(5)),
        make_pipeline(SimpleImputer(), DecisionTreeRegressor(max_depth=1, random_state=0)),
    ],
)
def test_regression_equals_a_plain_loop(model, is_weighted):
    X, y, sites, folds = rows_at_sites(classes=False)
    weights = np.random.default_rng(1).uniform(-0.3, 3, len(y)).clip(0) if is_weighted else None
    functions = {"mse": metrics.mean_squared_error, "r2": metrics.r2_score}
    audit = fw.audit(
        model, X, y, sites, cv=fw.given(folds), metric=list(functions), sample_weight=weights
    )
    for name, function in functions.items():
        score = on_all_rows(function, y, weights)
        assert_equals_loop(audit[name], fitter(model, X, y, weights=weights), score, sites, folds)
    score = on_all_rows(functions["mse"], y, weights)
    plain, _ = plain_audit(fitter(DummyRegressor(), X, y, weights=weights), score, sites, folds)
    for name, scenario in audit.scenarios.items():
        assert scenario.baseline == pytest.approx(plain[name].mean())
    np.testing.assert_allclose([each.own_mean for each in audit.sites], plain["in_sample"])
    np.testing.assert_allclose([each.baseline for each in audit.sites], plain["leave_site_out"])


def test_classes_equal_a_plain_loop():
    X, y, sites, folds = rows_at_sites(classes=True)
    names = ["auc", "log_loss", "error"]
    audit = fw.audit(EXACT_LOGISTIC, X, y, sites, cv=PredefinedSplit(folds), metric=names)
    by_probability, error = (
        fitter(EXACT_LOGISTIC, X, y, True),
        on_all_rows(metrics.zero_one_loss, y),
    )
    assert_equals_loop(audit, by_probability, auc_within_pieces(y), sites, folds)
    log_loss = on_all_rows(metrics.log_loss, y)
    assert_equals_loop(audit["log_loss"], by_probability, log_loss, sites, folds, rtol=1e-6)
    assert_equals_loop(audit["error"], fitter(EXACT_LOGISTIC, X, y), error, sites, folds)
    plain, _ = plain_audit(fitter(DummyClassifier(), X, y), error, sites, folds)
    for name in ("in_sample", "site_to_site", "leave_site_out"):
        assert audit["error"].scenarios[name].baseline == pytest.approx(plain[name].mean())


def test_tuning_leaves_out_sites_and_else_folds():
    X, y, sites, folds = rows_at_sites(classes=False)
    alphas = [0.1, 10, 40, 150]

    def fit(train):
        parts = (sites if np.ptp(sites[train]) else folds)[train]

        def error(alpha):
            pieces = [(train[parts != k], train[parts == k]) for k in np.unique(parts)]
            guesses = [(b, fitter(Ridge(alpha), X, y)(a)(b)) for a, b in pieces]
            return on_all_rows(metrics.mean_squared_error, y)(guesses)

        return fitter(Ridge(min(alphas, key=error)), X, y)(train)

    audit = fw.audit(fw.Tuned(Ridge(), {"alpha": alphas}), X, y, sites, cv=fw.given(folds))
    assert_equals_loop(audit, fit, on_all_rows(metrics.mean_squared_error, y), sites, folds)


class Spy(RegressorMixin, BaseEstimator):
    """Records the rows, given as X, that each fit trains on and then predicts."""

    calls = []  # noqa: RUF012

    def __init__(self, inner=False):
        self.inner = inner

    def fit(self, X, y):
        self.rows_ = X[:, 0].astype(int)
        return self

    def predict(self, X):
        self.calls.append((self.inner, self.rows_, X[:, 0].astype(int)))
        return np.full(len(X), 100.0 * self.inner)


def spied(model, sites, **keywords):
    Spy.calls.clear()
    rows = np.arange(len(sites))
    fw.audit(model, rows[:, None], np.sin(rows), sites, n_jobs=1, **keywords)
    return Spy.calls


def test_many_sites_are_tuned_in_folds_of_whole_sites():
    sites = np.repeat(np.arange(13), 12)
    calls = spied(fw.Tuned(Spy(), {"inner": [False, True]}), sites, cv=2)
    left_out = [(a, b) for inner, a, b in calls if inner and len(a) + len(b) == 12 * 12]
    assert len(left_out) == 13 * 10
    assert not any(np.isin(sites[b], sites[a]).any() for a, b in left_out)


def test_groups_stay_whole_and_the_control_is_as_large_as_a_site():
    sites, groups = np.repeat(np.arange(3), 60), np.arange(180) // 3
    calls = [(a, b) for _, a, b in spied(Spy(), sites, groups=groups, cv=4) if len(b) < 180]
    assert len(calls) == 3 + 4 + 4 + 3 * 4
    assert not any(np.isin(groups[b], groups[a]).any() for a, b in calls)
    mixed = sorted(len(a) for a, _ in calls if len(set(sites[a])) == 3)
    assert mixed == [60] * 4 + [135] * 4


def test_a_kernel_is_cut_to_the_rows_in_use():
    X, y, sites, _ = rows_at_sites(classes=False)
    linear = fw.audit(SVR(kernel="linear", tol=1e-9), X, y, sites, cv=2)
    kernel = fw.audit(SVR(kernel="precomputed", tol=1e-9), X @ X.T, y, sites, cv=2)
    np.testing.assert_allclose(kernel.transfer, linear.transfer, rtol=1e-4)


def test_chunks_shortcuts_and_workers_change_nothing(monkeypatch):
    X, y, sites, _ = rows_at_sites(classes=False)

    def figures(**keywords):
        frame = fw.audit(Ridge(), X, y, sites, cv=3, **keywords).to_frame()
        return frame[["score", "low", "high", "baseline"]].to_numpy()

    usual = figures(n_jobs=1)
    np.testing.assert_array_equal(figures(n_jobs=2), usual)
    np.testing.assert_allclose(figures(shortcuts=False), usual)
    monkeypatch.setattr(transfer, "MOST_CELLS", 1)
    np.testing.assert_allclose(figures(), usual)


def test_the_gap_is_a_paired_interval_with_twice_the_variance():
    X, y, sites, folds = rows_at_sites(classes=False, sizes=(900, 1200, 1500))
    audit = fw.audit(LinearRegression(), X, y, sites, cv=fw.given(folds))
    losses = []

    def keep(pieces):
        rows, guesses = map(np.concatenate, zip(*pieces, strict=True))
        losses.append((guesses - y[rows])[np.argsort(rows)] ** 2)
        return 0

    plain_audit(fitter(LinearRegression(), X, y), keep, sites, folds)
    changes = [out - within for within, out in zip(losses[9:12], losses[-3:], strict=True)]
    error = np.sqrt(2 * sum(stats.sem(each) ** 2 for each in changes)) / 3
    gap = audit.gaps["transfer"]
    assert gap.difference == pytest.approx(np.mean([each.mean() for each in changes]))
    assert gap.interval.high - gap.difference == pytest.approx(1.96 * error, rel=0.01)


def test_a_users_metric_gets_about_the_built_in_interval():
    X, y, sites, _ = rows_at_sites(classes=False, sizes=(18, 19, 20))
    own = fw.Metric("own", metrics.mean_absolute_error, best="low")
    audit = fw.audit(Ridge(), X, y, sites, metric=["mae", own], cv=2)
    ours, theirs = (each.gaps["transfer"].interval for each in audit.each_metric())
    assert (theirs.low, theirs.high) == pytest.approx((ours.low, ours.high))


def test_copies_in_a_group_add_no_precision():
    X, y, sites, folds = rows_at_sites(classes=False)
    copies = np.repeat(np.arange(len(y)), 4)
    once = fw.audit(LinearRegression(), X, y, sites, cv=fw.given(folds))
    X, y, sites, folds = (each[copies] for each in (X, y, sites, folds))
    grouped = fw.audit(LinearRegression(), X, y, sites, cv=fw.given(folds), groups=copies)
    np.testing.assert_allclose(
        grouped.to_frame()[["low", "high"]], once.to_frame()[["low", "high"]]
    )


@pytest.mark.parametrize("classes", [False, True])
def test_calibration_equals_statsmodels(classes):
    X, y, sites, _ = rows_at_sites(classes, sizes=(500, 600, 700))
    model = EXACT_LOGISTIC if classes else LinearRegression()
    family = sm.families.Binomial() if classes else sm.families.Gaussian()
    for site in fw.audit(model, X, y, sites, cv=2).sites:
        here = sites == site.site
        x = fitter(model, X, y, classes)(np.flatnonzero(~here))(here)
        x = logit(x) if classes else x
        models = {
            "calibration_intercept": sm.GLM(y[here], np.ones(len(x)), family, offset=x),
            "calibration_slope": sm.GLM(y[here], sm.add_constant(x), family),
        }
        for name, each in models.items():
            found, expected = site[name], each.fit(cov_type="HC0")
            assert found.score == pytest.approx(expected.params[-1], abs=1e-6)
            reach = found.interval.high - found.score
            assert reach == pytest.approx(1.96 * expected.bse[-1], rel=0.05)
        ranks = metrics.roc_auc_score(y[here], x) if classes else stats.pearsonr(y[here], x)[0]
        assert site.discrimination.score == pytest.approx(ranks)


@pytest.mark.parametrize(
    ("name", "forward", "back"),
    [
        ("rmse", np.log, np.exp),
        ("auc", logit, expit),
        ("r2", lambda r2: np.log(1 - r2), lambda x: 1 - np.exp(x)),
    ],
)
def test_the_new_site_range_is_a_prediction_interval(name, forward, back):
    scores = np.array([0.61, 0.7, 0.74, 0.85, 0.66])
    fit = sm.OLS(forward(scores), np.ones(5)).fit()
    expected = sorted(back(fit.get_prediction([1]).conf_int(obs=True, alpha=0.1)[0]))
    found = new_site_range(BUILT_IN[name], scores, np.full(5, 100), 0.9)
    assert [found.low, found.high] == pytest.approx(expected)


@pytest.mark.parametrize(("name", "scores"), [("auc", [1, 1, 0.9]), ("mse", [0, 0.1, 0.3])])
def test_a_perfect_site_lies_in_the_range(name, scores):
    found = new_site_range(BUILT_IN[name], np.array(scores), np.full(3, 50), 0.95)
    assert 0 <= found.low <= min(scores) <= max(scores) <= found.high < 2


def test_differences_equal_pandas():
    X, y, sites, _ = rows_at_sites(classes=False)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(a=lambda t: t.a + 1e9 + 20 * sites)
    frame.loc[(sites == 1) & (frame.c > 0), "b"] = np.nan
    found = fw.audit(make_pipeline(SimpleImputer(), Ridge()), frame, y, sites, cv=2).differences
    shifts = [(frame[sites == s].mean() - frame[sites != s].mean()) for s in range(3)]
    np.testing.assert_allclose(found.shift, shifts / frame.std(ddof=0).to_numpy(), atol=1e-6)
    np.testing.assert_allclose(found.missing, frame[["b"]].isna().groupby(sites).mean())
    np.testing.assert_allclose(found.outcome, pd.Series(y).groupby(sites).agg(["mean", "std"]))
    assert (found.giveaway.score, found.giveaway.baseline) == (1, 1 / 3)
