import subprocess
import sys

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, labelled, tables
from refitting import (
    assert_equals_plain_loop,
    assert_shortcut_changes_nothing,
    refit_scores,
    refits,
)
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneOut, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

import foldwise as fw
from foldwise.calls.study import data_for
from foldwise.engine.sample import Blocks
from foldwise.engine.steps import candidates_of
from foldwise.families.logistic.problem import LogisticProblem, settings_of
from foldwise.linalg.glm.newton import fit_logistic

THREE = KFold(3, shuffle=True, random_state=0)
C = "logisticregression__C"
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]])
CLASS_WEIGHTS = st.sampled_from([None, "balanced", {0: 2.5}])
CLASSES = st.sampled_from([2, 2, 3, 4])
SAME = {"shortcut": "logistic", "metric": "log_loss"}


def converged(*leading, **settings):
    defaults = {"tol": 1e-10, "max_iter": 20_000, "random_state": 0}
    return make_pipeline(*leading, LogisticRegression(**defaults | settings))


def optima(model, X, y, Cs, weights=None):
    """Solve for rising values of C, whether or not the estimator's own solver would get there."""
    settings = settings_of(candidates_of(model, [{}])[0].steps)
    sample = Blocks(data_for([model], X, y, {"sample_weight": weights})).everything()
    problem = LogisticProblem(settings, sample, np.ones((1, len(y))), np.unique(y))
    return problem.fit(np.arange(len(Cs)), problem.solve(1 / np.array(Cs)).coefficients[0])


@given(st.data(), CLASSES, SCALERS, CLASS_WEIGHTS, st.booleans())
def test_l2_equals_refitting(data, classes, scaler, class_weight, intercept):
    X, y = data.draw(tables((20, 40), classes=classes))
    model = converged(
        *scaler,
        class_weight=class_weight,
        fit_intercept=intercept,
        solver="newton-cholesky",
        max_iter=200,
    )
    drawn = data.draw(keywords(len(y), loo=False))
    assert_shortcut_changes_nothing(model, X, y, {C: [2.0, 0.05]}, rtol=1e-6, **SAME, **drawn)


@given(st.data(), CLASSES, SCALERS, CLASS_WEIGHTS, st.booleans(), st.sampled_from([1, 0.4]))
def test_l1_meets_the_conditions_for_an_optimum(data, classes, scaler, by_class, intercept, share):
    flaws = ("none", "duplicate", "collinear", "constant", "singleton", "ties")
    X, y = data.draw(tables((30, 60), (1, 40), classes, flaws))
    weights, Cs = np.linspace(0.5, 2, len(y)), np.geomspace(0.02, 3, data.draw(st.integers(2, 20)))
    settings = {"l1_ratio": share, "class_weight": by_class, "fit_intercept": intercept}
    fit = optima(converged(*scaler, solver="saga", **settings), X, y, Cs, weights)
    seen, scale = X, 1
    if scaler:
        seen, scale = scaler[0].fit_transform(X), scaler[0].scale_
    if by_class == "balanced":
        weights = weights * (weights.sum() / classes / np.bincount(y, weights))[y]
    else:
        weights = weights * compute_sample_weight(by_class, y)
    for each, slopes, levels in zip(Cs, fit.slopes, fit.intercepts, strict=True):
        scores, targets = X @ slopes.T + levels, y[:, None] == np.arange(classes)
        residuals = targets[:, 1:] - expit(scores) if classes == 2 else targets - softmax(scores, 1)
        pulls = each * (residuals.T * weights) @ seen - (1 - share) * slopes * scale
        assert np.abs(pulls).max() < share + 1e-5
        np.testing.assert_allclose(pulls[slopes != 0], share * np.sign(slopes[slopes != 0]), 1e-4)
        assert not intercept or np.abs(weights @ residuals).max() < 1e-5


