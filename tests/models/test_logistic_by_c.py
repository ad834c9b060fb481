"""The named models' logistic regression, whose penalty is `C` in every scikit-learn."""

import numpy as np
import pytest
from problems import linear

import foldwise as fw
from foldwise.models.logistic import LogisticRegression

X, y = linear(80, 3)
LABEL = y + np.random.default_rng(0).normal(0, 2 * y.std(), 80) > np.median(y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [0.05, 3, np.inf])
def test_c_is_the_inverse_of_the_penalty(C):
    weights = np.arange(80) % 3 + 1.0
    model = LogisticRegression(C=C, tol=1e-10).fit(X, LABEL, weights)
    residuals = weights * (LABEL - model.predict_proba(X)[:, 1])
    np.testing.assert_allclose(X.T @ residuals, model.coef_[0] / C, atol=1e-4)


def test_it_has_the_shortcut_and_refuses_a_bad_penalty():
    assert fw.curve(LogisticRegression(), X, LABEL, {"C": [0.1, 1]}).plan.shortcut == "logistic"
    with pytest.raises(fw.FoldwiseError, match="C is 0; give a number above zero"):
        LogisticRegression(C=0).fit(X, LABEL)
