"""The audit's verdicts, in simulated trials and on the heart data."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression

import foldwise as fw


def audited(classes=True, keywords=None, **settings):
    settings = {"patients": 150, "predictors": 14, "active": 2, "specific": 0} | settings
    rows = fw.simulate.trials(6, classes=classes, **settings)
    model = LogisticRegression() if classes else LinearRegression()
    return fw.audit(model, *rows, cv=5, n_jobs=1, **(keywords or {}))


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"shared": 2}, "transfers"),
        ({"shared": 2, "specific": 2, "patients": 300}, "degrades"),
        ({"specific": 2}, "fails"),
        ({}, "no_signal"),
        ({"shared": 0.3, "patients": 12, "predictors": 2}, "inconclusive"),
    ],
)
def test_each_verdict(classes, settings, verdict):
    audit = audited(classes, **settings)
    assert audit.verdict == verdict
    assert f"{audit.scenarios['leave_site_out'].score:#.3g}" in audit.conclusion


@pytest.mark.parametrize("seed", range(6))
def test_a_model_that_equals_the_baseline_but_for_rounding_has_no_signal(seed):
    rows = fw.simulate.trials(3, patients=40, predictors=2, classes=False, random_state=seed)
    assert fw.audit(Lasso(100), *rows, cv=3).verdict == "no_signal"


def test_tiny_sites_cannot_show_that_probabilities_hold():
    for seed in range(3):
        rows = fw.simulate.trials(
            24, patients=5, predictors=1, shared=2, specific=0, random_state=seed
        )
        assert fw.audit(LogisticRegression(), *rows, cv=2).calibration == "inconclusive"


def test_the_user_says_what_is_material():
    settings = {"shared": 2, "specific": 1, "patients": 600, "classes": False}
    strict, lenient = (audited(keywords={"material": m}, **settings) for m in (0.1, 0.5))
    assert (strict.verdict, lenient.verdict) == ("degrades", "transfers")
    assert strict.material_loss == pytest.approx(0.1 * strict.gains["within_site"].difference)


@pytest.mark.parametrize(("shift", "calibration"), [(0, "holds"), (1, "shifts")])
def test_probabilities_get_their_own_verdict(shift, calibration):
    audit = audited(shared=1.5, shift=shift, patients=500)
    assert (audit.verdict, audit.calibration) == ("transfers", calibration)


def test_pooling_gets_no_credit_for_telling_sites_apart():
    rng = np.random.default_rng(0)
    sites = np.repeat(np.arange(4), 1000)
    X, y = rng.normal(sites[:, None], 0.3, (4000, 2)), 1 * (rng.random(4000) < 0.1 + sites / 4)
    assert fw.assess(LogisticRegression(), X, y, metric="auc").score > 0.75
    audit = fw.audit(LogisticRegression(), X, y, sites)
    assert audit.scenarios["pooled"].score < 0.56
    assert audit.verdict == "no_signal"


def test_the_control_tells_less_data_from_somewhere_else():
    few_rows = audited(False, shared=1, patients=30).control
    assert few_rows.less_data.interval.low > 0 > few_rows.elsewhere.interval.low
    moved = audited(False, shared=1, shift=2, patients=300, predictors=2).control
    assert moved.elsewhere.interval.low > 5 * abs(moved.less_data.difference)


def test_trials_have_the_effects_asked_for():
    X, y, sites = fw.simulate.trials(
        3, patients=30_000, predictors=8, active=2, shared=2, specific=1, classes=False
    )
    fits = [LinearRegression().fit(X[sites == each], y[sites == each]) for each in np.unique(sites)]
    effects = np.array([each.coef_ for each in fits])
    np.testing.assert_allclose(effects @ effects.T, 4 + np.eye(3), atol=0.15)


def test_heart_ranking_transfers_and_probabilities_do_not(command, reference_file):
    options = "--target num --event >0 --site site --categorical cp,restecg,slope,thal --na chol=0"
    status, out, _ = command(
        "audit", reference_file("heart_disease.csv"), *options.split(), "--json"
    )
    audit = json.loads(out)
    assert (status, audit["verdict"], audit["calibration"]) == (0, "transfers", "shifts")
    scores = [each["score"] for each in audit["sites"]]
    assert scores == pytest.approx([0.85, 0.89, 0.74, 0.72], abs=0.03)
    assert 2.5 < audit["sites"][2]["calibration_intercept"]["score"] < 3
    assert audit["differences"]["missing"]["Switzerland"]["chol"] == 1