@pytest.mark.parametrize("scaler", [[], [StandardScaler()]])
@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"class_weight": "balanced"}),
        (3, {"solver": "newton-cg"}),
        (2, {"solver": "sag"}),
        (2, {"solver": "saga", "l1_ratio": 1}),
        (4, {"solver": "saga", "l1_ratio": 1}),
        (3, {"solver": "saga", "l1_ratio": 0.5, "fit_intercept": False}),
        (2, {"solver": "liblinear", "class_weight": {1: 3}}),
        (2, {"solver": "liblinear", "l1_ratio": 1, "intercept_scaling": 4, "tol": 1e-8}),
    ],
)
def test_every_solver_and_penalty_needs_no_refit(classes, settings, scaler):
    X, y = labelled(90, 4, classes)
    X, weights = X * [0.5, 1, 1.5, 2] + 0.5, np.linspace(0.5, 1.5, len(y))
    model, grid = converged(*scaler, **settings), {C: [1.0, 0.3, 1.0]}
    curve = assert_equals_plain_loop(
        model, X, y, grid, THREE, rtol=1e-6, sample_weight=weights, **SAME
    )
    assert refits(curve) == 0


@pytest.mark.parametrize("scaler", [[], [StandardScaler(with_mean=False)]])
@pytest.mark.parametrize(
    ("rows", "columns", "classes", "density"),
    [
        (3000, 30, 2, 1),  # Hessians from the folds' blocks
        (600, 15, 4, 1),
        (400, 140, 2, 1),  # one Hessian for all
        (30, 200, 2, 1),  # among the rows
        (30, 200, 3, 0.2),
        (200, 110, 2, 0.1),
        (400, 300, 3, 0.03),  # no Hessian
        (80, 8, 2, 0.5),
    ],
)
def test_shapes_equal_refitting(rows, columns, classes, density, scaler):
    X, y = labelled(rows, columns, classes)
    if density < 1:
        X = sparse.csr_array(X * (np.random.default_rng(1).random(X.shape) < density))
    grid = {C: np.geomspace(1e-3, 0.3, 6 if rows > 1000 else 3)}
    curve = assert_equals_plain_loop(converged(*scaler), X, y, grid, THREE, rtol=1e-6, **SAME)
    assert refits(curve) == 0


def test_sparse_l1_equals_refitting():
    X, y = labelled(90, 150)
    X = sparse.csr_array(X * (np.random.default_rng(1).random(X.shape) < 0.2))
    model = converged(solver="liblinear", l1_ratio=1, tol=1e-8)
    curve = assert_equals_plain_loop(model, X, y, {C: [0.5, 2.0]}, THREE, rtol=1e-5, **SAME)
    assert refits(curve) == 0


def test_wide_l1_with_a_generous_max_iter_needs_only_trials():
    X, y = labelled(40, 150)
    model = make_pipeline(StandardScaler(), LogisticRegression(l1_ratio=1, solver="saga"))
    model.set_params(logisticregression__max_iter=10_000, logisticregression__tol=1e-7)
    grid = {C: np.geomspace(0.5, 3, 12)}
    plan = assert_equals_plain_loop(model, X, y, grid, THREE, rtol=1e-3, **SAME).plan
    assert plan.fits == plan.trials


@pytest.mark.parametrize(
    ("rows", "columns", "settings"),
    [
        (200, 10, {}),
        (3000, 30, {}),
        (400, 140, {}),
        (40, 200, {}),
        (200, 10, {"solver": "newton-cholesky"}),
        (200, 10, {"solver": "saga", "l1_ratio": 1}),
    ],
)
def test_default_tolerance_is_at_least_as_close_as_the_estimator(rows, columns, settings):
    X, y = labelled(rows, columns)
    model, grid = converged(**settings), {C: [0.1, 1.0, 10.0]}
    usual, splits = clone(model).set_params(logisticregression__tol=1e-4), list(THREE.split(X))
    truth, theirs = (refit_scores(m, X, y, grid, splits, "log_loss")[1] for m in (model, usual))
    curve = fw.curve(usual, X, y, grid, cv=THREE, metric="log_loss")
    np.testing.assert_allclose(curve.fold_scores, theirs, rtol=5e-3)
    assert np.abs(curve.fold_scores - truth).max() <= np.abs(theirs - truth).max() + 1e-12


@pytest.mark.parametrize(
    ("classes", "settings"),
    [(2, {"class_weight": "balanced"}), (3, {}), (2, {"solver": "saga", "l1_ratio": 0.5})],
)
def test_leave_one_out_equals_refitting(classes, settings):
    X, y = labelled(25, 3, classes)
    X = np.column_stack([X, np.arange(len(y)) == 3])
    model = converged(StandardScaler(), **settings)
    curve = assert_equals_plain_loop(model, X, y, {C: [3.0, 1.0]}, LeaveOneOut(), rtol=1e-6, **SAME)
    assert refits(curve) == 0


