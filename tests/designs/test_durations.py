"""Rolling windows of a given length, counted or by the calendar."""

from datetime import timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

import foldwise as fw
from foldwise.outcomes import data_of

DAYS = pd.Series(pd.date_range("2024-01-01", periods=120))


def listed(pairs):
    return [(train.tolist(), test.tolist()) for train, test in pairs]


def splits_of(design, time):
    data = data_of([Ridge()], np.zeros((len(time), 1)), np.arange(len(time)), time=time)
    return listed(design.apply(data, 0).index_pairs())


def test_counts_are_time_series_split_s():
    for n, k, gap, window, size in product((11, 30), (2, 4), (0, 3), (None, 5), (None, 1, 4)):
        X, ours = np.zeros((n, 1)), fw.rolling(k, gap, window, size)
        try:
            theirs = TimeSeriesSplit(k, gap=gap, max_train_size=window, test_size=size).split(X)
            expected = listed(theirs)
        except ValueError:
            with pytest.raises(fw.FoldwiseError, match="fewer splits"):
                ours.split(X)
        else:
            assert listed(ours.split(X)) == expected


@pytest.mark.parametrize(
    "time",
    [
        DAYS,
        DAYS.dt.date,
        DAYS.astype(str),
        DAYS.dt.to_period("D"),
        DAYS.dt.tz_localize("Europe/Paris"),
        DAYS.to_numpy().astype("datetime64[D]"),
    ],
    ids=["stamps", "dates", "text", "periods", "summer time", "numpy"],
)
def test_days_of_daily_rows_are_counts(time):
    expected = splits_of(fw.rolling(3, 2, 30, 14), DAYS)
    for lengths in product(("2D", 2), (timedelta(30), 30), ("2W", np.timedelta64(14, "D"), 14)):
        assert splits_of(fw.rolling(3, *lengths), time) == expected


def test_irregular_rows_follow_the_calendar():
    day = np.random.default_rng(0).integers(200, size=150)
    design = fw.rolling(3, gap="5D", window="60D", test_size="28D")
    found = splits_of(design, np.datetime64("2020-01-01") + day)
    for (train, test), end in zip(found, day.max() - np.array([56, 28, 0]), strict=True):
        assert test == np.flatnonzero((day > end - 28) & (day <= end)).tolist()
        cut = day[test].min() - 5
        assert train == np.flatnonzero((day >= cut - 60) & (day < cut)).tolist()


def test_tuning_inside_keeps_the_dates():
    X = np.random.default_rng(0).normal(size=(120, 2))
    tuned, design = fw.Tuned(Ridge(), {"alpha": [1, 50]}), fw.rolling(3, "2D", test_size="28D")
    keywords = {"time": DAYS, "models": True}
    models = fw.assess(tuned, X, X[:, 0], cv=design, **keywords).models
    assert [each.n_splits_ for each in models] == [3, 1, 2]  # 34 days are too few for such a period
    alone = fw.curve(Ridge(), X[:90], X[:90, 0], tuned.param_grid, cv=fw.rolling(2, 2, None, 28))
    np.testing.assert_allclose(models[-1].curve_.fold_scores, alone.fold_scores)


@pytest.mark.parametrize(
    ("lengths", "time", "words"),
    [
        ({"gap": "2D"}, np.arange(120), "needs dates"),
        ({"test_size": "100D"}, DAYS, "fewer splits"),
        ({"test_size": "7D"}, DAYS.drop(range(100, 115)), "no rows in the pause before 2024-04-25"),
        ({"window": "12h"}, DAYS, "window of 12h holds no rows"),
        *(
            ({"window": each}, DAYS, "positive duration")
            for each in ("28", "3m", "1M", "-1D", "0D")
        ),
    ],
)
def test_refusals(lengths, time, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        splits_of(fw.rolling(**lengths), time)
