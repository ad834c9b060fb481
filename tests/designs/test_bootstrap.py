"""The bootstrap design and its estimates, against plain loops."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import labelled, linear
from refitting import assert_equals_plain_loop, fitted
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw

SCORERS = {
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "error": metrics.zero_one_loss,
    "f1": metrics.f1_score,
    "log_loss": metrics.log_loss,
    "auc": metrics.roc_auc_score,
}


@pytest.mark.parametrize("name", SCORERS)
def test_estimates_equal_a_plain_loop(name):
    is_regression, by_chance = name in ("mse", "mae", "r2"), name in ("log_loss", "auc")
    model, (X, y) = (Ridge(), linear(40)) if is_regression else (GaussianNB(), labelled(40))
    weights, design, everything = np.linspace(0.5, 2, 40), fw.bootstrap(8), np.arange(40)

    def guesses(rows):
        fit = fitted(model, X, y, rows, weights)
        return fit.predict_proba(X)[:, 1] if by_chance else fit.predict(X)

    def score(rows, said):
        return SCORERS[name](y[rows], said, sample_weight=weights[rows])

    result = fw.assess(model, X, y, cv=design, metric=name, sample_weight=weights)
    draws = [(train, test, guesses(train)) for train, test in design.split(X, y)]
    optimism = np.mean([score(a, said[a]) - score(everything, said) for a, _, said in draws])
    whole, found = guesses(everything), result.bootstrap
    apparent = score(everything, whole)
    assert found.optimism_corrected == pytest.approx(apparent - optimism)
    if name != "auc":  # whose pairs stay within a draw
        tested = np.concatenate([test for _, test, _ in draws])
        pooled = score(tested, np.concatenate([said[test] for _, test, said in draws]))
        assert result.score == found.out_of_bag == pytest.approx(pooled)
    chance = SCORERS[name](
        y.repeat(40), np.tile(whole, 40), sample_weight=np.outer(weights, weights).ravel()
    )
    share = 0.632 / (1 - 0.368 * (result.score - apparent) / (chance - apparent))
    assert found.point_632_plus == pytest.approx((1 - share) * apparent + share * result.score)


def test_632_plus_sees_through_a_model_that_memorises():
    X, y = np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) % 2
    result = fw.assess(KNeighborsClassifier(1), X, y, cv=fw.bootstrap(20), metric="error")
    assert result.bootstrap.point_632_plus == pytest.approx(0.5, abs=0.05)
    assert result.bootstrap.optimism_corrected < 0.25
    assert result.interval.low < 0.5 < result.interval.high
    assert json.dumps(result.to_dict(), allow_nan=False) and ".632+" in str(result)
    assert ".632+" in [label.get_text() for label in result.plot().get_yticklabels()]


@given(st.integers(2, 12), st.integers(0, 9999))
def test_draws_take_whole_groups_and_test_the_rest(count, seed):
    groups = np.random.default_rng(seed).permutation(30) % count
    for train, test in fw.bootstrap(5, random_state=seed).split(np.zeros((30, 1)), None, groups):
        copies = np.bincount(train, minlength=30)
        by_group = [set(copies[groups == each]) for each in range(count)]
        assert all(len(each) == 1 for each in by_group)
        assert sum(each.pop() for each in by_group) == count
        assert len(test) and list(test) == list(np.flatnonzero(copies == 0))


def test_draws_made_on_demand_are_the_same_draws(monkeypatch, tmp_path):
    held = fw.assess(Ridge(), *linear(), cv=fw.bootstrap(6))
    monkeypatch.setattr("foldwise.designs.bootstrap.MOST_COUNTS_HELD", 0)
    for _ in range(2):  # the second time from the checkpoint
        lazy = fw.assess(Ridge(), *linear(), cv=fw.bootstrap(6), checkpoint=tmp_path)
        assert (lazy.bootstrap, lazy.interval) == (held.bootstrap, held.interval)


def test_every_draw_trains_on_a_rare_class():
    y = np.arange(50) < 2
    assert all(y[train].any() for train, _ in fw.bootstrap(100).split(np.zeros((50, 1)), y))


def test_it_serves_curves_and_scikit_learn():
    (X, y), design = linear(), fw.bootstrap(6)
    curve = assert_equals_plain_loop(
        Ridge(), X, y, {"alpha": [1.0, 9.0]}, design, shortcut="least squares"
    )
    theirs = cross_val_score(Ridge(), X, y, cv=design, scoring="neg_mean_squared_error")
    np.testing.assert_allclose(curve.fold_scores[0], -theirs)


class Recognises(RegressorMixin, BaseEstimator):
    """Remembers the rows that it was trained on."""

    def __init__(self, unseen=0.0):
        self.unseen = unseen

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        return np.where(np.isin(X[:, 0], self.seen_), 1.0, self.unseen)


@pytest.mark.parametrize("inner", [None, 3, "loo", "holdout"])
def test_copies_never_straddle_an_inner_split(inner, monkeypatch):
    overlaps, predict = [], Recognises.predict

    def watched(model, X):
        overlaps.append(np.isin(X[:, 0], model.seen_).any())
        return predict(model, X)

    monkeypatch.setattr(Recognises, "predict", watched)
    model = make_pipeline(FunctionTransformer(), fw.Tuned(Recognises(), {"unseen": [0]}, cv=inner))
    X, y = linear(20)
    fw.curve(model, X, y, {}, cv=fw.bootstrap(3), train=False, n_jobs=1)
    assert len(overlaps) > 3 and not any(overlaps)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"time": np.arange(80)}, "rolling or holdout"), ({"groups": np.zeros(80)}, "1 group")],
)
def test_rows_that_cannot_be_resampled_are_refused(keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.assess(Ridge(), *linear(), cv="bootstrap", **keywords)