@pytest.mark.parametrize("cv", [THREE, LeaveOneOut()])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_missing_from_a_training_set(cv, classes):
    X, y = labelled(24, 3, classes)
    y = np.r_[0, y[1:] + 1]
    for metric in ("log_loss", "error"):
        curve = assert_equals_plain_loop(
            converged(), X, y, {}, cv, shortcut="logistic", metric=metric, rtol=1e-6
        )
        assert refits(curve) == 0


def test_rows_drawn_more_than_once():
    X, y = labelled(60, 4)
    draws = np.random.default_rng(0).integers(60, size=(3, 60))
    splits = [(draw, np.setdiff1d(np.arange(60), draw)) for draw in draws]
    model = converged(StandardScaler(), class_weight="balanced")
    curve = assert_shortcut_changes_nothing(model, X, y, {}, cv=splits, rtol=1e-6, **SAME)
    assert refits(curve) == 0


def test_behind_leading_steps_with_named_classes():
    X, y = labelled()
    X[::7, 1] = np.nan
    model = converged(SimpleImputer(), StandardScaler(), class_weight={"ill": 2, "well": 1})
    names = np.array(["well", "ill"])[y]
    curve = assert_equals_plain_loop(model, X, names, {C: [0.1, 1.0]}, THREE, rtol=1e-6, **SAME)
    assert refits(curve) <= 4  # the imputer's


@pytest.mark.parametrize("columns", [3, 60, 140])
def test_held_out_rows_do_not_leak_through_warm_starts(columns):
    X, y = labelled(1500, columns)
    y[::7] = 1 - y[::7]  # far from separable, so that every fit has a sharp optimum
    folds = np.arange(len(y)) % 3
    X[:, 0] = (folds == 0) * (y + X[:, 0])  # known only where the first fold tests
    model, grid = make_pipeline(LogisticRegression(max_iter=10_000)), {C: [1.0, 1e4]}
    full, without = (
        fw.curve(model, each, y, grid, cv=PredefinedSplit(folds), metric="log_loss")
        for each in (X, X[:, 1:])
    )
    assert refits(full) == 0
    np.testing.assert_allclose(full.fold_scores[:, 0], without.fold_scores[:, 0], rtol=1e-3)


def unscaled():
    return load_breast_cancer(return_X_y=True)


def separable():
    X, _ = labelled()
    return X, 1 * (X[:, 0] > 0)


def with_column(values):
    X, y = labelled()
    return np.column_stack([X, values(X, y)]), y


@pytest.mark.parametrize(
    ("make", "settings", "warns"),
    [
        (unscaled, {}, True),
        (unscaled, {"solver": "saga", "l1_ratio": 1, "max_iter": 20}, True),
        (labelled, {"max_iter": 2}, True),
        (labelled, {"max_iter": 1, "solver": "newton-cholesky"}, True),
        (labelled, {"max_iter": 1, "solver": "liblinear"}, True),
        (separable, {"C": np.inf}, False),
        (separable, {"C": 1e15}, False),
        (lambda: with_column(lambda X, y: y * (X[:, 0] > 0)), {"C": np.inf}, False),
        (lambda: with_column(lambda X, y: X[:, 0]), {"C": np.inf}, False),
        (lambda: with_column(lambda X, y: 1.7e9 + 1e3 * X[:, 0] ** 2), {"max_iter": 9999}, False),
    ],
)
def test_a_fit_that_would_not_reach_an_optimum_is_refitted(make, settings, warns):
    model = LogisticRegression(random_state=0, **settings)
    curve = assert_equals_plain_loop(model, *make(), {}, THREE, rtol=1e-12, **SAME)
    assert refits(curve) >= 3
    assert any("ConvergenceWarning" in note for note in curve.notes) == warns


def test_only_the_penalties_that_stop_early_are_refitted(monkeypatch):
    X, y = unscaled()
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=30))
    grid, calls, fit = {C: [1e-3, 1e-2, 1e3]}, [], LogisticRegression.fit
    expected = refit_scores(model, X, y, grid, list(THREE.split(X)), "log_loss")[0]
    monkeypatch.setattr(
        LogisticRegression, "fit", lambda m, X, y: calls.append(m.C) or fit(m, X, y)
    )
    curve = fw.curve(model, X, y, grid, cv=THREE, metric="log_loss", n_jobs=1)
    np.testing.assert_allclose(curve.scores, expected, rtol=2e-3)
    assert curve.scores[-1] == pytest.approx(expected[-1], rel=1e-12)
    assert curve.plan.fits == len(calls)
    assert max(calls.count(1e-3), calls.count(1e-2)) <= 1  # a probe at most


