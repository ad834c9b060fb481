"""Each row's pull on a metric, against differences of scikit-learn's metrics and against R."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import roc_auc_score

from foldwise.data import Predictions
from foldwise.inference import tested as inference
from foldwise.inference.intervals.choose import interval_of
from foldwise.metrics import BUILT_IN, HeldOut
from foldwise.outcomes import data_of

RATIOS = [name for name in BUILT_IN if not name.startswith(("r2", "average", "calibration"))]


def case(name, seed, classes=2, n=60, **keywords):
    """Return weighted predictions with ties, from three fits."""
    rng, metric = np.random.default_rng(seed), BUILT_IN[name]
    keywords["sample_weight"] = rng.uniform(0.5, 2, n)
    if metric.needs == "value":
        y = rng.normal(size=n)
        model, guesses = DummyRegressor(), y + rng.normal(size=n)
    else:
        classes = 2 if name.startswith("calibration") else classes
        y = np.arange(n) % classes
        chances = softmax(np.round(np.eye(classes)[y] + rng.normal(size=(n, classes))), axis=1)
        model, guesses = (
            DummyClassifier(),
            chances.argmax(axis=1) if metric.needs == "label" else chances,
        )
    data, predicted = (
        data_of([model], np.zeros((n, 1)), y, **keywords),
        Predictions({metric.needs: guesses[None]}),
    )
    return inference.Tested(
        metric, HeldOut.of(data, np.arange(n), predicted, np.arange(n) * 3 // n)
    )


def reweighted(tested, factors):
    truth = tested.truth._replace(weights=tested.truth.weights * factors)
    return replace(tested, held_out=tested.held_out._replace(truth=truth))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", BUILT_IN)
def test_pulls_are_the_derivatives_of_the_score_by_the_weights(name, classes):
    tested, step = case(name, 1, classes), 1e-5
    slopes = [
        (reweighted(tested, 1 + step * row).score - reweighted(tested, 1 - step * row).score)
        / (2 * step)
        for row in np.eye(60)[::4]
    ]
    influence = tested.influence(np.arange(60))
    ends = [
        tested.metric.score_of(influence.value + h * influence.gradients.mean(axis=0))
        for h in (step, -step)
    ]
    np.testing.assert_allclose((ends[0] - ends[1])[::4] / (2 * step), slopes, atol=1e-7)


@given(st.sampled_from(RATIOS), st.integers(0, 9999), st.integers(2, 3))
def test_the_jackknife_equals_really_leaving_each_group_out(name, seed, classes):
    groups = np.random.default_rng(seed).permutation(60) % 7
    tested = case(name, seed, classes, groups=groups)
    without = [reweighted(tested, groups != group).score for group in range(7)]
    found = tested.metric.score_of(tested.influence(groups).without_each)
    np.testing.assert_allclose(found, without, atol=1e-12)


def test_delongs_variance_equals_proc():
    y = 1 * (np.arange(60) % 4 == 0)
    scores = np.round(y + np.random.default_rng(4).normal(size=60), 1)
    chances = expit(np.column_stack([-scores, scores]))
    data, predicted = (
        data_of([DummyClassifier()], scores[:, None], y),
        Predictions(ranking=chances[None]),
    )
    tested = inference.Tested(BUILT_IN["auc"], HeldOut.of(data, np.arange(60), predicted))
    assert tested.score == pytest.approx(roc_auc_score(y, scores))
    assert np.sum(tested.by_row.deviations**2) == pytest.approx(
        0.00831818359966508, rel=1e-12
    )  # pROC 1.18


@given(st.sampled_from(list(BUILT_IN)), st.integers(0, 9999), st.sampled_from([1e-9, 1e9]))
def test_the_unit_of_the_weights_changes_no_interval(name, seed, unit):
    tested = case(name, seed)
    plain, scaled = interval_of(tested, 0.9), interval_of(reweighted(tested, unit), 0.9)
    assert (scaled.low, scaled.high) == pytest.approx((plain.low, plain.high), rel=1e-6)


@given(st.sampled_from(list(BUILT_IN)), st.integers(0, 9999))
def test_rows_without_weight_count_as_absent(name, seed):
    tested, kept = case(name, seed), np.arange(60) % 5 > 0
    fewer = inference.Tested(tested.metric, tested.held_out.take(kept))
    zeroed, dropped = interval_of(reweighted(tested, kept), 0.95), interval_of(fewer, 0.95)
    assert (zeroed.low, zeroed.high) == pytest.approx((dropped.low, dropped.high), rel=1e-6)
