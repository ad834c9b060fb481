import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import keywords, labelled, linear
from scipy import stats
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from statsmodels.stats.multitest import multipletests

import foldwise as fw
from foldwise.inference.comparison.holm import holm_factors
from foldwise.inference.comparison.inflation import Fitted, inflation_of_pair
from foldwise.metrics import BUILT_IN
from foldwise.studies.compare import differences

REGRESSORS = {"linear": LinearRegression(), "ridge": Ridge(30.0)}
CLASSIFIERS = {"lda": LinearDiscriminantAnalysis(), "bayes": GaussianNB()}


def losses(model, X, y, cv):
    return (cross_val_predict(model, X, y, cv=cv) - y) ** 2


def test_differences_are_paired_t_with_a_variance_that_follows_overfitting():
    (X, y), cv = linear(60, noise=2), KFold(5)
    own = REGRESSORS | {"tree": DecisionTreeRegressor(random_state=0)}
    result, models = fw.compare(own, X, y, cv=cv, level=0.9), own | {"baseline": DummyRegressor()}
    held = {name: losses(model, X, y, cv) for name, model in models.items()}
    splits = list(cv.split(X))
    following = [(train, splits[(k + 1) % 5][1]) for k, (train, _) in enumerate(splits)]
    trained = {
        name: -cross_validate(model, X, y, cv=following, scoring="neg_mean_squared_error")[
            "test_score"
        ].mean()
        for name, model in own.items()
    } | {"baseline": held["baseline"].mean()}
    factors = []
    for with_baseline in (False, True):
        family = [each for each in result.differences if (each.b == "baseline") == with_baseline]
        errors, plain = [], []
        for pair in family:
            gaps = {name: held[name].mean() - trained[name] for name in (pair.a, pair.b)}
            gain = trained["baseline"] - min(trained[name] for name in gaps)
            share = max(gaps[name] / held[name].mean() for name in gaps) + max(gaps.values()) / gain
            factors.append(np.clip(1 + share, 1.5, 2))
            d = held[pair.a] - held[pair.b]
            assert pair.difference == pytest.approx(d.mean())
            errors.append(d.std(ddof=1) * np.sqrt(factors[-1] / 60))
            plain.append(2 * stats.t.sf(abs(d.mean()) / errors[-1], 59))
        adjusted = multipletests(plain, method="holm")[1]
        assert [pair.p_value for pair in family] == pytest.approx(adjusted)
        for pair, error, before, after in zip(family, errors, plain, adjusted, strict=True):
            ends = stats.t.interval(1 - 0.1 * before / after, 59, pair.difference, error)
            assert (pair.interval.low, pair.interval.high) == pytest.approx(ends)
    assert min(factors) < max(factors) == 2


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
@settings(max_examples=8)
def test_holms_factors_give_statsmodels_p_values(p_values):
    factors = holm_factors(p_values)
    adjusted = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(np.minimum(factors * p_values, 1), adjusted)
    assert (factors >= 1).all() and (factors <= len(p_values) + 1e-9).all()


@pytest.mark.parametrize(
    ("metric", "pair", "baseline", "factor"),
    [
        ("mse", [(0.93, 0.91), (1.0, 0.98)], 1.0, 1.5),  # one real signal serves the pair
        ("mse", [(1.02, 0.98), (1.02, 0.98)], 1.0, 2),
        ("mse", [(0.5, 0.3), (0.5, 0.49)], 1.3, 1.6),
        ("auc", [(0.8, 0.81), (0.75, 0.76)], 0.5, 1.5),
        ("auc", [(0.5, 0.6), (0.49, 0.58)], 0.5, 3),
        ("ppv", [(0.8, 0.81), (0.75, 0.76)], np.nan, 3),
        ("calibration_slope", [(1.0, 1.0), (1.0, 1.0)], np.nan, 2),
    ],
)
def test_the_factor_follows_overfitting(metric, pair, baseline, factor):
    found = inflation_of_pair(BUILT_IN[metric], [Fitted(*each) for each in pair], baseline)
    assert found == pytest.approx(factor)


