import numpy as np
import pytest
import statsmodels.api as sm
from problems import labelled, linear
from scipy.special import logit
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw

WEIGHTS = [None, np.random.default_rng(0).uniform(0.2, 3, 120)]


def held_out(model, X, y, metric, weights, **keywords):
    result = fw.assess(
        model, X, y, cv=4, metric=metric, sample_weight=weights, interval=None, **keywords
    )
    return result, result.predictions, result.predictions.filter(like="probability").to_numpy()


@pytest.mark.parametrize("weights", WEIGHTS)
def test_regression_metrics_equal_scikit_learn(weights):
    theirs = {
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
    }
    X, y = linear(120)
    result, rows, _ = held_out(Ridge(), X, y + 1e6, list(theirs), weights)
    for name, function in theirs.items():
        expected = function(rows["y"], rows["prediction"], sample_weight=weights)
        curve = fw.curve(Ridge(), X, y + 1e6, {}, cv=4, metric=name, sample_weight=weights)
        assert [result[name].score, *curve.scores] == pytest.approx([expected] * 2, rel=1e-8)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_class_metrics_equal_scikit_learn(classes, weights):
    names = [
        "error",
        "accuracy",
        "balanced_accuracy",
        "sensitivity",
        "ppv",
        "f1",
        "log_loss",
        "brier",
        "average_precision",
        "mcc",
    ]
    model = DecisionTreeClassifier(max_depth=2, random_state=0)  # its probabilities tie
    result, rows, probability = held_out(model, *labelled(classes=classes), names, weights)
    y, said, extra = rows["y"], rows["prediction"], {"sample_weight": weights}
    average, scores = ("binary", probability[:, 1]) if classes == 2 else ("macro", probability)
    expected = [
        sk.zero_one_loss(y, said, **extra),
        sk.accuracy_score(y, said, **extra),
        sk.balanced_accuracy_score(y, said, **extra),
        *(
            f(y, said, average=average, **extra)
            for f in (sk.recall_score, sk.precision_score, sk.f1_score)
        ),
        *(
            f(y, scores, **extra)
            for f in (sk.log_loss, sk.brier_score_loss, sk.average_precision_score)
        ),
        sk.matthews_corrcoef(y, said, **extra),
    ]
    assert [result[name].score for name in names] == pytest.approx(expected)


def test_specificity_and_npv_are_the_other_class_at_a_threshold():
    X, y = labelled()
    y = np.array(["well", "ill"])[y]
    result, rows, _ = held_out(
        GaussianNB(), X, y, ["specificity", "npv"], None, event="ill", threshold=0.2
    )
    assert (rows["prediction"] == "ill").equals(rows["probability_ill"] >= 0.2)
    for name, function in (("specificity", sk.recall_score), ("npv", sk.precision_score)):
        assert result[name].score == pytest.approx(
            function(y, rows["prediction"], pos_label="well")
        )


@pytest.mark.parametrize("weights", WEIGHTS)
def test_auc_weights_folds_by_their_pairs(weights):
    model = DecisionTreeClassifier(max_depth=2, random_state=0)
    result, rows, _ = held_out(model, *labelled(), "auc", weights)
    rows, aucs, pairs = rows.assign(w=1.0 if weights is None else weights), [], []
    for _, fold in rows.groupby("split"):
        aucs.append(sk.roc_auc_score(fold["y"], fold["probability_1"], sample_weight=fold["w"]))
        pairs.append(fold.groupby("y")["w"].sum().prod())
    assert result.fold_scores == pytest.approx(aucs)
    assert (result.score, result.baseline) == pytest.approx((np.average(aucs, weights=pairs), 0.5))


def test_auc_from_decision_values():
    assert held_out(SVC(), *labelled(), "roc_auc", None)[0].score > 0.7


def test_pairwise_decision_values_are_not_taken_for_class_scores():
    with pytest.raises(fw.FoldwiseError, match="'ovr'"):
        fw.assess(SVC(decision_function_shape="ovo"), *labelled(classes=3), metric="auc")


