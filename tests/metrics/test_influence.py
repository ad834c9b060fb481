"""Each row's pull on a metric, against differences of scikit-learn's metrics and against R."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import average_precision_score, make_scorer, roc_auc_score

from foldwise.data import Predictions
from foldwise.inference import tested as inference
from foldwise.inference.intervals.choose import interval_of
from foldwise.metrics import BUILT_IN, HeldOut, resolve_metrics
from foldwise.outcomes import data_of
from foldwise.outcomes.numbers import Numbers

OF_AN_EVENT = ("calibration", "observed", "ici")
NAMES = [name for name in BUILT_IN if name != "concordance"]  # it is tested with its outcome
RATIOS = [n for n in NAMES if not n.startswith(("r2", "average", "calibration", "ici", "mcc"))]


def case(name, seed, classes=2, n=60, **keywords):
    """Return weighted predictions with ties, from three fits."""
    rng, metric = np.random.default_rng(seed), BUILT_IN[name]
    keywords["sample_weight"] = rng.uniform(0.5, 2, n)
    if metric.needs == "value":
        y = rng.gamma(4, size=n)
        model, guesses = DummyRegressor(), y * rng.lognormal(0, 0.5, n)
        metric = metric.for_models([QuantileRegressor(quantile=0.8)], Numbers())
    else:
        classes = 2 if name.startswith(OF_AN_EVENT) else classes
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
@pytest.mark.parametrize("name", NAMES)
def test_pulls_are_the_derivatives_of_the_score_by_the_weights(name, classes):
    assert_gradients_are_derivatives(case(name, 1, classes))


def assert_gradients_are_derivatives(tested):
    step = 1e-5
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


AVERAGES = [
    *(f"{f}_{a}" for f in ("f1", "precision", "recall") for a in ("macro", "micro", "weighted")),
    *(
        make_scorer(average_precision_score, response_method="predict_proba", average=average)
        for average in ("micro", "weighted")
    ),
]


def case_of_scorer(scorer, labels, weighted):
    """Return predictions of three classes, or of three labels."""
    rng, shares = np.random.default_rng(0), [0.2, 0.3, 0.5]
    y = rng.binomial(1, shares, (60, 3)) if labels else rng.choice(3, 60, p=shares)
    right = np.eye(y.max() + 1)[y]
    chances = softmax(right + rng.normal(size=right.shape), axis=-1)
    weights = rng.uniform(0.5, 2, 60) if weighted else None
    data = data_of([DummyClassifier()], np.zeros((60, 1)), y, sample_weight=weights)
    (metric,) = resolve_metrics(scorer, data, [DummyClassifier()])
    guesses = chances.argmax(axis=-1) if metric.needs == "label" else chances
    predicted = Predictions({metric.needs: guesses[None]})
    return inference.Tested(metric, HeldOut.of(data, np.arange(60), predicted))


@pytest.mark.parametrize(
    ("scorer", "labels"),
    [
        *product(AVERAGES, [False, True]),
        ("roc_auc_ovr_weighted", False),
        *product(["f1_samples", "precision_samples"], [True]),
    ],
)
@pytest.mark.filterwarnings("ignore")  # of rows without any label
def test_a_scorers_terms_are_those_of_scikit_learns_function(scorer, labels):
    tested = case_of_scorer(scorer, labels, weighted=True)
    assert tested.by_row.value == pytest.approx(tested.score)
    assert_gradients_are_derivatives(tested)


@pytest.mark.parametrize(
    "scorer",
    [
        "roc_auc_ovo",
        "roc_auc_ovo_weighted",
        make_scorer(
            roc_auc_score, response_method="predict_proba", multi_class="ovr", average="micro"
        ),
    ],
)
def test_other_aucs_vary_as_a_jackknife_of_scikit_learns_says(scorer):
    tested = case_of_scorer(scorer, labels=False, weighted=False)
    without = tested.metric.without_each(tested.held_out, np.arange(60))
    assert tested.by_row.value == pytest.approx(tested.score)
    assert tested.by_row.without_each.var() == pytest.approx(without.var(), rel=0.05)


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


@given(st.sampled_from(NAMES), st.integers(0, 9999), st.sampled_from([1e-9, 1e9]))
def test_the_unit_of_the_weights_changes_no_interval(name, seed, unit):
    tested = case(name, seed)
    plain, scaled = interval_of(tested, 0.9), interval_of(reweighted(tested, unit), 0.9)
    assert (scaled.low, scaled.high) == pytest.approx((plain.low, plain.high), rel=1e-6)


@given(st.sampled_from(NAMES), st.integers(0, 9999))
def test_rows_without_weight_count_as_absent(name, seed):
    tested, kept = case(name, seed), np.arange(60) % 5 > 0
    fewer = inference.Tested(tested.metric, tested.held_out.take(kept))
    zeroed, dropped = interval_of(reweighted(tested, kept), 0.95), interval_of(fewer, 0.95)
    assert (zeroed.low, zeroed.high) == pytest.approx((dropped.low, dropped.high), rel=1e-6)