def test_the_baseline_costs_a_pair_nothing():
    X, y = linear(200, noise=1)
    pair = fw.compare(REGRESSORS, X, y, cv=KFold(5)).between("linear", "ridge")
    d = np.subtract(*(losses(model, X, y, KFold(5)) for model in REGRESSORS.values()))
    t = stats.ttest_1samp(d, 0).statistic / np.sqrt(1.5)
    assert pair.p_value == pytest.approx(2 * stats.t.sf(abs(t), 199))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_verdicts_and_intervals_agree(level):
    models, seen = {str(alpha): Ridge(alpha) for alpha in (0.1, 10, 30, 100)}, set()
    for seed in range(6):
        result = fw.compare(models, *linear(60, noise=2, seed=seed), level=level, n_jobs=1)
        for pair in result.differences:
            assert (pair.interval.low <= 0 <= pair.interval.high) == (pair.p_value >= 1 - level)
        for name in result.ranking[1:]:
            interval = result.between(name, result.best).interval
            assert (interval.low <= 0) == (name in result.tied)
            seen.add(name in result.tied)
    assert seen == {True, False}


def test_exact_fits_tie_with_an_interval_that_holds_zero():
    X = linear(200)[0]
    models = {"a": LinearRegression(), "b": Ridge(1e-8)}
    pair = fw.compare(models, X, X.sum(axis=1)).between("a", "b")
    assert pair.p_value == 1 and pair.interval.low < 0 < pair.interval.high


def test_scores_either_side_of_the_ideal_are_said_to_differ():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 1))
    y = rng.random(600) < expit(X[:, 0])
    models = {"timid": LogisticRegression(C=0.04), "bold": Bold()}
    result = fw.compare(models, X, y, metric="calibration_slope", n_jobs=1)
    assert result.across_the_ideal == [result.ranking[1]]
    assert "does differ" in result.verdict
    assert "Differs" in result.plot().get_legend().get_texts()[1].get_text()


class Bold(LogisticRegression):
    def decision_function(self, X):
        return 1.25 * super().decision_function(X)


def test_groups_and_weights_get_a_jackknife_over_groups():
    X, y = linear(60)
    groups, weights = np.arange(60) % 7, np.random.default_rng(0).uniform(0.2, 3, 60)
    result = fw.compare(REGRESSORS, X, y, groups=groups, sample_weight=weights, metric="rmse")
    a, b = (result.assessments[name].predictions["prediction"] for name in REGRESSORS)

    def gap(kept):
        first, second = (np.average((p - y)[kept] ** 2, weights=weights[kept]) for p in (a, b))
        return first**0.5 - second**0.5

    error = np.sqrt(1.5 * 6 * np.var([gap(groups != each) for each in range(7)]))
    interval = result.between("linear", "ridge").interval
    assert (interval.low, interval.high) == pytest.approx(
        stats.t.interval(0.95, 6, gap(groups >= 0), error)
    )


def test_auc_difference_equals_a_jackknife_of_scikit_learns(monkeypatch):
    monkeypatch.setattr(differences, "inflation_of_pair", lambda *_: 2)
    X, y = labelled(80)
    result = fw.compare(CLASSIFIERS, X, y, cv=fw.holdout(), metric="auc")
    a, b = (result.assessments[name].predictions for name in CLASSIFIERS)

    def gap(without):
        first, second = (
            roc_auc_score(kept["y"], kept["probability_1"])
            for kept in (frame[frame.index != without] for frame in (a, b))
        )
        return first - second

    error = np.sqrt(2 * 39 * np.var([gap(row) for row in range(40)]))
    interval = result.differences[0].interval
    assert (interval.low, interval.high) == pytest.approx(
        stats.t.interval(0.95, 39, gap(-1), error)
    )


def test_repeats_do_not_narrow_a_difference_in_auc(monkeypatch):
    monkeypatch.setattr(differences, "inflation_of_pair", lambda *_: 2)  # alike for each design
    X, y = labelled(60)
    splits = list(fw.folds(10, 4).split(X, y))

    def half_width(cv):
        pair = fw.compare(CLASSIFIERS, X, y, cv=cv, metric="auc", n_jobs=1).differences[0]
        return pair.interval.high - pair.difference

    alone = [half_width(splits[start : start + 10]) for start in range(0, 40, 10)]
    assert half_width(splits) == pytest.approx(np.sqrt(np.mean(np.square(alone))), rel=0.02)


