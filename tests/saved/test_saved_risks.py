"""Saved models of the time to an event."""

import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import cohort
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import foldwise as fw

COMPETING = ("--event", "relapsed", "--competing", "died")
METRICS = ["brier", "auc", "concordance", "calibration_slope"]


@pytest.fixture
def fit(command, tmp_path):
    def run(table, *options):
        table.to_csv(tmp_path / "old.csv", index=False)
        outcome = ["--target", "status", "--followup", "days", "--horizon", 700, "--cv", 2]
        output = ["--output", tmp_path / "m"]
        status, _, err = command("fit", tmp_path / "old.csv", *outcome, *options, *output)
        assert status == 0, err
        return tmp_path / "m"

    return run


@pytest.fixture
def validate(command, tmp_path):
    def run(model, table, *options):
        table.to_csv(tmp_path / "new.csv", index=False)
        status, out, err = command("validate", model, tmp_path / "new.csv", "--json", *options)
        return err if status else json.loads(out)

    return run


def scores(result):
    return {each["metric"]: each["score"] for each in (result, *result["others"].values())}


def columns(table):
    return pd.get_dummies(table[["age", "marker", "arm"]], drop_first=True, dtype=float)


def outcome(table):
    statuses = ("relapsed", "died") if table.status.dtype == "str" else ()
    return fw.survival(table.days, table.status, *statuses)


@pytest.mark.parametrize("competing", [False, True])
def test_a_saved_cox_model_predicts_and_scores_as_the_library_does(fit, validate, competing):
    old, new = (cohort(seed=seed, competing=competing) for seed in (0, 1))
    path, cox = fit(old, *COMPETING * competing), fw.Cox().fit(columns(old), outcome(old))
    saved = fw.load_model(path)
    assert not saved.may_hold_rows
    risks = saved.predict(new.drop(columns=["days", "status"]))["prediction"]
    np.testing.assert_allclose(risks, cox.predict_risk(columns(new), 700), atol=1e-6)
    expected = fw.validate(cox, columns(new), outcome(new), horizon=700, metric=METRICS)
    found = scores(validate(path, new))
    assert [found[m] for m in METRICS] == pytest.approx([expected[m].score for m in METRICS], 1e-5)


@pytest.mark.parametrize("name", ["ridge", "lasso", "elastic-net", "forest", "boosting"])
def test_every_named_model_is_kept_as_arrays_and_predicts_risks(fit, validate, name):
    grid = ["--values", "20,30"] * (name in ("forest", "boosting"))
    path = fit(cohort(competing=True), *COMPETING, "--model", name, *grid)
    assert json.loads(ZipFile(path).read("model.json"))["foreign"] is None
    result = validate(
        path, cohort(2000, seed=1, competing=True), "--metric", "observed_expected,auc"
    )
    assert result["score"] == pytest.approx(1, abs=0.12)
    assert scores(result)["auc"] > 0.7


def test_a_model_of_scikit_survivals_is_kept_whole(fit):
    peer = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis()
    table, name = cohort().drop(columns="arm"), "sksurv.linear_model:CoxPHSurvivalAnalysis"
    saved = fw.load_model(fit(table, "--model", name), trust=["sksurv"])
    X = table[["age", "marker"]]
    expected = [1 - each(700) for each in peer.fit(X, outcome(table)).predict_survival_function(X)]
    np.testing.assert_allclose(saved.predict(table)["prediction"], expected)


def test_a_threshold_adds_labels_beside_the_risks(fit):
    found = fw.load_model(fit(cohort(), "--threshold", 0.3)).predict(cohort(seed=1))
    assert found["label"].tolist() == (found["prediction"] >= 0.3).tolist()


def test_recalibrating_is_a_logistic_fit_with_censoring_weights(fit, validate, tmp_path):
    path, new = fit(cohort()), cohort(seed=1).assign(marker=lambda t: t.marker * 1.5 - 0.5)
    line = validate(path, new, "--recalibrate", "--output", tmp_path / "local")["recalibration"]
    ends = np.sort(new.days[new.status == 0].unique())
    stays = [
        1 - (lost := ((new.days == t) & (new.status == 0)).sum()) / (lost + (new.days > t).sum())
        for t in ends
    ]
    is_event = (new.status == 1) & (new.days <= 700)
    seen = np.r_[1, np.cumprod(stays)][np.searchsorted(ends, new.days.clip(upper=700.5))]
    weights = (is_event | (new.days > 700)) / seen
    X = sm.add_constant(logit(fw.load_model(path).predict(new)["prediction"]))
    expected = sm.GLM(1 * is_event, X, sm.families.Binomial(), var_weights=weights).fit()
    assert [line["intercept"], line["slope"]] == pytest.approx(list(expected.params), 1e-5)
    after = fw.load_model(tmp_path / "local").predict(new)["prediction"]
    np.testing.assert_allclose(after, expected.predict(X), atol=1e-5)
    assert scores(validate(tmp_path / "local", new))["calibration_slope"] == pytest.approx(1, 1e-4)


