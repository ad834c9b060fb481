import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.families.kernel_ridge.path import KERNELS

NAME = "kernel ridge"
FIVE = KFold(5, shuffle=True, random_state=0)
ALPHAS = [0.01, 30, 0.1, 1, 3, 10]


@given(st.data(), tables((14, 30)), st.sampled_from(KERNELS), st.sampled_from([None, 0.05, 2]))
def test_equals_refitting(data, table, kernel, gamma):
    X, y = table
    scaled, several = data.draw(st.booleans()), data.draw(st.booleans())
    model = make_pipeline(*[StandardScaler()] * scaled, KernelRidge(kernel=kernel, gamma=gamma))
    grid = {"kernelridge__alpha": ALPHAS[: data.draw(st.sampled_from([1, 2, 6]))]}
    drawn = data.draw(keywords(len(y), loo=len(y) < 17 and not scaled))
    y = np.column_stack([y, y**2]) if several else y
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut=NAME, **drawn)


@pytest.mark.parametrize("cv", [FIVE, KFold(2), LeaveOneOut()], ids=["five", "two", "loo"])
@pytest.mark.parametrize("count", [1, 6])
def test_ordinary_data_needs_no_refit(cv, count):
    X, y = linear(20, 3)
    weights = np.r_[0, 1e-20, np.linspace(0.2, 3, 18)]
    model, grid = KernelRidge(kernel="rbf"), {"alpha": ALPHAS[:count]}
    curve = assert_equals_plain_loop(model, X, y, grid, cv, shortcut=NAME, sample_weight=weights)
    assert curve.plan.fits == 0


def test_a_large_matrix_is_decomposed_in_stages():
    model, grid = KernelRidge(kernel="rbf"), {"alpha": ALPHAS}
    cv = KFold(8)
    assert assert_equals_plain_loop(model, *linear(270), grid, cv, shortcut=NAME).plan.fits == 0


def test_each_gamma_has_its_own_matrix():
    grid = {"alpha": [0.1, 1], "gamma": [0.1, 1]}
    curve = assert_equals_plain_loop(
        KernelRidge(kernel="rbf"), *linear(), grid, FIVE, shortcut=NAME
    )
    assert curve.plan.fits == 0


def test_a_bootstrap_counts_its_copies():
    model, grid = KernelRidge(kernel="rbf"), {"alpha": ALPHAS}
    assert_shortcut_changes_nothing(model, *linear(30), grid, shortcut=NAME, cv=fw.bootstrap(3))


@pytest.mark.parametrize(("offset", "refitted"), [(0, 2), (1e6, 3)])
def test_penalties_that_rounding_outweighs_are_refitted(offset, refitted):
    X, y = linear(60, 2)
    model, grid = KernelRidge(kernel="rbf"), {"alpha": [0, 1e-11, 1]}
    curve = assert_equals_plain_loop(model, X + offset, y, grid, FIVE, shortcut=NAME)
    assert curve.plan.fits == 6 * refitted


@pytest.mark.parametrize(
    ("model", "rows", "reason"),
    [
        (KernelRidge(kernel="sigmoid"), 50, "semi-definite"),
        (KernelRidge(kernel="poly", coef0=-1), 50, "semi-definite"),
        (KernelRidge(), 8_001, "8,000 rows"),
    ],
    ids=["sigmoid", "negative", "large"],
)
def test_it_says_why_it_refits(model, rows, reason):
    assert reason in str(fw.explain(model, *linear(rows), {"alpha": [1, 2]}))
