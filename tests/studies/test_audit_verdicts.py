"""The audit's verdicts, in simulated trials and on the heart data."""

import json
import re

import numpy as np
import pytest
from scipy.special import expit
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
    settings = {"shared": 2, "specific": 0.5, "patients": 600, "classes": False}
    strict, lenient = (audited(keywords={"material": m}, **settings) for m in (0.1, 0.6))
    assert (strict.verdict, lenient.verdict) == ("degrades", "transfers")
    assert strict.material_loss == pytest.approx(0.1 * strict.scenarios["within_site"].score)
    weak = audited(False, shared=0.7, specific=0.3, patients=600)
    assert weak.material_loss == pytest.approx(0.25 * weak.gains["within_site"].difference)


OWN = fw.Metric("own", lambda y, guess: 100 * np.mean(y == guess), "label", "high")


@pytest.mark.parametrize("material", [0.25, 0.99])
@pytest.mark.parametrize(
    ("classes", "perfect"),
    [
        (False, {"mse": 0, "rmse": 0, "mae": 0, "r2": 1}),
        (True, {"auc": 1, "accuracy": 1, "balanced_accuracy": 1, "log_loss": 0, OWN: 100}),
    ],
)
def test_a_good_model_whose_error_doubles_does_not_transfer(classes, perfect, material):
    keywords = {"metric": list(perfect), "material": material}
    audit = audited(classes, keywords, shared=14, specific=9, patients=300, active=1, predictors=7)
    for each, best in zip(audit.each_metric(), perfect.values(), strict=True):
        here, there = (each.scenarios[n].score - best for n in ("within_site", "leave_site_out"))
        assert each.error_ratio.score == pytest.approx(there / here)
        assert there / here > 2
        assert each.verdict == "degrades"
        assert f"{there / here:#.3g} times" in each.conclusion


def test_a_doubled_error_at_small_sites_is_not_excused_by_their_weight():
    rng, sites = np.random.default_rng(0), np.repeat(range(5), [2000] * 4 + [12])
    X = rng.normal(size=(len(sites), 2))
    y = 3 * X[:, 0] + rng.normal(size=len(X)) + 3.2 * (sites == 4)
    audit = fw.audit(LinearRegression(), X, y, sites, cv=3)
    assert audit.error_ratio.at_most < audit.error_ratio.material
    assert audit.verdict == "inconclusive" and "smaller sites" in audit.conclusion


def test_a_metric_without_a_perfect_score_is_judged_by_its_gain_alone():
    decibels = fw.Metric("db", lambda y, guess: np.log(np.mean((y - guess) ** 2)), best="low")
    with np.errstate(divide="ignore"):
        audit = audited(False, {"metric": decibels}, shared=2)
    assert audit.verdict == "transfers" and np.isnan(audit.error_ratio.score)
    assert audit.material_loss == pytest.approx(audit.gains["leave_site_out"].difference / 4)
    assert "the loss from moving is at most" in audit.conclusion


def test_a_model_without_error_transfers():
    X = np.random.default_rng(0).normal(size=(120, 2))
    audit = fw.audit(LinearRegression(), X, X @ [1, 2], np.arange(120) % 3)
    assert (audit.verdict, audit.error_ratio.score) == ("transfers", 1)


def hospitals(sizes, effects, intercepts, seed=0):
    rng, sites = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(size=(len(sites), 2))
    risks = expit(np.take(effects, sites) * X[:, 0] + np.take(intercepts, sites))
    return X, 1 * (rng.random(len(X)) < risks), np.take(list("ABCDEFGHIJKL"), sites)


def test_a_site_of_few_events_cannot_hide_one_of_many():
    audit = fw.audit(LogisticRegression(), *hospitals([1000, 150], [-0.3, 2], [0, -6.2]), cv=3)
    large, small = audit.sites
    assert small.events < 5 and small.weight < 0.05
    assert audit.verdict == "fails" and "A" in audit.useless_sites
    assert large.calibration_slope.score < 0 and "recalibrat" not in str(audit)


