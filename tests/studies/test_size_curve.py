import json

import numpy as np
import pytest
from problems import labelled, linear
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_validate
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw

SEEN = []


class Recording(BaseEstimator):
    def fit(self, X, y):
        SEEN.append(X[:, 0].astype(int))
        return super().fit(X, y)


class RecordingRegressor(Recording, DummyRegressor):
    pass


class RecordingClassifier(Recording, DummyClassifier):
    pass


def parts(model, y, sizes, **keywords):
    """Return the curve, and the rows fitted to, by split and size."""
    SEEN.clear()
    curve = fw.size_curve(model, np.arange(len(y))[:, None], y, sizes, n_jobs=1, **keywords)
    return curve, [SEEN[start : start + len(sizes)] for start in range(0, len(SEEN), len(sizes))]


def test_full_size_equals_scikit_learn():
    X, y = linear()
    curve = fw.size_curve(Ridge(), X, y, [0.5, 1.0], cv=KFold(4))
    plain = cross_validate(
        Ridge(), X, y, cv=KFold(4), scoring="neg_mean_squared_error", return_train_score=True
    )
    assert curve.sizes.tolist() == [30, 60]
    assert curve.scores[1] == pytest.approx(-plain["test_score"].mean())
    assert curve.train_scores[1] == pytest.approx(-plain["train_score"].mean())
    assert curve.standard_errors[1] == pytest.approx(plain["test_score"].std(ddof=1) / 2)


def test_scores_are_those_of_the_parts_fitted_to():
    y = linear(40)[1]
    curve, by_split = parts(RecordingRegressor(), y, [5, 20], cv=KFold(4))
    tests = np.split(np.arange(40), 4)
    errors = [(y[t] - y[small].mean()) ** 2 for t, (small, _) in zip(tests, by_split, strict=True)]
    assert curve.scores[0] == pytest.approx(np.mean(errors))
    assert curve.train_scores[0] == pytest.approx(np.mean([y[s].var() for s, _ in by_split]))
    assert all(set(small) < set(large) for small, large in by_split)


def test_parts_keep_classes_in_proportion():
    y = 1 * (np.arange(200) % 10 == 0)
    _, by_split = parts(RecordingClassifier(), y, [2, 50], cv=2)
    assert [[y[rows].sum() for rows in split] for split in by_split] == [[1, 5]] * 2


def test_parts_keep_groups_whole():
    groups = np.arange(120) % 12
    curve, by_split = parts(RecordingRegressor(), linear(120)[1], [22, 49], cv=3, groups=groups)
    assert curve.sizes.tolist() == [20, 50]
    assert {*np.concatenate([np.bincount(groups[r]) for s in by_split for r in s])} == {0, 10}


def test_parts_in_time_are_the_latest_rows():
    time = np.random.default_rng(0).permutation(200)
    _, by_split = parts(RecordingRegressor(), linear(200)[1], [10, 150], time=time)
    spans = [[(time[rows].min(), time[rows].max()) for rows in split] for split in by_split]
    assert spans == [[(end - 10, end - 1), (end - 150, end - 1)] for end in range(150, 200, 10)]


@pytest.mark.parametrize("cv", [3, "loo", fw.holdout(), fw.rolling(2)])
def test_shortcuts_change_nothing(cv):
    X, y = linear(24)
    fast, slow = (
        fw.size_curve(Ridge(), X, y, [3, 8], cv=cv, shortcuts=on, n_jobs=1) for on in (True, False)
    )
    assert (fast.plan.shortcut, slow.plan.shortcut) == ("least squares", None)
    np.testing.assert_allclose(fast.to_frame(), slow.to_frame(), rtol=1e-8)


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_verdicts(metric):
    starved = fw.size_curve(LinearRegression(), *linear(120, 40), metric=metric)
    sated = fw.size_curve(LinearRegression(), *linear(3000, 2), metric=metric)
    assert (starved.more_rows, sated.more_rows) == ("help", "little")
    assert "would probably help" in starved.plot().get_title("left")


def test_the_verdict_is_about_rows_beyond_those_that_there_are():
    # Least squares' error is 1 + p/(n - p - 1): the step up to 500 rows gains 2.5%, the next 1%.
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.standard_normal((500, 9))
        curve = fw.size_curve(LinearRegression(), X, X[:, 0] + rng.standard_normal(500), n_jobs=1)
        assert curve.change.low < 10 / 989 - 10 / 489
        assert "1,000 rows in place of these 500" in curve.verdict
        assert curve.more_rows != "help" or curve.change.high < 0
        verdicts.append(curve.more_rows)
    assert verdicts.count("help") <= 1


def test_a_steep_start_says_nothing_of_more_rows_than_a_large_table_has():
    curve = fw.size_curve(LinearRegression(), *linear(5000, 10), [20, 40])
    assert curve.scores[0] > 1.3 * curve.scores[1] and curve.more_rows != "help"


def test_a_size_too_small_for_the_model_gets_a_note():
    curve = fw.size_curve(KNeighborsRegressor(10), *linear(), [5, 20, 40], cv=3)
    assert np.isnan(curve.scores).tolist() == [True, False, False]
    assert "size=5" in curve.notes[0]
    assert json.loads(json.dumps(curve.to_dict(), allow_nan=False))["scores"][0] is None


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"sizes": [50, 200]}, "more than the 108 rows"),
        ({"sizes": [0.5, 20]}, "list of numbers"),
        ({"sizes": 5}, "list of numbers"),
        ({"cv": fw.bootstrap(3)}, "copies of rows"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.size_curve(DummyClassifier(), *labelled(), **keywords)
