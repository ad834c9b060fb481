import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise as fw
from foldwise.inference.coefficients.chained import donors_of
from foldwise.inference.coefficients.wald import Covariance, Wald, bounds

# R's mice 3.15, with m = 150: the ends for weight, horsepower and year.
MICE = {
    "linear": [[-0.0073075, -0.0054446], [-0.027776, 0.014986], [0.60748, 0.84575]],
    "logistic": [[-0.0020149, -0.0002948], [-0.048403, -0.001067], [0.10418, 0.29186]],
    "cox": [[0.0010816, 0.0022915], [-0.001218, 0.019981], [-0.25476, -0.11967]],
}


def ends(result):
    return np.column_stack([result.low, result.high])


def gappy(seed, n=150):
    """Both slopes are 1, and the first predictor is missing mostly where y is high."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2)) @ [[1, 0.5], [0, 1]]
    y = X.sum(axis=1) + rng.normal(size=n)
    X[rng.random(n) < np.where(y > 0, 0.55, 0.15), 0] = np.nan
    return X, y


def test_pooling_equals_mice_pool_scalar():
    fits = [
        Wald(np.array([value]), Covariance.along(np.sqrt([[variance]])), 27, "", "")
        for value, variance in zip([1, 1.4, 0.7, 1.2], [0.09, 0.16, 0.04, 0.25], strict=True)
    ]
    np.testing.assert_allclose(bounds(fits, np.eye(1), 0.95)[1:, 0], [-0.09518921, 2.24518921])


@pytest.mark.parametrize("kind", MICE)
def test_pooled_intervals_agree_with_mice(auto, kind):
    auto = auto.dropna()
    i, mpg = np.arange(len(auto)), auto["mpg"]
    gaps = np.column_stack([(i % 3 == 0) & (mpg > 18), i % 5 == 1, i % 4 == 2])
    model, y = {
        "linear": (LinearRegression(), mpg),
        "logistic": (LogisticRegression(C=np.inf), mpg + (i % 7 - 3) * 3 > 23),
        "cox": (fw.Cox(), fw.survival(mpg, i % 4 != 0)),
    }[kind]
    X = auto[["weight", "horsepower", "year"]].mask(gaps)
    found = ends(fw.coefficients(model, X, y, imputations=100))[-3:]
    assert (np.abs(found - MICE[kind]) < 0.1 * np.diff(MICE[kind])).all()


def test_intervals_cover_where_filling_once_does_not():
    pooled, once = [], []
    for seed in range(100):
        X, y = gappy(seed)
        pooled.append(fw.coefficients(LinearRegression(), X, y, imputations=10))
        once.append(fw.coefficients(LinearRegression(), SimpleImputer().fit_transform(X), y))
    pooled, once = (
        np.mean([(each.low[1:] < 1) & (each.high[1:] > 1) for each in results])
        for results in (pooled, once)
    )
    assert once < 0.7 and 0.9 <= pooled < 0.99


def test_an_imputer_changes_nothing_and_the_seed_decides():
    X, y = gappy(0)
    before, filling = X.copy(), make_pipeline(SimpleImputer(), LinearRegression())
    bare = fw.coefficients(LinearRegression(), X, y)
    np.testing.assert_allclose(ends(fw.coefficients(filling, X, y)), ends(bare))
    nullable = pd.DataFrame(X).astype("Float64")
    np.testing.assert_allclose(ends(fw.coefficients(LinearRegression(), nullable, y)), ends(bare))
    assert (fw.coefficients(filling, X, y, random_state=1).low != bare.low).all()
    assert "Rubin" in bare.meaning
    assert "too narrow" in str(fw.coefficients(filling, X, y, "credible").notes)
    np.testing.assert_array_equal(X, before)


def test_gaps_with_a_term_of_their_own_are_left_to_it():
    X, y = gappy(0)
    marking = SimpleImputer(add_indicator=True)
    found = fw.coefficients(make_pipeline(marking, LinearRegression()), X, y)
    expected = fw.coefficients(LinearRegression(), marking.fit_transform(X), y)
    np.testing.assert_allclose(ends(found), ends(expected))


def test_labels_are_imputed_too():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=900)
    X = pd.DataFrame({"arm": np.array([*"abc"])[codes], "age": rng.normal(size=900)})
    y = np.array([0, 2, -1])[codes] + X["age"] + rng.normal(size=900)
    X["arm"] = X["arm"].mask(rng.random(900) < 0.4)
    labels = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="first"))
    steps = make_column_transformer((labels, ["arm"]), remainder="passthrough")
    found = fw.coefficients(make_pipeline(steps, LinearRegression()), X, y, imputations=10)
    np.testing.assert_allclose(found.estimates, [0, 2, -1, 1], atol=0.2)


def test_donors_are_known_rows_and_a_group_keeps_one_value():
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    values = rng.normal(size=30)[groups]
    is_gap = (groups < 8) | (np.arange(120) % 4 == 0)
    column = np.where(is_gap, np.nan, values)[:, None]
    (donors,) = next(donors_of([column], rng.normal(size=(120, 2)), groups, 0))
    assert not is_gap[donors].any() and not np.ptp(values[donors].reshape(30, 4), axis=1).any()
    np.testing.assert_array_equal(values[donors][32:], values[32:])


def test_rows_without_weight_give_no_values():
    X, y = gappy(0)
    weights, wild = np.arange(150) % 5.0, X.copy()
    wild[weights == 0, 0] = 1e6
    found = [fw.coefficients(LinearRegression(), x, y, sample_weight=weights) for x in (X, wild)]
    np.testing.assert_allclose(*map(ends, found))


def test_too_few_values_are_refused():
    X, y = gappy(0)
    X[3:, 1] = np.nan
    with pytest.raises(fw.FoldwiseError, match="too few to impute"):
        fw.coefficients(LinearRegression(), X, y)
