import numpy as np
import pytest
from problems import labelled, linear
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw

X, y = linear(80, 12, noise=3)
GRID = {"alpha": np.geomspace(0.1, 1000, 9)}
MSE = "neg_mean_squared_error"


@pytest.mark.parametrize(
    "estimator",
    [
        fw.Tuned(Ridge(), {"alpha": [0.1, 1]}, cv=2),
        fw.Tuned(LogisticRegression(), {"C": [0.5, 1]}, cv=2),
        fw.OrthogonalPolynomial(),
    ],
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_nesting_equals_grid_search(shortcuts):
    outer, inner = KFold(5, shuffle=True, random_state=1), KFold(4)
    theirs = cross_val_score(
        GridSearchCV(Ridge(), GRID, cv=inner, scoring=MSE), X, y, cv=outer, scoring=MSE
    )
    ours = fw.assess(
        fw.Tuned(Ridge(), GRID, cv=inner), X, y, cv=outer, shortcuts=shortcuts, train=False
    )
    assert ours.fold_scores == pytest.approx(-theirs, rel=1e-9)
    assert (ours.plan.shortcut, ours.plan.fits) == (
        ("least squares", 0) if shortcuts else (None, 185)
    )


@pytest.mark.parametrize("rule", ["best", "one_se"])
def test_nesting_equals_fitting_tuned_on_each_split(rule):
    tuned = fw.Tuned(ExtraTreeRegressor(), {"max_depth": [1, 3, None]}, cv=3, rule=rule)
    theirs = cross_val_score(tuned, X, y, cv=KFold(3), scoring=MSE)
    assert fw.assess(tuned, X, y, cv=KFold(3)).fold_scores == pytest.approx(-theirs)


def test_rules_pick_from_the_curve():
    best, simple = (fw.Tuned(Ridge(), GRID, rule=rule).fit(X, y) for rule in ("best", "one_se"))
    assert best.best_params_ == best.curve_.best != simple.best_params_ == simple.curve_.one_se
    assert simple.predict(X) == pytest.approx(Ridge(**simple.best_params_).fit(X, y).predict(X))


def test_random_search_is_seeded():
    fits = [fw.Tuned(Ridge(), {"alpha": loguniform(1, 99)}, n_iter=6).fit(X, y) for _ in range(2)]
    assert len(fits[0].curve_.params) == 6 and fits[0].curve_.params == fits[1].curve_.params


class Witness(RegressorMixin, BaseEstimator):
    """Fails unless X's first column, a group or a time, keeps training and test rows apart."""

    def __init__(self, ordered=False, knob=0):
        self.ordered, self.knob = ordered, knob

    def fit(self, X, y, sample_weight=None, tags=None):
        for given in (sample_weight, tags):
            np.testing.assert_array_equal(given, X[:, 0] + 1)
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        if len(X) != len(self.seen_):
            assert not np.isin(X[:, 0], self.seen_).any()
            assert not self.ordered or X[:, 0].min() > self.seen_.max()
        return np.zeros(len(X))


@pytest.mark.parametrize("role", ["groups", "time", "splitter"])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_groups_times_weights_and_parameters_reach_the_inner_loop(role, in_pipeline):
    labels = (
        np.arange(120) if role == "splitter" else np.random.default_rng(0).permutation(120) % 40
    )
    model, name = fw.Tuned(Witness(ordered=role != "groups"), {"knob": [0, 1]}), "tags"
    if in_pipeline:
        model, name = make_pipeline(FunctionTransformer(), model), "tuned__tags"
    design = {"cv": TimeSeriesSplit(3)} if role == "splitter" else {role: labels, "cv": 3}
    result = fw.assess(
        model,
        labels[:, None],
        labels,
        sample_weight=labels + 1,
        params={name: labels + 1},
        interval=None,  # which would have it predict some training rows
        **design,
    )
    assert len(result.chosen) == 3 and not any("failed" in note for note in result.notes)


def test_inner_metric_follows_the_outer():
    X, y = labelled()
    tuned = fw.Tuned(LogisticRegression(), {"C": [1e-6, 1e-2, 1.0]}, cv=3)
    inherited = fw.assess(tuned, X, y, metric="auc", cv=3).chosen
    assert inherited == fw.assess(tuned.set_params(metric="auc"), X, y, cv=3).chosen
    assert inherited != fw.assess(tuned.set_params(metric=None), X, y, cv=3).chosen


def test_threshold_applies_to_predictions():
    X, y = labelled()
    tuned = fw.Tuned(LogisticRegression(), {"C": [1]}, threshold=0.1)
    assert (tuned.fit(X, y).predict(X) == (tuned.predict_proba(X)[:, 1] >= 0.1)).all()
    assert (
        fw.assess(tuned, X, y, cv=3).predictions.eval("prediction == (probability_1 >= 0.1)").all()
    )


def test_another_librarys_search_gets_a_note():
    result = fw.assess(GridSearchCV(Ridge(), {"alpha": [1]}), X, y, groups=np.arange(80) % 3)
    assert any("GridSearchCV" in note and "Tuned" in note for note in result.notes)


def test_one_se_needs_an_order():
    with pytest.raises(fw.FoldwiseError, match="simpler"):
        fw.Tuned(Ridge(), {"tol": [0.1, 0.01]}, rule="one_se").fit(X, y)