@pytest.mark.parametrize("metric", ["auc", "brier"])
@pytest.mark.parametrize("effect", [0, -0.4])
def test_a_useless_site_is_named_whatever_the_mean_says(metric, effect):
    rows = hospitals([400] * 9 + [4000], [1.5] * 9 + [effect], [0] * 10)
    audit = fw.audit(LogisticRegression(), *rows, metric=metric, cv=2)
    assert audit.gains["leave_site_out"].interval.low > 0
    assert audit.useless_sites == audit.to_dict()["useless_sites"] == ["J"]
    for words in (audit.conclusion, audit.headline):
        assert "useless at site J" in words and "recalibrat" not in words


def test_numbers_that_are_far_off_at_a_site_are_useless_there():
    X, y, sites = fw.simulate.trials(6, predictors=6, active=1, shared=1, specific=0, classes=False)
    is_last = sites == sites[-1]
    audit = fw.audit(LinearRegression(), X * np.where(is_last, 5, 1)[:, None], y, sites)
    assert [each.useless for each in audit.sites] == [None] * 5 + ["gain"]
    assert audit.sites[-1].gain.interval.high < 0


def test_shifted_probabilities_with_positive_slopes_are_to_be_recalibrated():
    audit = fw.audit(LogisticRegression(), *hospitals([400] * 3, [1.5] * 3, [0, 0, 2]), cv=2)
    assert "need recalibrating before use at another site: at site C" in audit.conclusion


@pytest.mark.parametrize("seed", range(30))
def test_the_answers_agree_with_the_intervals(seed):
    rng = np.random.default_rng(seed)
    settings = {name: rng.choice([0, 0.5, 1.5]) for name in ("shared", "specific", "shift")}
    audit = audited(
        seed % 2 == 1, patients=60, active=1, predictors=7, random_state=seed, **settings
    )
    gain, loss, ratio = audit.gains["leave_site_out"], audit.gaps["transfer"], audit.error_ratio
    answers = dict(re.findall(r"(elsewhere|there)\? ([^:]+):", audit.conclusion))
    assert (answers["elsewhere"] in ("Yes", "Only a little")) == (gain.interval.low > 0)
    assert (answers["elsewhere"] == "No") == (gain.interval.high < 0)
    if audit.verdict == "no_signal":
        return
    if answers["there"] == "No":
        assert ratio.score < ratio.at_most < ratio.material
    if answers["there"] in ("Yes", "Probably"):
        assert loss.interval.low > 0 and ratio.interval.low > 1 and ratio.score >= ratio.material
    assert (answers["there"] == "Yes") <= (ratio.interval.low > ratio.material)
    answered = answers["elsewhere"], answers["there"]
    assert (audit.verdict == "degrades") == (answered in [("Yes", "Yes"), ("Yes", "Probably")])
    assert (audit.verdict == "transfers") == (gain.interval.low > 0 and answered[1] == "No")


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
    # From scikit-learn's GridSearchCV over sites, with a gap in a category as a level of its own.
    assert scores == pytest.approx([0.885, 0.904, 0.701, 0.736], abs=0.005)
    assert audit["sites"][2]["weight"] < 0.1 and not audit["useless_sites"]
    assert list(audit["random_effects"]) == ["auc", "calibration_slope", "observed_expected"]
    assert 2.5 < audit["sites"][2]["calibration_intercept"]["score"] < 3
    assert audit["differences"]["missing"]["Switzerland"]["chol"] == 1


def test_tuning_keeps_probabilities_unless_auc_is_named():
    rows = fw.simulate.trials(predictors=10, active=3, shared=1.5, specific=0, random_state=2)
    tuned = fw.Tuned(LogisticRegression(), {"C": np.logspace(-4, 2, 7)})
    assert fw.audit(tuned, *rows, n_jobs=1).calibration == "holds"
    assert fw.audit(tuned, *rows, n_jobs=1, metric="auc").calibration == "shifts"
