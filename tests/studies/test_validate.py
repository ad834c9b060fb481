"""A fitted model on a test set."""

import json
import pickle

import numpy as np
import pytest
from problems import labelled, linear
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from statsmodels.stats.proportion import proportion_confint

import foldwise as fw

NAMES = np.array(["low", "mid", "top"])


@pytest.fixture(scope="module")
def classifier():
    X, y = labelled(300)
    return LogisticRegression().fit(X[:100], y[:100]), X[100:], y[100:]


def test_scores_equal_scikit_learn(classifier):
    model, X, y = classifier
    weights, chances = np.linspace(0.5, 2, 200), model.predict_proba(X)[:, 1]
    expected = {
        "log_loss": metrics.log_loss(y, chances, sample_weight=weights),
        "auc": metrics.roc_auc_score(y, chances, sample_weight=weights),
        "f1": metrics.f1_score(y, chances >= 0.3, sample_weight=weights),
    }
    groups = np.array(list("abcdefghij") * 20)
    result = fw.validate(
        model, X, y, metric=list(expected), threshold=0.3, sample_weight=weights, groups=groups
    )
    assert {name: result[name].score for name in expected} == pytest.approx(expected)
    assert (result.event, result.plan.fits, result.interval.method) == (1, 0, "group-jackknife")
    np.testing.assert_array_equal(result.predictions["group"], groups)
    np.testing.assert_array_equal(result.predictions["weight"], weights)


def test_shares_get_wilsons_interval_without_inflation(classifier):
    model, X, y = classifier
    (rejections, false_alarms), (misses, hits) = metrics.confusion_matrix(y, model.predict(X))
    counts = {
        "error": (misses + false_alarms, len(y)),
        "sensitivity": (hits, hits + misses),
        "npv": (rejections, rejections + misses),
    }
    result = fw.validate(model, X, y, metric=list(counts))
    for name, count in counts.items():
        interval = result[name].interval
        assert (interval.low, interval.high) == pytest.approx(
            proportion_confint(*count, method="wilson")
        )


def test_copies_in_a_group_count_once():
    X, y = linear(60)
    model = Ridge().fit(X[:30], y[:30])
    once, copied = (
        fw.validate(model, X[rows], y[rows], groups=rows).interval
        for rows in (np.arange(30, 60), np.arange(30, 60).repeat(9))
    )
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("kept", [["low", "top"], ["mid"]])
def test_a_test_set_may_lack_classes(kept):
    X, codes = labelled(150, classes=3)
    model, rows = LogisticRegression().fit(X, NAMES[codes]), np.isin(NAMES[codes], kept)
    y = NAMES[codes][rows]
    result = fw.validate(model, X[rows], y)
    assert result.score == pytest.approx(
        metrics.log_loss(y, model.predict_proba(X[rows]), labels=NAMES)
    )
    assert "has no row of class" in result.notes[0]


@pytest.mark.parametrize(("trained", "tested"), [(int, bool), (bool, int), (float, int)])
def test_equal_labels_of_another_type_are_the_same_classes(classifier, trained, tested):
    _, X, y = classifier
    model = LogisticRegression().fit(X, y.astype(trained))
    result = fw.validate(model, X, y.astype(tested), metric="sensitivity")
    assert result.score == pytest.approx(metrics.recall_score(y, model.predict(X)))


def test_a_class_that_the_model_never_saw_is_wrong_every_time():
    X, y = labelled(150, classes=3)
    model = LogisticRegression().fit(X[y < 2], y[y < 2])
    result = fw.validate(model, X, y, metric="error")
    assert result.score == pytest.approx(np.mean(model.predict(X) != y))
    assert "never saw class 2" in result.notes[0]


def test_the_result_converts_and_plots(classifier):
    result = pickle.loads(pickle.dumps(fw.validate(*classifier)))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["score"] == result.score
    assert "test set" in result.plot().get_title(loc="left")


def test_bad_input_is_refused(classifier):
    model, X, y = classifier
    cases = [
        ((LogisticRegression(), X, y), {}, "isn't fitted"),
        ((Ridge(), X, y), {}, "isn't fitted"),
        ((X, y, model), {}, "can predict"),
        ((model, X[:, :2], y), {}, "columns that it was fitted to"),
        ((model, X, NAMES[y]), {}, "none of the model's classes"),
        ((model, X, y), {"cv": 5}, "fits nothing"),
        ((model, X, y), {"interval": "fold-t"}, "several splits"),
    ]
    for arguments, keywords, words in cases:
        with pytest.raises(fw.FoldwiseError, match=words):
            fw.validate(*arguments, **keywords)
