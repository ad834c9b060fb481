import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import labelled, linear
from refitting import assert_equals_plain_loop
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

X, y = linear(60, 3)
GROUPS = np.repeat(np.arange(12), 5)


def splits_of(design, y=y, groups=None):
    return list(design.split(np.zeros((len(y), 1)), y, groups))


@given(st.integers(2, 8), st.integers(1, 3), st.integers(0, 999), st.booleans())
def test_folds_test_each_row_once_a_repeat_and_keep_groups_whole(k, repeats, seed, grouped):
    rng = np.random.default_rng(seed)
    labels, groups = rng.integers(0, 3, 50), np.r_[:8, rng.integers(0, 14, 42)] if grouped else None
    splits = splits_of(fw.folds(k, repeats, random_state=seed), labels, groups)
    assert len(splits) == k * repeats
    assert (np.bincount(np.concatenate([test for _, test in splits])) == repeats).all()
    for train, test in splits:
        assert len(test) and sorted([*train, *test]) == list(range(50))
        if grouped:
            assert not set(groups[train]) & set(groups[test])
        else:
            assert (
                np.abs(np.bincount(labels[test], minlength=3) - np.bincount(labels) / k).max() < 1
            )


def test_grouped_folds_spread_a_rare_class_and_differ_between_repeats():
    groups = np.repeat(np.arange(30), np.arange(1, 31))
    labels = (groups % 6 == 0).astype(int)
    splits = splits_of(fw.folds(5, repeats=2), labels, groups)
    assert all(labels[test].any() for _, test in splits)
    assert len({tuple(test) for _, test in splits}) == 10


def test_integer_cv_shuffles():
    x = np.arange(1.0, 101)
    assert fw.assess(KNeighborsRegressor(1), x[:, None], x, cv=5).score < 2


def test_default_folds_shrink_to_the_groups_or_the_rarest_class():
    assert len(fw.assess(Ridge(), X, y, groups=GROUPS % 4).fold_scores) == 4
    assert len(fw.assess(DummyClassifier(), X, np.arange(60) < 3).fold_scores) == 3
    assert len(fw.assess(Ridge(), X, y, cv="loo", groups=GROUPS).fold_scores) == 12


def test_holdout_is_stratified():
    ((_, test),) = splits_of(fw.holdout(0.25), np.arange(80) < 16)
    assert (len(test), (test < 16).sum()) == (20, 4)


@pytest.mark.parametrize(("gap", "window"), [(0, None), (3, None), (2, 9)])
def test_rolling_equals_time_series_split(gap, window):
    theirs = ms.TimeSeriesSplit(4, gap=gap, max_train_size=window).split(X)
    for ours, expected in zip(splits_of(fw.rolling(4, gap, window)), theirs, strict=True):
        assert [each.tolist() for each in ours] == [each.tolist() for each in expected]


class Clock(DummyRegressor):
    """Predicts the latest time that it was trained on; X holds the times."""

    def fit(self, X, y):
        self.latest_ = X.max()
        return self

    def predict(self, X):
        return np.full(len(X), self.latest_)


@pytest.mark.parametrize("cv", [None, 3, "holdout", fw.rolling(2, gap=1)])
def test_training_precedes_testing_and_equal_times_stay_together(cv):
    time = np.random.default_rng(0).integers(0, 15, 60)
    dates = np.datetime64("2020-01-01") + time
    held_out = fw.assess(Clock(), time[:, None], time, time=dates, cv=cv).predictions
    assert (held_out["prediction"] < held_out["y"]).all()
    assert (held_out.groupby("y")["split"].nunique() == 1).all()


def test_groups_that_reach_into_a_test_period_leave_its_training_rows():
    groups = np.arange(60) // 7
    held_out = fw.assess(Clock(), groups[:, None], groups, time=np.arange(60), groups=groups)
    assert held_out.predictions.eval("prediction < y").all()


@pytest.mark.parametrize(
    "design",
    [fw.folds(4, 2), fw.holdout(0.3, 3), fw.leave_one_out(), fw.rolling(3), fw.given(GROUPS % 3)],
)
def test_designs_give_scikit_learn_the_same_splits(design):
    theirs = -ms.cross_val_score(Ridge(), X, y, cv=design, scoring="neg_mean_squared_error")
    np.testing.assert_allclose(fw.assess(Ridge(), X, y, cv=design).fold_scores, theirs)
    assert ms.GridSearchCV(Ridge(), {"alpha": [1]}, cv=design, scoring="neg_max_error").fit(
        X, y
    ).n_splits_ == len(theirs)


@pytest.mark.parametrize(
    "cv",
    [
        ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        ms.ShuffleSplit(4, train_size=0.5, test_size=0.3, random_state=0),
        ms.TimeSeriesSplit(3, gap=2),
        ms.PredefinedSplit(np.arange(60) % 4 - 1),
        ms.check_cv([([0, 0, 0, 5, 6, 7, 8, 8], [1, 2, 2, 5])]),
    ],
)
def test_splitters_are_used_as_they_are(cv):
    assert_equals_plain_loop(Ridge(), X, y, {"alpha": [1, 9]}, cv, shortcut="least squares")
    assert_equals_plain_loop(ExtraTreeRegressor(random_state=0), X, y, {}, cv, shortcut=None)


def test_listed_leave_one_out_is_recognised():
    listed = fw.curve(Ridge(), X, y, {}, cv=list(ms.LeaveOneOut().split(X))[::-1])
    assert listed.fold_scores is None
    assert listed.scores == pytest.approx(fw.curve(Ridge(), X, y, {}, cv="loo").scores)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cv": 70}, "70 folds can't be made from 60 rows"),
        ({"cv": 10, "groups": GROUPS % 4}, "10 folds can't be made from 4 groups"),
        ({"cv": 1}, "at least 2"),
        ({"cv": "lo"}, "did you mean 'loo'"),
        ({"cv": ms.KFold(7), "groups": GROUPS}, "one group on both sides"),
        ({"cv": fw.given(np.arange(60) % 2), "groups": GROUPS}, "one group on both sides"),
        ({"cv": ms.KFold(3), "time": np.arange(60)}, "not earlier"),
        ({"cv": "loo", "time": np.arange(60)}, "rolling"),
        ({"time": ["1/2/2020"] * 60}, "order is unclear"),
        ({"cv": fw.leave_group_out()}, "pass groups"),
        ({"cv": [([0, 1], [60])]}, "0 to 59"),
        ({"cv": [([0, 1], [])]}, "no test rows"),
        ({"cv": iter([])}, "no splits"),
        ({"cv": GROUPS}, "fw.given"),
        ({"cv": fw.folds(5, repeats=10**7)}, "past the limit"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.assess(Ridge(), X, y, **keywords)


def test_seed_decides_the_folds():
    X, y = labelled()
    splits = [
        fw.assess(DummyClassifier(), X, y, random_state=s).predictions["split"] for s in (0, 0, 1)
    ]
    assert splits[0].equals(splits[1]) and not splits[0].equals(splits[2])
