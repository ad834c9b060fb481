"""Where an estimator stops short of its optimum, the score is still the estimator's own."""

import numpy as np
import pytest
from refitting import refit_scores
from scipy import sparse
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

rng = np.random.default_rng(1)
X = rng.normal(size=(120, 12))
WIDE = rng.normal(size=(120, 300))
PARTS = rng.lognormal(10, 1.5, size=(120, 1)) * rng.uniform(0.9, 1.1, size=(120, 12))
AMOUNT = X[:, 0] + X[:, 1] + rng.normal(size=120) / 10
LABEL, RARE = 1 * (AMOUNT > 0), 1 * (AMOUNT > 1.5)
WEIGHTS = rng.lognormal(0, 2, 120)
SAGA = {"solver": "saga", "random_state": 0}
CASES = {
    "parts of a total": (Lasso(), PARTS, PARTS[:, :3].sum(axis=1), None),
    "loose tol": (ElasticNet(tol=0.3), X + 3 * X[:, :1], AMOUNT, None),
    "wide lasso": (Lasso(max_iter=20), WIDE + WIDE[:, :1], WIDE[:, 1], None),
    "weighted saga": (LogisticRegression(**SAGA), X, LABEL, WEIGHTS),
    "saga without slopes": (LogisticRegression(l1_ratio=1, **SAGA), X, RARE, None),
    "nearly separable": (LogisticRegression(), X, LABEL, None),
    "wide logistic": (LogisticRegression(), WIDE, 1 * (WIDE[:, :9].sum(axis=1) > 0), None),
    "sparse ridge": (Ridge(tol=0.1), sparse.csr_array(X + 3 * X[:, :1]), AMOUNT, None),
}


@pytest.mark.parametrize("case", CASES)
def test_scores_are_those_of_refitting(case):
    last, X, y, weights = CASES[case]
    model, folds = make_pipeline(StandardScaler(with_mean=case != "sparse ridge"), last), KFold(4)
    name, metric = ("C", "log_loss") if hasattr(last, "predict_proba") else ("alpha", "mse")
    grid = {f"{model.steps[-1][0]}__{name}": np.geomspace(1e-3, 1e3, 5)}
    ours = fw.curve(model, X, y, grid, cv=folds, sample_weight=weights, n_jobs=1)
    expected = refit_scores(model, X, y, grid, list(folds.split(X)), metric, weights)[0]
    assert ours.plan.shortcut is not None
    np.testing.assert_allclose(ours.scores, expected, rtol=5e-3)


def test_leave_one_out_is_refitted_too():
    model = LogisticRegression(max_iter=2)
    fast, slow = (
        fw.assess(model, X[:30], LABEL[:30], cv="loo", shortcuts=s) for s in (True, False)
    )
    assert fast.score == slow.score


def test_an_easy_fit_needs_no_trial():
    noisy = 1 * (AMOUNT + 2 * WIDE[:, 0] > 0)
    assert fw.curve(LogisticRegression(), X, noisy, {"C": [0.01, 1, 100]}).plan.fits == 0
    assert fw.curve(Lasso(), X, AMOUNT + WIDE[:, 0], {"alpha": [0.01, 0.1]}).plan.fits == 0
