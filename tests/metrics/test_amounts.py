"""Deviances, relative and logarithmic errors and the pinball loss, against scikit-learn's."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, QuantileRegressor, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.families.quantiles import quantiles_of
from foldwise.metrics import BUILT_IN

rng = np.random.default_rng(0)
X = rng.normal(size=(80, 2))
Y, WEIGHTS = rng.gamma(3, np.exp(X[:, 0])), rng.uniform(0.2, 3, 80)
THEIRS = {
    "poisson_deviance": sk.mean_poisson_deviance,
    "gamma_deviance": sk.mean_gamma_deviance,
    "mape": sk.mean_absolute_percentage_error,
    "rmsle": sk.root_mean_squared_log_error,
}
UPPER = QuantileRegressor(quantile=0.8, alpha=0)


@pytest.mark.parametrize(
    "keywords",
    [
        {"sample_weight": WEIGHTS, "weight_fit": False},
        {"groups": np.arange(80) // 4},
        {"time": np.arange(80)},
        {"cv": "loo"},
        {"cv": fw.bootstrap(5)},
    ],
)
def test_they_equal_scikit_learns_under_every_design(keywords):
    found = fw.assess(KNeighborsRegressor(), X, Y, metric=list(THEIRS), **keywords)
    rows = found.predictions
    for name, function in THEIRS.items():
        expected = function(rows.y, rows.prediction, sample_weight=rows.get("weight"))
        assert found[name].score == pytest.approx(expected)
        assert 0 < found[name].interval.low < expected < found[name].interval.high


@pytest.mark.parametrize("name", [*THEIRS, "pinball"])
def test_no_constant_beats_the_baseline(name):
    model = DummyRegressor(strategy="quantile", quantile=0.8).fit(X, Y)
    function = THEIRS.get(name, partial(sk.mean_pinball_loss, alpha=0.8))
    best = minimize_scalar(
        lambda c: function(Y, np.full(80, c), sample_weight=WEIGHTS),
        bounds=(0.01, 30),
        options={"xatol": 1e-8},
    )
    found = fw.validate(model, X, Y, metric=name, sample_weight=WEIGHTS)
    assert found.baseline == pytest.approx(best.fun, rel=1e-6)


@pytest.mark.parametrize("name", ["mape", "rmsle"])
def test_the_baseline_leaves_each_row_out(name):
    quick, slow = (
        fw.assess(GammaRegressor(), X[:12], Y[:12], cv=cv, metric=name, sample_weight=WEIGHTS[:12])
        for cv in ("loo", [*LeaveOneOut().split(X[:12]), *LeaveOneOut().split(X[:12])])
    )
    assert quick.baseline == pytest.approx(slow.baseline)


def test_several_targets_are_averaged_and_each_is_checked():
    both, model = np.c_[Y, Y[::-1]], KNeighborsRegressor()
    found = fw.assess(model, X, both, cv="loo", metric=["rmsle", "mape"])
    predicted = cross_val_predict(model, X, both, cv=LeaveOneOut())
    for each in found.each_metric():
        assert each.score == pytest.approx(THEIRS[each.metric](both, predicted))
        assert each.interval.low < each.score < each.interval.high
    with pytest.raises(fw.FoldwiseError, match="targets are 0;"):
        fw.assess(model, X, np.c_[Y, Y.round()], metric="mape")
    assert np.isnan(fw.assess(Ridge(), X, np.c_[Y + 50, Y], metric="gamma_deviance").score)


@pytest.mark.parametrize(
    ("name", "bad"), [("poisson_deviance", -0.1), ("gamma_deviance", 0), ("mape", 0), ("rmsle", -1)]
)
def test_a_target_outside_the_domain_is_refused(name, bad):
    with pytest.raises(fw.FoldwiseError, match="choose a metric such as 'mae'"):
        fw.assess(Ridge(), X, np.r_[bad, Y[1:]], metric=name)


def test_scikit_learns_percentage_of_zero_keeps_its_number_and_says_what_it_is_worth():
    found = fw.assess(Ridge(), X, Y.round(), metric="neg_mean_absolute_percentage_error")
    assert found.score > 1e10 and found.interval is None
    assert "means nothing" in found.notes[0]


@pytest.mark.parametrize("name", ["poisson_deviance", "gamma_deviance", "rmsle"])
def test_a_model_that_predicts_outside_the_domain_has_no_score(name):
    found = fw.compare(
        {"line": Ridge(), "gamma": GammaRegressor(alpha=0)}, X, Y, metric=[name, "mae"]
    )
    assert np.isnan(found.assessments["line"].score) and found.best == "gamma"
    assert np.isfinite(found["mae"].assessments["line"].score)
    assert any("'line'" in note and "stay positive" in note for note in found.notes)
    tuned = fw.Tuned(Ridge(), {"alpha": [0.01, 200]}, metric=name).fit(X, Y)
    assert tuned.best_params_ == {"alpha": 200}


@pytest.mark.parametrize(
    "model",
    [
        UPPER,
        make_pipeline(
            StandardScaler(), GradientBoostingRegressor(loss="quantile", alpha=0.8, n_estimators=3)
        ),
        HistGradientBoostingRegressor(loss="quantile", quantile=0.8, max_iter=3),
        TransformedTargetRegressor(UPPER, func=np.log, inverse_func=np.exp),
        fw.Tuned(UPPER, {"alpha": [0, 1]}, cv=2),
        GridSearchCV(UPPER, {"alpha": [0, 1]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_pinball_is_at_the_models_quantile(model):
    fitted = clone(model).fit(X, Y)
    for found in (
        fw.assess(model, X, Y, cv=2, metric="pinball"),
        fw.validate(fitted, X, Y, metric="pinball"),
    ):
        rows = found.predictions
        assert found.score == pytest.approx(
            sk.mean_pinball_loss(rows.y, rows.prediction, alpha=0.8)
        )
        assert found.interval.low < found.score < found.interval.high


@pytest.mark.parametrize(
    ("library", "kind", "settings", "expected"),
    [
        ("lightgbm", "LGBMRegressor", {"objective": "quantile", "alpha": 0.2}, [0.2]),
        ("lightgbm", "LGBMRegressor", {"objective": "quantile"}, [0.9]),
        ("lightgbm", "LGBMRegressor", {"objective": "huber", "alpha": 0.2}, []),
        (
            "xgboost",
            "XGBRegressor",
            {"objective": "reg:quantileerror", "quantile_alpha": 0.2},
            [0.2],
        ),
        (
            "xgboost",
            "XGBRegressor",
            {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]},
            [0.1, 0.9],
        ),
        (
            "catboost",
            "CatBoostRegressor",
            {"loss_function": "Quantile:alpha=0.2;delta=1e-6"},
            [0.2],
        ),
        ("catboost", "CatBoostRegressor", {"objective": "Quantile"}, [0.5]),
        ("catboost", "CatBoostRegressor", {}, []),
    ],
)
def test_other_libraries_quantiles(library, kind, settings, expected):
    model = getattr(pytest.importorskip(library), kind)(**settings)
    assert quantiles_of([model]) == quantiles_of([MultiOutputRegressor(model)]) == expected


def test_pinball_needs_exactly_one_quantile():
    with pytest.raises(fw.FoldwiseError, match=r"none is set.*make_scorer"):
        fw.assess(GradientBoostingRegressor(), X, Y, metric="pinball")
    with pytest.raises(fw.FoldwiseError, match=r"several \(0.5 and 0.8\)"):
        fw.compare({"a": UPPER, "b": QuantileRegressor()}, X, Y, metric="pinball")
    rows = fw.compare({"a": UPPER, "b": Ridge()}, X, Y, cv=2, metric="pinball").assessments["b"]
    assert rows.score == pytest.approx(
        sk.mean_pinball_loss(Y, rows.predictions.prediction, alpha=0.8)
    )


def test_scorers_at_two_quantiles_stay_apart():
    scorers = [
        sk.make_scorer(sk.mean_pinball_loss, alpha=a, greater_is_better=False) for a in (0.1, 0.9)
    ]
    found = fw.assess(UPPER, X, Y, cv=2, metric=scorers)
    low, high = found.each_metric()
    assert (low.metric, high.metric) == ("mean_pinball_loss", "mean_pinball_loss (alpha=0.9)")
    rows = found.predictions
    for each, alpha in ((low, 0.1), (high, 0.9)):
        assert each.score == pytest.approx(
            sk.mean_pinball_loss(rows.y, rows.prediction, alpha=alpha)
        )


def test_the_commands_help_lists_every_metric(command):
    shown = command("assess", "--help")
    assert [name for name in BUILT_IN if name not in shown[1]] == []


def test_a_grid_may_set_the_quantile_but_not_vary_it():
    model, grid = (
        make_pipeline(StandardScaler(), QuantileRegressor(alpha=0)),
        "quantileregressor__quantile",
    )
    found = fw.curve(model, X, Y, {grid: [0.8]}, cv=2, metric="pinball")
    assert found.scores[0] == pytest.approx(fw.assess(UPPER, X, Y, cv=2, metric="pinball").score)
    varied = {grid: [0.1, 0.9]}
    for search, metric in (
        (fw.Tuned(model, varied), "pinball"),
        (fw.Tuned(model, varied, metric="pinball"), "mae"),
        (GridSearchCV(model, varied), "pinball"),
    ):
        with pytest.raises(fw.FoldwiseError, match=r"several \(0.1 and 0.9\)"):
            fw.assess(search, X, Y, metric=metric)


def test_the_command_keeps_a_quantile_and_takes_a_ratio_of_amounts(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    np.savetxt("t.csv", np.c_[X, Y], delimiter=",", header="a,b,y", comments="")
    (tmp_path / "upper.py").write_text(
        "from sklearn.ensemble import GradientBoostingRegressor as G\n"
        "model = G(loss='quantile', alpha=0.8, n_estimators=3)"
    )
    table = "t.csv", "--target", "y", "--cv", 2
    assert command("assess", *table, "--metric", "observed_expected")[0] == 0
    assert (
        command("fit", *table, "--model", "upper:model", "--metric", "pinball", "--output", "m")[0]
        == 0
    )
    status, out, _ = command("validate", "m", "t.csv")
    assert status == 0 and "pinball" in out