def test_a_test_set_may_name_and_spell_its_outcome_otherwise(fit, validate):
    path, new = fit(cohort(competing=True), *COMPETING), cohort(seed=1, competing=True)
    other = new.assign(status=new.status.str.upper()).rename(columns={"days": "t", "status": "s"})
    found = validate(path, other, "--target", "s", "--followup", "t", "--event", "Relapsed")
    assert scores(found) == scores(validate(path, new))


def test_a_test_set_may_write_yes_and_no_and_a_unit(fit, validate):
    path, new = fit(cohort()), cohort(seed=1)
    other = new.assign(status=np.where(new.status, "YES", "no"), days=new.days.map("{:g} d".format))
    assert scores(validate(path, other)) == scores(validate(path, new))


def tuned_logistic():
    return fw.Tuned(LogisticRegression(solver="newton-cholesky"), {"C": [1e-4, 1]}, cv=2)


def test_a_tuned_model_of_your_own_gets_the_horizon(fit):
    table = cohort().drop(columns="arm")
    saved = fw.load_model(fit(table, "--model", f"{__name__}:tuned_logistic"))
    X = table[["age", "marker"]]
    expected = tuned_logistic().set_params(horizon=700).fit(X, outcome(table)).predict_proba(X)
    np.testing.assert_allclose(saved.predict(table)["prediction"], expected[:, 1])


def test_a_test_set_that_cannot_show_the_risk_is_refused(fit, validate):
    path, new = fit(cohort()), cohort(seed=1)
    assert "latest horizon that works is 500" in validate(
        path, new.assign(days=new.days.clip(0, 500))
    )
    assert "another unit" in validate(path, new.assign(days=new.days * 24))
    assert "--followup" in validate(path, new.drop(columns="days"))
    assert "negative" in validate(path, new.assign(days=new.days - 20))
    assert "'2' in row" in validate(path, new.assign(status=new.status + 1))
    assert "drop --event" in validate(path, new, "--event", 0)


def test_a_saved_model_needs_a_horizon(command, tmp_path):
    cohort().to_csv(path := tmp_path / "old.csv", index=False)
    options = "--target", "status", "--followup", "days", "--output", tmp_path / "m"
    status, _, err = command("fit", path, *options)
    assert (status, (tmp_path / "m").exists()) == (2, False)
    assert "--horizon" in err


def test_rotterdams_model_on_gbsg_agrees_with_r(command, reference_file, tmp_path):
    old, new, path = reference_file("rotterdam.csv"), reference_file("gbsg.csv"), tmp_path / "m"
    command(
        "fit",
        old,
        *["--target", "event", "--followup", "days", "--horizon", "1826", "--output"],
        path,
    )
    risks = fw.load_model(path).predict(new)["prediction"][:3]
    assert list(risks) == pytest.approx([0.277412051, 0.753130833, 0.531894263], abs=1e-6)
    found = scores(json.loads(command("validate", path, new, "--json")[1]))
    expected = {"brier": 0.224395804, "auc": 0.709255842, "concordance": 0.657114194}
    expected["observed_expected"] = 1.144049602
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_mgus_with_a_competing_event_agrees_with_r(command, reference_file, tmp_path):
    table, path = tmp_path / "t.csv", tmp_path / "m"
    pd.read_csv(reference_file("mgus2.csv")).dropna(subset="mspike").to_csv(table, index=False)
    outcome = "--target", "status", "--event", "progressed", "--competing", "died"
    times, others = ("--followup", "months", "--horizon", 120), ("--features", "age,sex,mspike")
    command("fit", table, *outcome, *times, *others, "--output", path)
    risks = fw.load_model(path).predict(table)["prediction"][:3]
    assert list(risks) == pytest.approx([0.02816, 0.12748, 0.10063], rel=0.015)
    found = scores(json.loads(command("validate", path, table, "--json")[1]))
    assert [found["auc"], found["brier"]] == pytest.approx([0.661924, 0.0586759], rel=1e-3)
