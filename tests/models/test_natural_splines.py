"""Restricted cubic splines, against R's `Hmisc::rcspline.eval`, which `rms::rcs` calls."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw


def steps(n):
    return np.arange(1.0, n + 1)


@pytest.mark.parametrize(
    ("x", "knots", "seventh_row"),
    [
        (
            np.exp(np.sin(steps(120)) * 2).round(3),
            [0.139, 0.4201, 2.4193, 7.19595],
            [0.857442227347, 0.659383269455],
        ),
        (
            np.maximum((np.sin(steps(150)) * 50).round(1), 0),
            [0.9, 5.885, 35.45, 49.7],
            [13.6311471211, 8.1873528667],
        ),
        (
            (np.cos(steps(40)) * 9).round(2),
            [-8.2, -4.1175, 3.7225, 8.23],
            [12.087818133, 4.5143906986],
        ),
    ],
    ids=["skewed", "a heap of zeros", "few rows"],
)
def test_knots_and_terms_are_those_of_r(x, knots, seventh_row):
    splines = fw.NaturalSplines().fit(x[:, None])
    np.testing.assert_allclose(splines.knots_[0], knots)
    np.testing.assert_allclose(splines.transform(x[:, None])[6], [x[6], *seventh_row], rtol=1e-10)


@given(st.integers(0, 10**6), st.integers(3, 7))
def test_terms_span_the_natural_splines_and_run_straight_beyond(seed, count):
    rng = np.random.default_rng(seed)
    splines = fw.NaturalSplines(count).fit(rng.normal(size=(200, 1)))
    (knots,) = splines.knots_
    curve = CubicSpline(knots, rng.normal(size=count), bc_type="natural")
    x = np.linspace(-20, 20, 400)
    edge = x.clip(knots[0], knots[-1])
    y, design = (
        curve(edge) + curve(edge, 1) * (x - edge),
        np.c_[x**0, splines.transform(x[:, None])],
    )
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, y)[0], y, atol=1e-7)


def test_few_values_pass_through_and_gaps_stay():
    X = np.c_[np.arange(60) % 2, np.arange(60) % 4, np.r_[np.nan, steps(59)]]
    found = fw.NaturalSplines(3).fit_transform(X)
    np.testing.assert_array_equal(found[:, :3], X)
    assert found.shape[1] == 4 and np.isnan(found[0, 3]) and np.isfinite(found[1:]).all()


def test_scikit_learns_checks():
    check_estimator(fw.NaturalSplines(), on_skip=None)