@settings(max_examples=8)
@given(keywords(120, loo=False), st.booleans())
def test_every_metric_has_an_interval_and_the_assessments_are_assess(design, classify):
    X, y = labelled(120) if classify else linear(120)
    models = {"bayes": GaussianNB(), "smooth": GaussianNB(var_smoothing=1)}
    models = models if classify else REGRESSORS
    names = [name for name, each in BUILT_IN.items() if (each.needs != "value") == classify]
    names = [name for name in names if name not in ("pinball", "concordance")]
    y = y if classify else y - y.min() + 50  # deviances need positive values
    result = fw.compare(models, X, y, metric=names, n_jobs=1, **design)
    first = next(iter(models))
    alone = fw.assess(models[first], X, y, metric=names, n_jobs=1, **design)
    for name in names:
        pair = result[name].differences[0]
        assert pair.interval.low < pair.difference < pair.interval.high
        assert 0 <= pair.p_value <= 1
        assert result[name].assessments[first].interval == alone[name].interval
        baseline = result[name].assessments["baseline"].score
        assert baseline == pytest.approx(alone[name].baseline, nan_ok=True)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("cv", [lambda: KFold(4, shuffle=True), lambda: KFold(4).split(range(80))])
def test_twins_tie_even_where_the_splitter_never_repeats_itself(cv):
    result = fw.compare({"a": Ridge(), "b": Ridge()}, *linear(), cv=cv())
    assert (result.differences[0].difference, result.differences[0].p_value) == (0, 1)
    assert (result.best, result.tied) == ("a", ["b"])
    assert "can't tell it apart from 'b'" in result.verdict


def test_agreement_on_every_row_is_not_certainty():
    result = fw.compare({"a": GaussianNB(), "b": GaussianNB()}, *labelled(100), metric="error")
    assert result.differences[0].interval.high == pytest.approx(0.028, abs=0.001)


def test_the_baseline_wins_on_noise():
    X, _ = linear(60, 8)
    result = fw.compare({"baseline": LinearRegression()}, X, linear(60, seed=1)[1])
    assert result.best == result.baseline == "baseline (no predictors)"
    assert result.verdict.startswith("No model has a better mse")


def test_a_failing_model_gets_a_note_and_all_failing_raises():
    bad = {"bad": KNeighborsRegressor(500)}
    result = fw.compare(bad | REGRESSORS, *linear())
    assert list(result.assessments) == ["linear", "ridge", "baseline"]
    assert [note for note in result.notes if "'bad' is left out" in note]
    with pytest.raises(ValueError, match="n_neighbors"):
        fw.compare(bad, *linear())


def test_the_default_metric_suits_every_model():
    assert fw.compare(CLASSIFIERS | {"ridge": RidgeClassifier()}, *labelled()).metric == "error"


def test_a_metric_of_ones_own_is_tested_and_can_be_left_untested():
    own = fw.Metric("own", lambda y, guess: np.mean(np.abs(y - guess)), best="low")
    result = fw.compare(REGRESSORS, *linear(400), metric=[own, "mae"])
    ours, built_in = (each.differences[0].interval for each in result.each_metric())
    assert ours.high - ours.low == pytest.approx(built_in.high - built_in.low, rel=0.4)
    untested = fw.compare(REGRESSORS, *linear(), interval=None, predictions=False)
    assert untested.differences[0].interval is untested.assessments["ridge"].predictions is None
    assert "no difference was tested" in repr(untested)


def test_result_pickles_reverses_and_plots():
    result = pickle.loads(pickle.dumps(fw.compare({"$a$": Ridge(), "b": Ridge(99)}, *linear())))
    forth, back = result.between("$a$", "b"), result.between("b", "$a$")
    assert (back.difference, back.interval.low) == (-forth.difference, -forth.interval.high)
    assert result.to_frame()["difference"][0] == forth.difference
    assert result.plot().get_yticklabels()[0].get_text().startswith(r"\$a\$")


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ([Ridge()], "give a dict"),
        ({}, "give a dict"),
        ({"a": Ridge(), "b": GaussianNB()}, "mix classifiers"),
        ({"a": Ridge(), "b": Ridge}, "is a class"),
    ],
)
def test_refusals(models, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.compare(models, *labelled())


def test_command(command, auto_csv):
    start = "compare", auto_csv, "--target", "mpg", "--features", "horsepower,weight", "--jobs", 1
    status, out, err = command(*start, "--models", "linear,polynomial,spline", "--json")
    assert (status, json.loads(out)["ranking"]) == (0, ["polynomial", "linear", "baseline"])
    assert "'spline' is left out" in err
    status, _, err = command(*start, "--models", "linear,rigde")
    assert (status, "did you mean 'ridge'" in err) == (2, True)