@pytest.mark.parametrize(
    "settings",
    [
        {"l1_ratio": 1, "solver": "lbfgs"},
        {"l1_ratio": 0.5, "solver": "liblinear"},
        {"C": np.inf, "solver": "liblinear"},
        {"C": -1.0},
        {"solver": "lbfg"},
        {"class_weight": {7: 2}},
        {"max_iter": 2.5},
    ],
)
def test_settings_that_the_estimator_refuses_are_refused(settings):
    with pytest.raises(ValueError, match=r"(?i)solver|parameter|class"):
        fw.assess(LogisticRegression(**settings), *labelled())


@pytest.mark.parametrize("classes", [2, 3])
def test_coefficients_match_statsmodels(classes):
    X, y = labelled(200, 3, classes)
    X = X * [1, 20, 0.1] + [0, 50, 1]
    fit = optima(converged(StandardScaler()), X, y, [np.inf])
    ours = np.column_stack([fit.intercepts[0], fit.slopes[0]])
    theirs = sm.MNLogit(y, sm.add_constant(X)).fit(disp=0).params.T
    np.testing.assert_allclose(ours if classes == 2 else ours[1:] - ours[0], theirs, rtol=1e-8)


def test_one_fit_with_an_offset_matches_statsmodels():
    X, y = labelled()
    design, offset, weights = (
        sm.add_constant(X[:, 1:]),
        3 * X[:, 0] + 4,
        np.arange(len(y)) % 3 + 1.0,
    )
    theirs = sm.GLM(y, design, sm.families.Binomial(), offset, freq_weights=weights).fit(tol=1e-13)
    coefficients, hessian = fit_logistic(design, y, weights, offset)
    np.testing.assert_allclose(coefficients, theirs.params, rtol=1e-9)
    np.testing.assert_allclose(np.linalg.inv(hessian), theirs.cov_params(), rtol=1e-5)
    assert np.isnan(fit_logistic(*separable())[0]).all()


@pytest.mark.parametrize("settings", [{}, {"solver": "liblinear", "l1_ratio": 1}])
@pytest.mark.parametrize("shape", [(6000, 30), (900, 140)])
def test_cores_change_nothing(shape, settings):
    model, grid = converged(StandardScaler(), tol=1e-4, **settings), {C: np.geomspace(0.01, 1, 6)}
    one, two = (
        fw.curve(model, *labelled(*shape), grid, cv=3, metric="log_loss", n_jobs=n) for n in (1, 2)
    )
    assert one.plan == two.plan
    np.testing.assert_array_equal(one.fold_scores, two.fold_scores)


def test_l2_never_loads_numba():
    code = (
        "import sys, numpy, foldwise, sklearn.linear_model as models;"
        "X = numpy.random.default_rng(0).normal(size=(40, 2));"
        "plan = foldwise.assess(models.LogisticRegression(), X, numpy.arange(40) % 2).plan;"
        "print(plan.shortcut, 'numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["logistic", "False"]


@pytest.mark.skipif(not hasattr(LogisticRegression(), "alpha"), reason="needs scikit-learn 1.10")
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_alpha_and_the_automatic_solver(l1_ratio):
    model, grid = (
        LogisticRegression(l1_ratio=l1_ratio, tol=1e-10, max_iter=1000),
        {"alpha": [0.1, 3]},
    )
    assert_shortcut_changes_nothing(model, *labelled(), grid, shortcut="logistic", rtol=1e-6, cv=3)


def test_a_thorough_l1_model_needs_no_trial_unless_its_columns_are_uneven():
    X, y = labelled(60, 8)
    model = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-8, max_iter=10**6, random_state=0)
    grid = {"C": [0.3, 3]}
    assert assert_equals_plain_loop(model, X, y, grid, THREE, rtol=1e-4, **SAME).plan.fits == 0
    assert fw.curve(model, X * np.r_[10, np.ones(7)], y, grid, cv=THREE).plan.trials > 0