def test_calibration_equals_statsmodels():
    names = ["calibration_intercept", "calibration_slope"]
    result, rows, probability = held_out(GaussianNB(), *labelled(), names, None)
    x, family = logit(probability[:, 1]), sm.families.Binomial()
    shift = sm.GLM(rows["y"], np.ones(len(x)), family, offset=x).fit().params.iloc[0]
    slope = sm.GLM(rows["y"], np.c_[x, np.eye(4)[rows["split"]]], family).fit().params.iloc[0]
    assert [result[name].score for name in names] == pytest.approx([shift, slope], abs=1e-7)


@pytest.mark.parametrize("metric", ["auc", "average_precision", "calibration_slope", "roc_auc_ovo"])
def test_ranking_metrics_refuse_leave_one_out(metric):
    with pytest.raises(fw.FoldwiseError, match="use k-fold"):
        fw.assess(DummyClassifier(), np.zeros((20, 1)), [0, 1] * 10, cv="loo", metric=metric)


def test_r2_pools_under_leave_one_out():
    x, y = np.arange(1.0, 6)[:, None], [2, 3, 7, 8, 10]
    result = fw.assess(LinearRegression(), x, y, cv="loo", metric=["mse", "r2"])
    assert (result.score, result["r2"].score) == pytest.approx((0.747194, 0.918783), abs=1e-6)


def test_weights_reach_the_fit_and_the_score():
    folds, weights = fw.given([0, 0, 1, 1]), [3, 1, 3, 1]
    result = fw.assess(
        DummyRegressor(), np.zeros((4, 1)), [0, 4, 0, 8], cv=folds, sample_weight=weights
    )
    assert (result.score, result.baseline) == pytest.approx((8.5, 8.5))


def test_unequal_folds_pool_by_rows():
    result = fw.assess(
        DummyRegressor(), np.zeros((5, 1)), [0, 0, 0, 0, 10], cv=fw.given([0, 0, 0, 1, 1])
    )
    assert [result.score, *result.fold_scores] == pytest.approx([35, 25, 50])


def test_baseline_label_is_the_overall_majority():
    result = fw.assess(DummyClassifier(), np.zeros((20, 1)), [0, 1] * 10, cv="loo", metric="error")
    assert (result.score, result.baseline) == (1, 0.5)


def test_scorers_and_own_metrics_are_never_negated():
    X, y = linear()
    worst = fw.Metric("worst", lambda y, guess: np.abs(y - guess).max(), needs="value", best="low")
    scorer = sk.make_scorer(sk.mean_pinball_loss, greater_is_better=False, alpha=0.5)
    metrics = [worst, "neg_max_error", scorer, "neg_mean_absolute_error"]
    curve = fw.curve(Ridge(), X, y, {"alpha": [1e4, 1]}, metric=metrics)
    assert curve.scores == pytest.approx(curve["max_error"].scores)
    assert curve["mean_pinball_loss"].scores == pytest.approx(curve["mae"].scores / 2)
    assert all(each.best == {"alpha": 1} for each in curve.each_metric())


def test_bare_function_is_refused_only_where_direction_matters():
    X, y = linear()
    bare = fw.assess(Ridge(), X, y, metric=sk.mean_absolute_error)
    assert bare.score == pytest.approx(fw.assess(Ridge(), X, y, metric="mae").score)
    with pytest.raises(fw.FoldwiseError, match="high or a low"):
        fw.curve(Ridge(), X, y, {"alpha": [1, 2]}, metric=sk.mean_absolute_error)


@pytest.mark.parametrize(
    ("labels", "event"), [(["No", "YES"], "YES"), ([False, True], True), ([0.0, 1.0], 1)]
)
def test_obvious_events_are_inferred(labels, event):
    X, y = labelled()
    scores = (
        fw.assess(GaussianNB(), X, np.array(labels)[y], metric="ppv", event=e).score
        for e in (None, event)
    )
    assert len(set(scores)) == 1


def test_other_events_are_asked_for():
    X, y = labelled()
    assert fw.assess(GaussianNB(), X, y + 1, metric="auc").score > 0.7
    with pytest.raises(fw.FoldwiseError, match="which class counts as positive"):
        fw.assess(GaussianNB(), X, y + 1, metric="sensitivity")
