"""Random-effects means against R's metafor."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.inference.random_effects import random_effects

# rma(yi, sei=sei, method="REML", test="adhoc") of metafor 3.8.1: b, ci.lb, ci.ub, tau and I2.
METAFOR = [
    (
        [2.04, 2.24, 0.85, 1.03],
        [0.20, 0.23, 0.62, 0.22],
        [1.6277201, 0.5440717, 2.7113686, 0.6037566, 0.8484750],
    ),
    (
        [1.02, 0.97, 1.01, 0.99, 1.05],
        [0.1, 0.2, 0.15, 0.3, 0.12],
        [1.0202222, 0.8446244, 1.1958200, 0, 0],
    ),
    ([-0.24, 2.5], [0.07, 1.3], [0.8225000, -16.1408484, 17.7858484, 1.7048020, 0.7742421]),
    (
        [-0.41, -0.48, 0.39, 0.24, 0.02, 1.6, -0.1],
        [0.05, 0.06, 0.04, 0.04, 0.5, 0.9, 0.01],
        [-0.0186299, -0.4441289, 0.4068691, 0.3774030, 0.9879975],
    ),
]


@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
@pytest.mark.parametrize(("values", "errors", "expected"), METAFOR)
def test_it_equals_metafor_in_any_unit(values, errors, expected, unit):
    found = random_effects(np.array(values) * unit, np.array(errors) * unit)
    mean, reach = found.mean / unit, found.reach(0.95) / unit
    figures = [mean, mean - reach, mean + reach, found.tau / unit, found.i2]
    assert figures == pytest.approx(expected, abs=1e-6)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(-100, 100), min_size=2, max_size=8), st.floats(1e-3, 100))
def test_equal_errors_have_a_closed_form(values, error):
    found = random_effects(np.array(values), np.full(len(values), error))
    assert found.mean == pytest.approx(np.mean(values), abs=1e-9)
    between = max(np.var(values, ddof=1) - error**2, 0)
    assert found.tau**2 == pytest.approx(between, rel=1e-9, abs=1e-6 * error**2)
