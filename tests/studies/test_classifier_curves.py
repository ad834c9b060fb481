import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from problems import keywords, labelled, linear
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from statsmodels.stats.proportion import proportion_confint

import foldwise as fw
from foldwise.inference.reliability import Risks
from foldwise.outcomes.survival.censoring import horizon_weights
from foldwise.outcomes.survival.target import held as held_as
from foldwise.studies.thresholds.parts import DecisionCurve


@settings(max_examples=15)
@given(keywords(120, loo=False), st.booleans(), st.integers(2, 3))
def test_curves_equal_scikit_learns(design, has_ties, classes):
    model = DecisionTreeClassifier(max_depth=2, random_state=0) if has_ties else GaussianNB()
    X, y = labelled(120, classes=classes)
    result = fw.assess(model, X, y, event=0, metric=["auc", "average_precision"], **design)
    curves, held = fw.classifier_curves(result, thresholds=[0.2, 0.5]), result.predictions
    truth, scores, weights = held["y"] == 0, held["probability_0"], held.get("weight")
    assert curves.roc.auc == pytest.approx(result.score)
    area = metrics.auc(curves.roc.false_positive_rate, curves.roc.sensitivity)
    assert area == pytest.approx(metrics.roc_auc_score(truth, scores, sample_weight=weights), 0.002)
    average = metrics.average_precision_score(truth, scores, sample_weight=weights)
    assert curves.precision_recall.average_precision == pytest.approx(average)
    assert curves.precision_recall.precision.mean() == pytest.approx(average, abs=0.005)
    for row in curves.to_frame().itertuples():
        table = metrics.confusion_matrix(truth, scores >= row.threshold, sample_weight=weights)
        (tn, fp), (fn, tp) = table
        with np.errstate(invalid="ignore"):
            expected = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)
        found = row.sensitivity, row.specificity, row.ppv, row.npv
        assert found == pytest.approx(expected, nan_ok=True)
        odds = row.threshold / (1 - row.threshold)
        assert row.net_benefit == pytest.approx((tp - odds * fp) / table.sum(), abs=1e-12)


def test_calibration_bands_have_wilson_intervals():
    result = fw.assess(GaussianNB(), *labelled(400))
    bands = fw.classifier_curves(result).calibration
    ordered = result.predictions.sort_values("probability_1")
    means = ordered.groupby(np.repeat(range(len(bands.rows)), bands.rows)).mean()
    np.testing.assert_allclose([bands.predicted, bands.observed], means[["probability_1", "y"]].T)
    ends = proportion_confint(bands.observed * bands.rows, bands.rows, method="wilson")
    np.testing.assert_allclose([bands.low, bands.high], ends, atol=1e-12)
    assert bands.rows.min() >= 10


def test_repeats_and_copies_do_not_narrow_calibration_intervals():
    X, y = labelled(100)

    def width(*data, **keywords):
        result = fw.assess(DummyClassifier(strategy="uniform"), *data, **keywords)
        bands = fw.classifier_curves(result).calibration
        return (bands.high - bands.low).item()

    copies = np.repeat(np.arange(100), 5)
    assert width(X, y, cv=fw.folds(5, 4)) == pytest.approx(width(X, y))
    assert width(X[copies], y[copies], groups=copies) == pytest.approx(width(X, y), rel=0.01)


def test_size_of_the_dict_does_not_follow_the_rows():
    def lengths(n):
        found = fw.classifier_curves(fw.assess(GaussianNB(), *labelled(n))).to_dict()
        json.dumps(found, allow_nan=False)
        parts = (found[name] for name in ("roc", "precision_recall", "decision", "by_threshold"))
        return [len(v) for part in parts for v in part.values() if isinstance(v, list)]

    assert lengths(40) == lengths(900)


def test_parts_that_would_mislead_are_missing_with_a_note():
    X, y = labelled(30)
    left_out = fw.classifier_curves(fw.assess(DummyClassifier(), X, y, cv="loo"))
    assert left_out.roc is left_out.precision_recall is None
    assert "use k-fold" in left_out.notes[0]
    ranked = fw.classifier_curves(fw.assess(RidgeClassifier(), X, y, metric="auc"))
    assert ranked.calibration is ranked.decision is None
    assert "not probabilities" in ranked.notes[0]
    assert len(ranked.plot(Figure().subplots()).figure.axes) == 3
    assert ranked.roc.plot(Figure().subplots()).get_ylabel() == "Sensitivity"


