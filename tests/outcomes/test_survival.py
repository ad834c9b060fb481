"""A time to an event, against R's values, scikit-survival, statsmodels and plain refitting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import followed
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import cumulative_incidence_competing_risks
from sksurv.svm import FastSurvivalSVM
from statsmodels.duration.hazard_regression import PHReg

import foldwise as fw
from foldwise.data import Predictions
from foldwise.metrics import BUILT_IN, HeldOut
from foldwise.outcomes import data_of

EVERY = ["brier", "auc", "concordance", "observed_expected"]


def test_the_rotterdam_model_on_gbsg_is_rs(reference_file):
    def read(name):
        table = pd.read_csv(reference_file(name))
        X = pd.get_dummies(table.drop(columns=["days", "event"]), drop_first=True)
        return X, fw.survival(table["days"], table["event"])

    model, (X, y) = fw.Cox().fit(*read("rotterdam.csv")), read("gbsg.csv")
    np.testing.assert_allclose(model.coef_[[0, 3, 8]], [0.00161606094, 0.07424304, -0.631571845])
    result = fw.validate(model, X, y, horizon=1826, metric=EVERY)
    risks, scores = result.predictions["prediction"], result.to_frame()
    np.testing.assert_allclose(risks[:3], [0.277412051, 0.753130833, 0.531894263])
    np.testing.assert_allclose(scores["score"], [0.224395804, 0.709255842, 0.657114194, 1.1440496])
    assert result.baseline == pytest.approx(0.249930192)
    errors = (scores["high"] - scores["low"])[:3] / 3.92
    np.testing.assert_allclose(errors, [0.0077, 0.0273, 0.0165], rtol=0.05)


def test_competing_risks_in_mgus2_are_rs(reference_file):
    table = pd.read_csv(reference_file("mgus2.csv")).dropna(subset="mspike")
    X = np.c_[table["age"], table["sex"] == "M", table["mspike"]]
    y = fw.survival(table["months"], table["status"], "progressed", "died")
    model = fw.Cox().fit(X, y)
    np.testing.assert_allclose(model.coef_, [0.0163521876, -0.00503002409, 0.88407807], rtol=1e-6)
    np.testing.assert_allclose(model.competing_coef_, [0.0652003029, 0.388898879, -0.0592602722])
    rows = fw.validate(model, X, y, horizon=120).predictions
    np.testing.assert_allclose(rows["prediction"][:3], [0.02816, 0.12748, 0.10063], rtol=0.015)
    assert np.mean(rows["y"] * rows["weight"]) == pytest.approx(0.0641194775)


@pytest.mark.parametrize("ties", [False, True])
def test_cox_and_its_concordance_are_scikit_survivals(ties):
    X, y = followed(150, ties=ties)
    ours, theirs = fw.Cox(0.02).fit(X, y), CoxPHSurvivalAnalysis(3, ties="efron").fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    rough = X.round()  # so that scores tie too
    expected = concordance_index_censored(y["event"], y["followup"], ours.predict(rough))[0]
    assert ours.score(rough, y) == pytest.approx(expected)


def test_the_weighted_share_of_events_is_aalen_johansens():
    X, y = followed(200, ties=True, competing=True)
    times, risks = cumulative_incidence_competing_risks(
        y["event"] + 2 * y["competing"], y["followup"]
    )
    rows = fw.validate(fw.Cox().fit(X, y), X, y, horizon=1).predictions
    assert rows["weight"].mean() == pytest.approx(1)
    assert np.mean(rows["y"] * rows["weight"]) == pytest.approx(risks[1, times <= 1][-1])


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 0.5, 1]),
    st.sampled_from([3, 70]),
    st.sampled_from([3, fw.bootstrap(3)]),
)
def test_the_shortcut_equals_refitting(seed, ties, competing, l1_ratio, columns, cv):
    X, y = followed(60, columns, seed, ties, competing)
    model = make_pipeline(*[StandardScaler()] * (seed % 2), fw.Cox(l1_ratio=l1_ratio))
    grid = {"cox__alpha": [0.05, 0.3, *[0] * (columns < 10)]}
    weights = np.random.default_rng(seed).integers(0, 4, 60) / 2 if seed % 3 else None
    same = {"cv": cv, "horizon": 0.5, "metric": EVERY, "sample_weight": weights, "n_jobs": 1}
    fast, slow = (fw.curve(model, X * 3 + 9, y, grid, shortcuts=s, **same) for s in (True, False))
    assert fast.plan.shortcut == "Cox"
    for name in EVERY:
        np.testing.assert_allclose(fast[name].scores, slow[name].scores, rtol=2e-5)


@pytest.mark.parametrize("size", [1, 4])
def test_each_units_influence_on_concordance_is_that_of_leaving_it_out(size):
    X, y = followed(48, ties=True)
    metric, rows = BUILT_IN["concordance"], np.arange(48)
    data = data_of([fw.Cox()], X, y, horizon=0.5, sample_weight=1 + rows % 3)
    predicted = Predictions({metric.needs: X.round()[None, :, :2]})
    held_out = HeldOut.of(data, rows, predicted, rows // 24)
    without = [metric.score(held_out.take(rows // size != unit))[0] for unit in range(48 // size)]
    np.testing.assert_allclose(metric.influence(held_out, rows // size).without_each, without)


def test_a_classifier_is_fitted_with_its_training_rows_censoring():
    (X, y), folds = followed(120), np.arange(120) % 2
    found = fw.assess(LogisticRegression(tol=1e-9), X, y, horizon=1, cv=fw.given(folds))
    train = fw.validate(fw.Cox().fit(X, y), X[1::2], y[1::2], horizon=1).predictions
    plain = LogisticRegression(tol=1e-9).fit(X[1::2], train["y"], sample_weight=train["weight"])
    expected = plain.predict_proba(X[::2])[:, 1]
    np.testing.assert_allclose(found.predictions["prediction"][::2], expected, rtol=1e-5)


def test_scikit_survivals_models_work_as_they_are():
    X, y = followed(120)
    models = {
        "ours": fw.Cox(),
        "theirs": make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis()),
        "forest": RandomSurvivalForest(5),
    }
    found = fw.compare(models, X, y, horizon=1, cv=3, n_jobs=1).assessments
    assert found["theirs"].score == pytest.approx(found["ours"].score)
    assert found["forest"].score < 0.3
    assert fw.assess(FastSurvivalSVM(rank_ratio=0), X, y, cv=3, n_jobs=1).score > 0.6


@pytest.mark.parametrize("model", [fw.Cox(), LogisticRegression()])
def test_a_fold_without_events_or_long_follow_up_fails_nothing(model):
    X, y = followed(90)
    folds = np.where(y["event"], 0, 1 + (y["followup"] > 0.5))
    assert np.isfinite(fw.assess(model, X, y, horizon=0.6, cv=fw.given(folds), n_jobs=1).score)


def test_folds_balance_the_events_and_tuning_is_nested():
    X, y = followed(200)
    tuned = fw.Tuned(fw.Cox(), {"alpha": [0.01, 100]}, horizon=1, cv=3)
    result = fw.assess(tuned, X, y, n_jobs=1)
    assert np.ptp(result.predictions.groupby("split")["event"].sum()) <= 1
    assert (result.metric, result.tuning.params) == ("brier", {"alpha": 0.01})
    expected = fw.Cox(0.01).fit(X, y).predict_risk(X, 1)
    np.testing.assert_allclose(tuned.fit(X, y).predict_risk(X), expected)


def test_follow_up_may_close_at_the_horizon():
    X, y = followed(200)
    closed = fw.survival(np.minimum(y["followup"], 1), y["event"] & (y["followup"] <= 1))
    model = fw.Cox().fit(X, y)
    scores = [fw.validate(model, X, each, horizon=1).score for each in (y, closed)]
    assert scores[0] == pytest.approx(scores[1])


def test_a_coefficient_that_runs_off_is_named_and_redundant_columns_are_not():
    X, y = followed(100)
    frame = pd.DataFrame({"a": X[:, 0], "twice": 2 * X[:, 0], "same": 1.0})
    plain = fw.Cox().fit(X[:, :1], y).predict_risk(X[:, :1], 1)
    np.testing.assert_allclose(fw.Cox().fit(frame, y).predict_risk(frame, 1), plain, rtol=1e-5)
    result = fw.assess(fw.Cox(), frame.assign(spared=~y["event"] & (X[:, 1] > 1)), y, n_jobs=1)
    assert ["of 'spared' runs off" in note for note in result.notes] == [True]


@pytest.mark.parametrize(
    ("followup", "status", "keywords", "words"),
    [
        ([1, -2], [0, 1], {}, "negative in 1 of the rows"),
        ([1, np.nan], [0, 1], {}, "missing"),
        ([1, 2], [1, 2], {}, "as in event=2"),
        ([1, 2, 3], [0, 1, 2], {"event": 1}, "as in competing=2"),
        ([1, 2], [0, 1], {"event": "died"}, "no row has"),
        ([1, 2], [0, 1], {"competing": 1}, "both"),
    ],
)
def test_bad_follow_up_gets_a_remedy(followup, status, keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.survival(followup, status, **keywords)


@pytest.mark.parametrize(
    ("model", "keywords", "words"),
    [
        (fw.Cox(), {"horizon": 365}, "latest horizon that works"),
        (fw.Cox(), {"horizon": 1e-6}, "No event comes by"),
        (fw.Cox(), {"metric": "auc"}, "give horizon"),
        (LogisticRegression(), {}, "give horizon"),
        (KNeighborsClassifier(), {"horizon": 1}, "allow for censoring"),
        (Ridge(), {}, "use fw.Cox"),
        (FastSurvivalSVM(), {"horizon": 1}, "drop the horizon"),
    ],
)
def test_an_unsuited_call_gets_a_remedy(model, keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.assess(model, *followed(60), **keywords)


def test_one_minus_survival_is_refused_under_competing_events():
    with pytest.raises(fw.FoldwiseError, match="would be too high"):
        fw.assess(CoxPHSurvivalAnalysis(), *followed(60, competing=True), horizon=1)


@pytest.mark.parametrize("groups", [None, np.arange(150) // 3])
def test_hazard_ratios_are_statsmodels(groups):
    X, y = followed(150)
    plain = PHReg(y["followup"], X, y["event"]).fit(groups=groups)
    result = fw.coefficients(fw.Cox(), X, y, groups=groups)
    quantile = (
        stats.norm.ppf(0.975) if groups is None else stats.t.ppf(0.975, 49) * (50 / 49) ** 0.5
    )
    assert result.terms == ["x0", "x1", "x2"] and "hazard ratio" in str(result)
    np.testing.assert_allclose(result.to_frame()["hazard_ratio"], np.exp(plain.params), rtol=1e-6)
    np.testing.assert_allclose(result.high - result.estimates, quantile * plain.bse, rtol=1e-5)


def test_bootstrap_hazard_ratios_agree_with_walds_and_a_runaway_is_refused():
    X, y = followed(300)
    result = fw.coefficients(fw.Cox(), X, y, ["confidence", "bootstrap"], draws=300, n_jobs=1)
    np.testing.assert_allclose(result["bootstrap"].estimates, result.estimates, rtol=1e-6)
    np.testing.assert_allclose(result["bootstrap"].low, result.low, atol=0.05)
    with pytest.raises(fw.FoldwiseError, match="'x3' runs off"):
        fw.coefficients(fw.Cox(), np.c_[X, ~y["event"] & (X[:, 1] > 1)], y)


def test_an_audit_takes_censoring_from_each_site():
    (X, y), sites = followed(400), np.arange(400) % 4
    cut = np.array([9, 1.5, 9, 0.7])[sites]  # the last site's follow-up ends too soon
    y = fw.survival(np.minimum(y["followup"], cut), y["event"] & (y["followup"] <= cut))
    found = fw.audit(fw.Cox(), X, y, sites, horizon=1, metric=["brier", "auc"], cv=3, n_jobs=1)
    model, here = fw.Cox().fit(X[sites != 1], y[sites != 1]), sites == 1
    plain = fw.validate(model, X[here], y[here], horizon=1, metric=EVERY)
    assert found.sites[1].score == pytest.approx(plain.score)
    assert found.sites[1].discrimination.score == pytest.approx(plain["auc"].score)
    assert found.sites[1].observed_expected.score == pytest.approx(plain["observed_expected"].score)
    assert np.isnan(found.sites[3].score) and "ends before the horizon" in found.sites[3].remark
    ranked = fw.audit(fw.Cox(), X, y, sites, cv=3, n_jobs=1)
    assert ranked.sites[1].discrimination.score == pytest.approx(plain["concordance"].score)


@pytest.mark.parametrize(("n", "columns"), [(150, 12), (40, 90), (4000, 12)])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_penalised_optima_meet_the_conditions_under_statsmodels_score(n, columns, l1_ratio):
    X, y = followed(n, columns, ties=True)
    slopes = fw.Cox(0.03, l1_ratio).fit(X, y).coef_
    score = PHReg(y["followup"], X, y["event"], ties="efron").score(slopes)
    pulls = score / (0.03 * n) - (1 - l1_ratio) * slopes
    assert np.abs(pulls - l1_ratio * np.sign(slopes))[slopes != 0].max() < 1e-4
    assert (np.abs(pulls[slopes == 0]) <= l1_ratio + 1e-4).all()
    assert (slopes == 0).any() == (l1_ratio > 0)


def test_scikit_learns_splitters_and_searches_take_it():
    X, y = followed(120)
    search = GridSearchCV(fw.Cox(), {"alpha": [0.1]}, cv=2)
    same = {"horizon": 1, "cv": StratifiedKFold(3), "n_jobs": 1}
    searched, plain = (fw.assess(each, X, y, **same) for each in (search, fw.Cox(0.1)))
    assert searched.score == pytest.approx(plain.score) and not plain.notes
    assert np.ptp(plain.predictions.groupby("split")["event"].sum()) <= 1
