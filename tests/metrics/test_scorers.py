"""scikit-learn's scorers give scikit-learn's fold scores, and baselines suit their metric."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as sk
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import KFold, cross_val_predict, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import foldwise as fw
from foldwise.metrics.constants import Quantile

rng = np.random.default_rng(5)
X = rng.normal(size=(150, 3))
AMOUNT = X @ [1, -1, 0.5] + rng.normal(size=150)
TWO, THREE = 1 * (AMOUNT > 0.3), np.digitize(AMOUNT, [-1, 1])
pytestmark = pytest.mark.filterwarnings("ignore")  # of scores that are undefined on a fold
FOLDS = KFold(3, shuffle=True, random_state=0)
OF_VALUES = ("error", "deviance", "variance", "r2")


def is_of_values(name):
    return any(word in name for word in OF_VALUES)


def assert_folds_agree(model, y, scorers, **keywords):
    with warnings.catch_warnings(action="ignore"):
        theirs = cross_validate(model, X, y, cv=FOLDS, scoring=scorers)
    compared = [name for name in scorers if np.isfinite(theirs[f"test_{name}"]).all()]
    for name in compared:
        ours = fw.assess(model, X, y, cv=FOLDS, metric=scorers[name], interval=None, **keywords)
        sign = (sk.get_scorer(scorers[name]))._sign
        np.testing.assert_allclose(
            ours.fold_scores, sign * theirs[f"test_{name}"], 1e-5, err_msg=name
        )
    return len(compared)


@pytest.mark.parametrize("y", [TWO, np.array(["a", "b", "c"])[THREE]], ids=["two", "three"])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(tol=1e-10),
        SGDClassifier(loss="modified_huber", alpha=0.05, random_state=0),
        SVC(),
        KNeighborsClassifier(),
        LinearDiscriminantAnalysis(),
        QuadraticDiscriminantAnalysis(),
        GradientBoostingClassifier(n_estimators=2, learning_rate=1, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_scorer_of_classes(model, y):
    names = [name for name in sk.get_scorer_names() if not is_of_values(name)]
    if not hasattr(model, "predict_proba"):
        names = [name for name in names if sk.get_scorer(name)._response_method != "predict_proba"]
    # All of them for the models that differ in what they give; for the rest, those that ask.
    asks = {name for name in names if sk.get_scorer(name)._response_method != "predict"}
    names = names if isinstance(model, LogisticRegression | SVC) else asks
    assert assert_folds_agree(model, y, {name: name for name in names}) >= 2


NOT_OURS = (
    "adjusted",
    "complete",
    "d2",
    "explained",
    "fowlkes",
    "homogen",
    "jaccard",
    "mutual",
    "max_error",
    "median",
    "likelihood",
    "rand_",
    "top_k",
    "v_measure",
    "samples",
)
OURS = [name for name in sk.get_scorer_names() if not any(word in name for word in NOT_OURS)]


@pytest.mark.parametrize("groups", [None, np.arange(150) // 5])
@pytest.mark.parametrize("name", OURS)
def test_scikit_learns_names_and_scorers_for_our_metrics_have_intervals(name, groups):
    model, y = (
        LinearDiscriminantAnalysis(),
        THREE if name.count("_") > 1 or name.endswith(("cro", "ted")) else TWO,
    )
    model, y = (Ridge(), AMOUNT + 20) if is_of_values(name) else (model, y)
    for metric in (name, sk.get_scorer(name)):
        found = fw.assess(model, X, y, cv=3, metric=metric, groups=groups)
        assert found.interval.low < found.score < found.interval.high
        assert found.interval.high - found.interval.low < found.score * 1.5


@pytest.mark.parametrize(
    ("scorer", "name", "ours"),
    [
        ("f1_macro", "f1_macro", "f1"),
        ("recall_weighted", "recall_weighted", "accuracy"),
        ("matthews_corrcoef", "matthews_corrcoef", "mcc"),
        (sk.make_scorer(sk.precision_score, average="macro"), "precision_score", "ppv"),
        (sk.make_scorer(sk.zero_one_loss), "zero_one_loss", "error"),
    ],
)
def test_a_scorer_keeps_its_name_and_has_our_interval(scorer, name, ours):
    model = LinearDiscriminantAnalysis().fit(X[:50], THREE[:50])
    theirs, own = fw.validate(model, X[50:], THREE[50:], metric=[scorer, ours]).each_metric()
    assert theirs.metric == name
    assert (theirs.interval.low, theirs.interval.high) == pytest.approx(
        (own.interval.low, own.interval.high)
    )


def test_a_keyword_that_makes_it_another_metric_gets_no_interval():
    scorers = {
        "some": sk.make_scorer(sk.f1_score, average="macro", labels=[0, 1]),
        "adjusted": sk.make_scorer(sk.balanced_accuracy_score, adjusted=True),
    }
    found = fw.assess(LinearDiscriminantAnalysis(), X, THREE, cv=3, metric=scorers)
    assert [each.interval for each in found.each_metric()] == [None, None]


def test_a_dict_names_its_metrics():
    named = {
        "miss": "mae",
        "worst": "neg_max_error",
        "mine": lambda y, guess: np.abs(y - guess).mean(),
    }
    found, plain = (fw.assess(Ridge(), X, AMOUNT, metric=each) for each in (named, "mae"))
    assert [each.metric for each in found.each_metric()] == list(named)
    assert (found.interval.high, found.baseline) == (plain.interval.high, plain.baseline)
    assert found["mine"].score == pytest.approx(plain.score)
    tuned = fw.Tuned(Ridge(), {"alpha": [1, 10]})
    both = fw.compare(
        {"a": tuned}, X, np.c_[AMOUNT, X[:, 0]], cv=3, metric={"miss": "mae", "fit": "r2"}
    )
    assert [each.metric for each in both.each_metric()] == ["miss", "fit"]
    with pytest.raises(fw.FoldwiseError, match="keys are names"):
        fw.assess(Ridge(), X, AMOUNT, metric={1: "mae"})


def test_every_scorer_of_values():
    scorers = {name: name for name in sk.get_scorer_names() if is_of_values(name)}
    assert assert_folds_agree(Ridge(), AMOUNT + 20, scorers) == len(scorers)


@pytest.mark.parametrize("y", [TWO + 1, np.where(TWO, "ill", "well")], ids=["numbers", "words"])
def test_a_scorers_own_wishes(y):
    first = np.unique(y)[0]
    scorers = {
        "hinge": sk.make_scorer(sk.hinge_loss, response_method="decision_function"),
        "recall": sk.make_scorer(sk.recall_score, pos_label=first),
        "brier": sk.make_scorer(
            sk.brier_score_loss, response_method="predict_proba", pos_label=first
        ),
        "precision": sk.make_scorer(
            sk.average_precision_score, response_method="decision_function", pos_label=first
        ),
    }
    for name, scorer in scorers.items():  # together, scikit-learn gives them all one pos_label
        assert assert_folds_agree(LogisticRegression(tol=1e-10), y, {name: scorer})


@pytest.mark.parametrize("event", [1, 2])
def test_the_event_reaches_a_scorer(event):
    model, y = LogisticRegression(tol=1e-10), TWO + 1
    said = cross_val_predict(model, X, y, cv=FOLDS)
    scorers = [sk.make_scorer(sk.fbeta_score, beta=2), "jaccard", "positive_likelihood_ratio"]
    ours = fw.assess(model, X, y, cv=FOLDS, event=event, metric=scorers)
    sides = y == event, said == event
    expected = (
        sk.fbeta_score(*sides, beta=2),
        sk.jaccard_score(*sides),
        sk.class_likelihood_ratios(*sides)[0],
    )
    assert [each.score for each in ours.each_metric()] == pytest.approx(expected)


def test_a_scorer_that_needs_an_event_asks_for_it():
    with pytest.raises(fw.FoldwiseError, match="event='well'"):
        fw.assess(LogisticRegression(), X, np.where(TWO, "ill", "well"), metric="jaccard")


@pytest.mark.parametrize(
    ("model", "y", "metric"),
    [
        (LogisticRegression(C=1e-6, tol=1e-12), THREE, "roc_auc_ovr_weighted"),
        (
            LogisticRegression(C=1e-6),
            TWO,
            fw.Metric("own", sk.roc_auc_score, "probability", "high"),
        ),
        (Ridge(1e8), AMOUNT, sk.make_scorer(lambda y, guess: spearmanr(y, guess)[0])),
    ],
)
def test_whatever_ranks_rows_is_scored_within_folds(model, y, metric):
    ours = fw.assess(model, X, y, cv=FOLDS, metric=metric)
    assert ours.score == pytest.approx(ours.fold_scores.mean()) and ours.score > 0.7


@pytest.mark.parametrize("metric", ["top_k_accuracy", "d2_log_loss_score", "f1_weighted"])
def test_what_does_not_rank_is_pooled(metric):
    model = RandomForestClassifier(5, min_samples_leaf=20, random_state=0)
    method = "predict" if metric == "f1_weighted" else "predict_proba"
    held_out, scorer = (
        cross_val_predict(model, X, THREE, cv=FOLDS, method=method),
        sk.get_scorer(metric),
    )
    expected = scorer._score_func(THREE, held_out, **scorer._kwargs)
    assert fw.assess(model, X, THREE, cv=FOLDS, metric=metric).score == pytest.approx(expected)


@pytest.mark.parametrize("cv", [FOLDS, "loo"])
@pytest.mark.parametrize(
    ("metric", "dummy"),
    [
        ("mae", DummyRegressor(strategy="median")),
        ("neg_mean_poisson_deviance", DummyRegressor()),
        (
            sk.make_scorer(sk.mean_pinball_loss, alpha=0.9, greater_is_better=False),
            DummyRegressor(strategy="quantile", quantile=0.9),
        ),
    ],
)
def test_the_baseline_is_the_best_constant(metric, dummy, cv):
    ours = fw.assess(dummy, X, np.exp(AMOUNT / 2), cv=cv, metric=[metric, "mse"], interval=None)
    assert ours.baseline == pytest.approx(ours.score, rel=0.02 if dummy.quantile else 1e-12)


def test_the_baseline_of_labels_is_the_best_label():
    names, share = ["f1", "error", "specificity"], TWO.mean()
    expected = pytest.approx([2 * share / (1 + share), share, 1])
    alone = fw.assess(DummyClassifier(), X, TWO, metric=names)
    beside = fw.compare({"a": DummyClassifier()}, X, TWO, metric=names)
    assert [alone[name].baseline for name in names] == expected
    assert [beside[name].assessments["baseline"].score for name in names] == expected


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4)), min_size=2, max_size=12))
def test_a_weighted_median_is_that_of_repeated_rows(rows):
    y, counts = np.transpose(rows)
    expected = [np.median(np.repeat(np.delete(y, i), np.delete(counts, i))) for i in range(len(y))]
    assert Quantile(0.5).of(y, counts) == np.median(np.repeat(y, counts))
    assert Quantile(0.5).left_out(y, counts).tolist() == expected