def test_rare_events(reference_file):
    table = pd.read_csv(reference_file("default.csv"))
    curves = fw.classifier_curves(fw.assess(GaussianNB(), table[["balance"]], table["default"]))
    assert (curves.event, curves.prevalence) == ("Yes", pytest.approx(0.0333))
    assert (curves.calibration.predicted > 0.1).sum() >= 4  # deciles would give one


def test_refusals():
    X, y = labelled()
    named = fw.assess(GaussianNB(), X, np.array(["a", "b"])[y])
    cases = {
        "event='b'": (named, {}),
        "no tested class 'c'": (named, {"event": "c"}),
        "between 0 and 1": (named, {"event": "a", "thresholds": [1]}),
        "not an assessment": (GaussianNB(), {}),
        "predictions=True": (fw.assess(GaussianNB(), X, y, predictions=False), {}),
        "no class probabilities": (fw.assess(Ridge(), *linear()), {}),
    }
    for words, (result, options) in cases.items():
        with pytest.raises(fw.FoldwiseError, match=words):
            fw.classifier_curves(result, **options)


def test_the_run_of_thresholds_that_is_named_gains_the_most():
    thresholds = np.arange(1, 9) / 10
    gains = np.array([0.001, 0.001, 0.001, 0.001, -0.01, 0.03, 0.02, 0])
    curve = DecisionCurve(1, 0.05, None, thresholds, gains, np.full(8, -0.1))
    assert "from 0.6 to 0.7." in str(curve)


def cohort(n, seed=0):
    """Most rows are censored before time 5, by which the true risk is known."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    rate = 0.15 * np.exp(x)
    ends = np.array([rng.uniform(0, 6, n), rng.exponential(1 / rate), rng.exponential(50, n)])
    risk = rate / (rate + 0.02) * -np.expm1(-5 * (rate + 0.02))
    return x[:, None], fw.survival(ends.min(axis=0), ends.argmin(axis=0), 1, competing=2), risk


def test_curves_at_a_horizon_weigh_rows_by_their_chance_of_being_seen():
    X, y, _ = cohort(400)
    result = fw.assess(fw.Cox(), X, y, horizon=4, metric="auc")
    curves = fw.classifier_curves(result, thresholds=[0.3, 0.6])
    time, risk = y["followup"], result.predictions["prediction"].to_numpy()
    is_lost, is_case = ~(y["event"] | y["competing"]) & (time <= 4), y["event"] & (time <= 4)
    stays = [1 - is_lost[i] / (time >= time[i]).sum() for i in range(400)]
    weights = ~is_lost / np.array([np.prod(stays, where=time < min(t, 4)) for t in time])
    assert curves.prevalence == pytest.approx(np.mean(weights * is_case))
    assert curves.roc.auc == pytest.approx(result.score)
    for row in curves.to_frame().itertuples():
        hit, alarm = (np.mean(weights * (risk >= row.threshold) * e) for e in (is_case, ~is_case))
        assert row.net_benefit == pytest.approx(hit - alarm * row.threshold / (1 - row.threshold))
        assert (row.sensitivity, row.ppv) == pytest.approx(
            (hit / curves.prevalence, hit / (hit + alarm))
        )
    bands = curves.calibration
    assert bands.rows.sum() == 400
    members = np.split(np.argsort(risk), np.cumsum(bands.rows)[:-1])
    observed = [np.average(is_case[each], weights=weights[each]) for each in members]
    np.testing.assert_allclose(bands.observed, observed)
    assert "the event by time 4" in str(curves) and "class" not in str(curves)
    titles = [ax.get_title("left") for ax in curves.plot(Figure().subplots()).figure.axes]
    assert all("the event by time 4" in " ".join(title.split()) for title in titles)


def test_bands_of_high_risk_cover_although_their_few_survivors_weigh_most():
    covered = []
    for seed in range(60):
        _, y, risk = cohort(500, seed)
        rows, own = np.arange(500), np.ones(500)
        weights = horizon_weights(held_as(y, 500), own, 5, closes=False)
        found = Risks(risk, y["event"] & (y["followup"] <= 5), weights, rows, rows).bands(0.95)
        covered += [each.low <= each.predicted <= each.high for each in found[-2:]]
    assert np.mean(covered) >= 0.92


def test_a_time_to_an_event_needs_its_horizon_and_keeps_its_event():
    X, y, _ = cohort(100)
    with pytest.raises(fw.FoldwiseError, match="assess again with horizon"):
        fw.classifier_curves(fw.assess(fw.Cox(), X, y))
    with pytest.raises(fw.FoldwiseError, match=r"pass event to fw\.survival"):
        fw.classifier_curves(fw.assess(fw.Cox(), X, y, horizon=3), event=0)
