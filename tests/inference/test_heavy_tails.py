"""Under heavy tails, intervals for squared error leave room for errors that the sample lacks."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from problems import linear
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import foldwise as fw

ZERO = DummyRegressor(strategy="constant", constant=0).fit([[0]], [0])


def of_zero(y, **keywords):
    return fw.validate(ZERO, np.zeros((len(y), 1)), y, **keywords)


def test_a_lognormal_targets_error_is_covered():
    samples = np.random.default_rng(0).lognormal(size=(200, 500))
    intervals = [of_zero(y).interval for y in samples]
    assert np.mean([each.low <= np.exp(2) <= each.high for each in intervals]) >= 0.95
    squares = samples**2  # the normal interval shows that this is a hard case
    assert np.mean(abs(squares.mean(1) - np.exp(2)) <= 1.96 * squares.std(1) / 500**0.5) < 0.85


def test_normal_errors_get_no_room_even_on_a_skewed_target():
    rng = np.random.default_rng(1)
    X = rng.lognormal(size=(500, 1))
    result = fw.assess(LinearRegression(), X, 10 * X[:, 0] + rng.normal(size=500))
    assert result.interval.low * result.interval.high == pytest.approx(result.score**2)
    assert not result.notes


def test_the_room_is_the_same_in_any_unit_and_for_the_root():
    y = np.random.default_rng(2).lognormal(size=300)
    plain, scaled = of_zero(y), of_zero(1e6 * y, metric="rmse", sample_weight=np.full(300, 7))
    assert plain.interval.low * plain.interval.high > 1.2 * plain.score**2
    assert scaled.interval.high == pytest.approx(1e6 * plain.interval.high**0.5)
    assert any("mae is surer" in note for note in plain.notes)


def test_one_wild_row_leaves_no_bound_and_names_a_metric_that_has_one():
    X, y = linear(200, 3)
    X[0, 0] = 3000
    result = fw.assess(LinearRegression(), X, y, metric=["mse", "r2"])
    assert (result.interval.high, result["r2"].interval.low) == (np.inf, -np.inf)
    assert (
        "or more" in str(result) and "or less" in str(result) and "inf" not in str(result).split()
    )
    assert any("can't bound" in note and "mae" in note for note in result.notes)
    json.dumps(result.to_dict(), allow_nan=False)
    ax = Figure().subplots()
    result.plot(ax)
    assert ">" in [line.get_marker() for line in ax.lines]


def test_a_weak_models_r2_on_a_skewed_target_is_near_zero():
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(500, 5)), rng.lognormal(sigma=1.5, size=500)
    interval = fw.assess(LinearRegression(), X, y, metric="r2").interval
    assert -0.15 < interval.low < 0 < interval.high < 0.1
