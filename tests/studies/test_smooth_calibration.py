import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn.naive_bayes import GaussianNB
from statsmodels.nonparametric.smoothers_lowess import lowess

import foldwise as fw
from foldwise.inference.reliability import Risks
from foldwise.metrics import lowess as smoothing


class Given:
    classes_ = np.arange(2)

    def predict(self, X):
        return 1 * (X[:, 0] > 0.5)

    def predict_proba(self, X):
        return np.c_[1 - X, X]


def calibration_of(risks, y):
    return fw.classifier_curves(fw.validate(Given(), risks[:, None], y, metric="brier")).calibration


def drawn(n, seed=0, centre=-1.5):
    rng = np.random.default_rng(seed)
    return expit(rng.normal(centre, 1.6, n)), rng.random(n)


def test_the_curve_is_statsmodels_lowess():
    risks, luck = drawn(900)
    y = 1 * (luck < risks**2)
    curve = calibration_of(risks, y).smooth
    x, heights = lowess(y, risks, 2 / 3, it=0, delta=0.01 * np.ptp(risks)).T
    expected = np.interp(curve.predicted, x, heights).clip(0, 1)
    np.testing.assert_allclose(curve.observed, expected, atol=1e-4)


@pytest.mark.parametrize("decimals", [1, 9])
def test_pooling_many_rows_changes_nothing_that_shows(monkeypatch, decimals):
    risks, luck = drawn(12_000, centre=-3)
    rows = np.arange(12_000)
    given = Risks(risks.round(decimals), luck < risks, 1.0 + rows % 3, rows, rows // 4)
    pooled, index = given.smooth(0.95)
    monkeypatch.setattr(smoothing, "MOST_ROWS", np.inf)
    whole, exact = given.smooth(0.95)
    np.testing.assert_allclose([*vars(pooled).values()], [*vars(whole).values()], atol=1e-4)
    assert index == pytest.approx(exact, abs=1e-6)


def test_a_few_confident_mistakes_are_named_though_the_mean_gap_is_small():
    risks, luck = drawn(6000)
    y = 1 * (luck < np.where(risks > 0.9, 0.56, risks))
    found = calibration_of(risks, y)
    assert found.ici < 0.02
    assert "risks above 90%, which are too high" in found.verdict
    assert f"came true {y[risks > 0.9].mean():.0%} of the time" in found.verdict


def test_true_risks_in_groups_are_covered_and_seldom_called_off():
    rows, covered, misses = np.arange(600), [], 0
    for seed in range(40):
        rng, (risks, _) = np.random.default_rng(seed + 99), drawn(600, seed)
        luck = ndtr((rng.normal(size=30)[rows // 20] + rng.normal(size=600)) / np.sqrt(2))
        given = Risks(risks, luck < risks, np.ones(600), rows, rows // 20)
        curve, _ = given.smooth(0.95)
        covered.append((curve.low <= curve.predicted) & (curve.predicted <= curve.high))
        misses += given.worst_miss(0.95) is not None
    assert 0.9 < np.mean(covered) < 0.995 and misses <= 3


def test_a_rare_event_has_short_axes_and_no_bar_of_a_few_rows():
    risks, luck = drawn(3000, centre=-7)
    found = calibration_of(risks, 1 * (luck < risks))
    counts = (found.spread.shares * 3000).round()
    assert counts.sum() == 3000 and counts[counts > 0].min() >= 5
    assert found.spread.edges[-1] < 0.2 and found.smooth.predicted[-1] < risks.max()


def test_the_figures_are_the_metrics_with_weights_and_censoring():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(400, 2)), rng.uniform(1, 3, 400)
    times, ends = rng.exponential(np.exp(-X[:, 0])), rng.exponential(2, 400)
    y = fw.survival(np.minimum(times, ends), times < ends)
    names = ["ici", "observed_expected"]
    for result in (
        fw.assess(fw.Cox(), X, y, horizon=1, metric=names, sample_weight=weights, cv=3),
        fw.assess(GaussianNB(), X, times < 1, metric=names, sample_weight=weights, cv=3),
    ):
        curves = fw.classifier_curves(result, name="relapse")
        for name in names:
            assert getattr(curves.calibration, name) == pytest.approx(result[name].score)
        assert curves.calibration.subject == "relapse"
        assert "net benefit" in str(curves.by_threshold)
