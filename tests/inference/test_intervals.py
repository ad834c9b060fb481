"""The interval rules, against their formulas worked out from plain refits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, labelled, linear
from refitting import fitted, row_losses
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from statsmodels.stats.proportion import proportion_confint

import foldwise as fw
from foldwise.designs.fold_pairs import FoldPairs
from foldwise.metrics import BUILT_IN
from foldwise.outcomes import data_of

OF_VALUES = [name for name, metric in BUILT_IN.items() if metric.needs == "value"]
OF_CLASSES = [name for name in BUILT_IN if name not in (*OF_VALUES, "concordance")]
OF_CALIBRATION = ["calibration_intercept", "calibration_slope", "observed_expected", "ici"]
OF_ANY_SIGN = ["mse", "rmse", "mae", "r2", "mape"]
OF_PAIRS = ["auc", "average_precision", "calibration_slope"]


def ends(result):
    return result.interval.low, result.interval.high


def losses_and_inflation(model, X, y, folds, metric):
    losses, trained = np.zeros(len(y)), []
    for fold in np.unique(folds):
        test = folds == fold
        fit = fitted(model, X, y, np.flatnonzero(~test))
        losses[test] = row_losses(fit, X[test], y[test], metric)
        following = folds == (fold + 1) % (folds.max() + 1)
        trained += [*row_losses(fit, X[following], y[following], metric)]
    return losses, np.clip(1 + 2 * (1 - np.mean(trained) / losses.mean()), 1, 2)


def log_t(losses, inflation, level=0.95):
    n, mean = len(losses), losses.mean()
    freedom = min(n - 1, 2 * n / (stats.kurtosis(losses, fisher=False) - 1))
    reach = stats.t.ppf((1 + level) / 2, freedom) * losses.std(ddof=1) * np.sqrt(inflation / n)
    return mean * np.exp(np.array([-reach, reach]) / mean)


def test_a_sample_of_rows_tells_how_far_a_large_study_overfits():
    (X, y), folds = linear(6000, 400), np.arange(6000) % 5
    losses, inflation = losses_and_inflation(Ridge(), X, y, folds, "mse")
    width = np.ptp(ends(fw.assess(Ridge(), X, y, cv=fw.given(folds))))
    assert inflation > 1.25 and width == pytest.approx(np.ptp(log_t(losses, inflation)), rel=0.03)


def test_log_t_follows_its_formula():
    (X, y), folds = linear(), np.arange(80) % 5
    result = fw.assess(Ridge(), X, y, cv=fw.given(folds), metric=["mse", "rmse"], level=0.9)
    expected = log_t(*losses_and_inflation(Ridge(), X, y, folds, "mse"), 0.9)
    assert result.interval.method == "log-t"
    np.testing.assert_allclose(ends(result), expected)
    np.testing.assert_allclose(ends(result["rmse"]), np.sqrt(expected))


def test_wilson_equals_statsmodels_on_the_reduced_sample():
    (X, y), folds = labelled(), np.arange(120) % 5
    model = DecisionTreeClassifier(max_depth=4, random_state=0)
    losses, inflation = losses_and_inflation(model, X, y, folds, "error")
    result = fw.assess(model, X, y, cv=fw.given(folds), metric="error")
    expected = proportion_confint(losses.sum() / inflation, 120 / inflation, method="wilson")
    np.testing.assert_allclose(ends(result), expected)


def test_many_columns_take_leave_one_out_losses():
    X, y = linear(60, 15)
    losses = (cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut()) - y) ** 2
    result, used = fw.assess(LinearRegression(), X, y), 16 / 60
    assert result.interval.method == "leave-one-out"
    np.testing.assert_allclose(ends(result), log_t(losses, (1 + used) / (1 - used)))


def test_columns_are_counted_where_they_reach_the_model():
    X, y = linear(60, 5)
    wide = make_pipeline(SimpleImputer(), PolynomialFeatures(2), LinearRegression())
    assert fw.assess(LinearRegression(), X, y).interval.method == "log-t"
    result = fw.assess(wide, X, y, n_jobs=1)
    assert (result.interval.method, result.plan.fits) == ("leave-one-out", 11)


def test_bates_equals_a_plain_nested_loop():
    (X, y), k = linear(20, 2), 10
    inner, outer, misses = [], [], []
    for each in FoldPairs(k, 10).apply(data_of([Ridge()], X, y), 0).rounds:

        def losses(tested, other, folds=each.labels):
            design, train = np.c_[np.ones(20), X], (folds != tested) & (folds != other)
            solution = np.linalg.lstsq(design[train], y[train])[0]
            return (design @ solution - y)[folds == tested] ** 2

        for fold in range(k):
            inner.append(np.concatenate([losses(j, fold) for j in range(k) if j != fold]))
            outer.append(losses(fold, fold))
            misses.append((inner[-1].mean() - outer[-1].mean()) ** 2 - stats.sem(outer[-1]) ** 2)
    naive = np.var(inner, ddof=1) / 20
    error = np.sqrt(np.clip((k - 1) / k * np.mean(misses), naive, k * naive))
    centre = np.mean(inner) * (np.mean(outer) / np.mean(inner)) ** (1 + (k - 2) / k)
    expected = centre * np.exp(stats.norm.ppf([0.025, 0.975]) * error / centre)
    result = fw.assess(LinearRegression(), X, y, interval="bates")
    np.testing.assert_allclose(ends(result), expected)


def test_a_large_table_bounds_the_cost_of_bates():
    X, y = labelled(700, 300)
    result = fw.assess(LogisticRegression(C=0.01), X, y, shortcuts=False, n_jobs=1)
    assert (result.interval.method, result.plan.fits) == ("bates", 11 + 15)


@pytest.mark.parametrize(
    ("rule", "factor", "freedom"), [("fold-t", 1 / 5, 4), ("nadeau_bengio", 1 / 15 + 1 / 4, 14)]
)
def test_rules_on_fold_scores(rule, factor, freedom):
    result = fw.assess(Ridge(), *linear(), cv=fw.folds(5, repeats=3), interval=rule)
    scores = result.fold_scores
    expected = stats.t.interval(0.95, freedom, scores.mean(), scores.std(ddof=1) * factor**0.5)
    np.testing.assert_allclose(ends(result), expected)


def test_groups_take_a_jackknife_on_the_log_scale():
    (X, y), groups = linear(), np.arange(80) % 8
    result = fw.assess(Ridge(), X, y, groups=groups, cv="loo")
    losses, inflation = losses_and_inflation(Ridge(), X, y, groups, "mse")
    logs = np.log([losses[groups != each].mean() for each in range(8)])
    freedom = min(7, 16 / (stats.kurtosis(logs, fisher=False) - 1))
    reach = stats.t.ppf(0.975, freedom) * np.sqrt(inflation * 2.5 * 7 * logs.var())
    np.testing.assert_allclose(ends(result), losses.mean() * np.exp([-reach, reach]))


@pytest.mark.parametrize(
    "design",
    [{"time": np.arange(600)}, {"cv": fw.rolling()}, {"cv": TimeSeriesSplit()}],
    ids=["time", "rolling", "splitter"],
)
def test_repeating_each_time_ten_times_adds_no_certainty(design):
    X, y = linear(60, 2)
    once = fw.assess(DummyRegressor(), X, y, cv=fw.rolling()).interval
    often = fw.assess(DummyRegressor(), X.repeat(10, axis=0), y.repeat(10), **design).interval
    assert often.method == "time-blocks" and "100 to 500 rows" in often.target
    assert often.high / often.low > 0.85 * once.high / once.low


@pytest.mark.parametrize(
    ("model", "table", "rule", "rtol"),
    [
        (Ridge(), linear(40, 12), "leave-one-out", 1e-8),
        (make_pipeline(StandardScaler(), Ridge()), linear(24, 30), "leave-one-out", 1e-8),
        (Ridge(), linear(24, 100), "log-t", 1e-8),
        (LogisticRegression(tol=1e-9), labelled(14, 4), "bates", 1e-4),
    ],
)
def test_shortcuts_change_no_interval(model, table, rule, rtol):
    fast, slow = (fw.assess(model, *table, shortcuts=each, n_jobs=1) for each in (True, False))
    assert fast.interval.method == slow.interval.method == rule
    np.testing.assert_allclose(ends(fast), ends(slow), rtol=rtol)


@given(st.data(), st.integers(12, 50), st.sampled_from([0, 2, 3]), st.integers(0, 9999))
def test_every_metric_has_an_interval_or_a_reason_under_every_design(data, n, classes, seed):
    drawn = data.draw(keywords(n))
    if "time" not in drawn and seed % 4 == 0:
        drawn["cv"] = fw.bootstrap(5)
    model, names = (GaussianNB(), OF_CLASSES) if classes else (Ridge(), OF_ANY_SIGN)
    if drawn["cv"] == "loo":
        names = [name for name in names if name not in OF_PAIRS]
    names = [name for name in names if classes < 3 or name not in OF_CALIBRATION]
    X, y = labelled(n, 2, classes, seed) if classes else linear(n, 4, seed)
    drawn["weight_fit"] = not classes  # GaussianNB fails on a class without weight
    results = fw.assess(model, X, y, metric=names, n_jobs=1, **drawn)
    for result in results.each_metric():
        if result.interval is None:
            assert any(note.startswith(result.metric) for note in result.notes)
        else:
            assert result.interval.low <= result.score <= result.interval.high
            assert result.interval.low < result.interval.high
    assert not [note for note in results.notes if "encountered in" in note and not classes]


@pytest.mark.parametrize("groups", [None, np.arange(40) % 10])
def test_a_perfect_classifier_keeps_its_doubt(groups):
    y = np.arange(40) // 20
    names = [name for name in OF_CLASSES if name not in OF_CALIBRATION]
    results = fw.assess(DecisionTreeClassifier(), y[:, None], y, metric=names, groups=groups)
    for result in results.each_metric():
        assert 0.03 < result.interval.high - result.interval.low < np.inf, result.metric


def test_no_loss_gives_no_nan():
    result = fw.assess(DummyRegressor(), np.zeros((20, 1)), np.ones(20), metric=["mse", "r2"])
    assert ends(result) == (0, 0)
    assert result["r2"].interval is None


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_unit_of_y_only_scales_the_interval(unit):
    X, y = linear()
    for design in ({}, {"groups": np.arange(80) % 9}, {"time": np.arange(80)}):
        plain, scaled = (fw.assess(Ridge(), X, each, **design) for each in (y, unit * y))
        np.testing.assert_allclose(ends(scaled), unit**2 * np.array(ends(plain)))


def test_few_events_get_a_note():
    X, _ = labelled(100)
    result = fw.assess(GaussianNB(), X, np.arange(100) < 8, metric="auc")
    assert result.interval.method == "delong"
    assert any("fewer than 15" in note for note in result.notes)


def test_an_own_metric_has_an_interval_only_by_name():
    X, y = linear(20)
    bias = fw.Metric("bias", lambda y, guess: np.mean(guess - y), best=0)
    result = fw.assess(Ridge(), X, y, metric=bias)
    assert result.interval is None and "interval='jackknife'" in result.notes[0]
    result = fw.assess(Ridge(), X, y, metric=bias, interval="jackknife")
    errors = result.predictions["prediction"] - y
    expected = stats.t.interval(0.95, 19, errors.mean(), stats.sem(errors) * np.sqrt(2))
    np.testing.assert_allclose(ends(result), expected)


@pytest.mark.parametrize(
    ("given_keywords", "words"),
    [
        ({"interval": "wilsen"}, "did you mean 'wilson'"),
        ({"interval": "wilson"}, "needs a metric of labels"),
        ({"interval": "log-t", "groups": np.arange(80) % 9}, "not in groups"),
        ({"interval": "fold-t", "cv": "holdout"}, "several splits"),
        ({"interval": "bates", "time": np.arange(80)}, "k-fold"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(given_keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.assess(Ridge(), *linear(), **given_keywords)


def test_a_named_rule_serves_the_metrics_that_it_can():
    result = fw.assess(GaussianNB(), *labelled(), metric=["auc", "error"], interval="delong")
    assert result.interval.method == "delong" and result["error"].interval is None
    assert "needs the metric auc" in result["error"].notes[0]


def test_nested_assessment_shows_the_choices_and_the_curves_optimism():
    (X, y), grid = linear(50, 10, noise=5), {"alpha": [0.1, 10, 30, 100]}
    result = fw.assess(fw.Tuned(Ridge(), grid), X, y, cv=5, metric=["r2", "mae"])
    curve = fw.curve(Ridge(), X, y, grid, cv=5, metric="r2")
    folds = result.predictions["split"].to_numpy()
    assert result.chosen == [
        fw.curve(Ridge(), X[kept], y[kept], grid, cv=fw.given(folds[kept]), metric="r2").best
        for kept in (folds != fold for fold in range(5))
    ]
    assert result.tuning.params == curve.best
    assert result.tuning.optimism == pytest.approx(curve.scores.max() - result.score)
    assert result["mae"].tuning is None and "on the curve" in str(result)
