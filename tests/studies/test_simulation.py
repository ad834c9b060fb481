import json
import pickle

import joblib
import numpy as np
import pytest
from matplotlib import pyplot
from scipy.integrate import dblquad
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from foldwise.simulate import World, smooth, two_classes

QUIET = {"n_jobs": 1, "progress": False}
POLYNOMIAL = make_pipeline(fw.OrthogonalPolynomial(), LinearRegression())
DEGREES = {"orthogonalpolynomial__degree": [1, 2, 4]}
PLANE = World(lambda X: X @ [1, -2, 3], 2, lambda rng, n: rng.normal(size=(n, 3)))


def assert_within_error(found, expected, errors, most=3.5):
    assert np.all(np.abs(found - np.asarray(expected)) <= most * errors), (found, expected, errors)


def assert_parts(result, **expected):
    for name, values in expected.items():
        assert_within_error(getattr(result, name), values, result.standard_errors[name] + 1e-12)


def on_a_grid(truth, noise):
    """A world whose training points never move, so that linear smoothers have closed forms."""
    return World(truth, noise, lambda rng, n: np.linspace(0, 1, n))


def test_a_world_draws_its_truth_and_noise():
    X, y = PLANE.draw(20_000, random_state=1)
    assert np.std(y - X @ [1, -2, 3]) == pytest.approx(2, rel=0.02)
    assert (PLANE.draw(20_000, random_state=1)[1] == y).all()
    assert PLANE.bayes_error == 4


def test_the_bayes_error_is_the_integral():
    def least(second, first):
        (share,) = two_classes().means(np.array([[first, second]]))
        return min(share, 1 - share)

    integral = dblquad(least, 0, 1, 0, 1, epsabs=1e-4)[0]
    assert two_classes().bayes_error == pytest.approx(integral, abs=5e-4)
    X, y = two_classes().draw(100_000)
    assert np.mean(y != (two_classes().means(X) > 0.5)) == pytest.approx(integral, abs=4e-3)


def test_least_squares_matches_its_closed_form_with_random_x():
    n, p = 30, 3
    result = fw.bias_variance(LinearRegression(), PLANE, n=n, repeats=1000, **QUIET)
    variance = 4 * ((1 + 1 / n) * (n - 2) / (n - p - 2) - 1)
    assert_parts(result, bias2=0, variance=variance, noise=4, error=4 + variance)
    assert result.standard_errors["variance"] < 0.05 * variance
    assert (result.plan.shortcut, result.plan.fits) == ("least squares", 0)


def test_polynomials_match_their_closed_form_at_given_points():
    world, at = on_a_grid(lambda X: np.exp(3 * X[:, 0]), 0.5), np.array([0.1, 0.9])
    result = fw.bias_variance(POLYNOMIAL, world, DEGREES, n=25, repeats=500, at=at, **QUIET)
    x = np.linspace(0, 1, 25)
    hats = [np.vander(at, d + 1) @ np.linalg.pinv(np.vander(x, d + 1)) for d in (1, 2, 4)]
    assert_parts(
        result,
        bias2=[np.mean((hat @ np.exp(3 * x) - np.exp(3 * at)) ** 2) for hat in hats],
        variance=[0.25 * np.sum(hat**2) / 2 for hat in hats],
    )


def test_neighbours_match_their_closed_form():
    world, ks = on_a_grid(lambda X: 20 * X[:, 0] ** 2, 1), np.array([1, 3, 9])
    grid = {"n_neighbors": ks}
    result = fw.bias_variance(KNeighborsRegressor(), world, grid, 21, 300, at=0.501, **QUIET)
    x = np.linspace(0, 1, 21)
    nearest = x[np.argsort(np.abs(x - 0.501))]
    bias = [20 * (np.mean(nearest[:k] ** 2) - 0.501**2) for k in ks]
    assert_parts(result, bias2=np.square(bias), variance=1 / ks, noise=1)


def test_squared_bias_is_unbiased_and_the_errors_are_the_true_spread():
    """With six repeats, the squared mean miss would be too large by a sixth of the variance."""
    line, world = fw.SmoothingSpline(2), on_a_grid(lambda X: 3 * X[:, 0], 2)
    results = [
        fw.bias_variance(line, world, n=20, repeats=6, at=0.5, random_state=seed, **QUIET)
        for seed in range(400)
    ]
    bias2, variance = (np.ravel([getattr(r, k) for r in results]) for k in ("bias2", "variance"))
    true_variance = 4 / 20
    spread = true_variance * np.sqrt(2 / (6 * 5))  # of the unbiased estimate, for normal fits
    assert abs(bias2.mean()) < 3 * spread / 400**0.5 < true_variance / 6 / 4
    claimed = np.sqrt(np.mean([r.standard_errors["variance"] ** 2 for r in results]))
    assert claimed == pytest.approx(variance.std(), rel=0.25)


@pytest.mark.parametrize(
    ("model", "world"),
    [(DecisionTreeRegressor(max_depth=2), smooth()), (KNeighborsClassifier(7), two_classes())],
)
def test_the_parts_add_up_to_a_plainly_simulated_test_error(model, world):
    result = fw.bias_variance(model, world, n=40, repeats=100, **QUIET)
    rng, errors = np.random.default_rng(5), []
    for _ in range(100):
        fitted, (X, y) = clone(model).fit(*world.draw(40, rng)), world.draw(500, rng)
        guess = fitted.predict_proba(X)[:, 1] if world.noise is None else fitted.predict(X)
        errors.append(np.mean((guess - y) ** 2))
    total = result.bias2 + result.variance + result.noise
    np.testing.assert_allclose(total, result.error, rtol=1e-12)
    spread = np.hypot(result.standard_errors["error"], np.std(errors) / 10)
    assert_within_error(total, np.mean(errors), spread)


def test_the_brier_score_of_the_class_share_has_its_closed_form():
    world = World(lambda X: X[:, 0], None)
    result = fw.bias_variance(DummyClassifier(), world, n=5, repeats=400, **QUIET)
    assert result.metric == "brier"  # one draw in sixteen has a single class
    assert_parts(result, bias2=1 / 12, variance=0.25 / 5, noise=1 / 6)


def test_designs_match_the_closed_forms_for_least_squares():
    def error(rows):
        return 4 * (1 + 1 / rows) * (rows - 2) / (rows - 5)

    designs = {"half": fw.holdout(), "4": 4, "loo": "loo"}
    result = fw.compare_designs(
        LinearRegression(), PLANE, None, designs, 24, 500, test_rows=200, **QUIET
    )
    assert_within_error(result.true_error, error(24), result.standard_errors)
    for name, rows in {"half": 12, "4": 18, "loo": 23}.items():
        assert_parts(result.designs[name], mean=error(rows), bias=error(rows) - error(24))
        assert result.designs[name].regret == 0
    assert result.designs["half"].bias > 5 * result.designs["half"].standard_errors["bias"]


def test_the_variance_of_leave_one_out_has_its_closed_form():
    """For the mean of normal rows, the estimate is s² n / (n − 1)."""
    model, world, n = Ridge(1e12), World(lambda X: 0, 1), 8  # a penalty that leaves only the mean
    result = fw.compare_designs(model, world, None, {"loo": "loo"}, n, 800, test_rows=2, **QUIET)
    assert_parts(result.designs["loo"], mean=n / (n - 1), variance=2 * n**2 / (n - 1) ** 3)


def test_the_mean_estimate_for_classes_has_its_closed_form():
    """Left out, a row meets the class share of the n − 1 others."""
    world, designs = World(lambda X: X[:, 0], None), {"loo": "loo"}
    result = fw.compare_designs(
        DummyClassifier(), world, None, designs, 4, 150, metric="brier", test_rows=100, **QUIET
    )
    assert_parts(result.designs["loo"], mean=0.25 * (1 + 1 / 3), bias=0.25 * (1 / 3 - 1 / 4))


def test_regret_is_what_the_pick_loses():
    """Two constants: the wrong one is picked when the rows' mean is nearer to it."""
    model, grid = DummyRegressor(strategy="constant"), {"constant": [0.0, 0.5]}
    result = fw.compare_designs(model, World(lambda X: 0, 1), grid, {"two": 2}, 16, 200, **QUIET)
    np.testing.assert_allclose(result.true_error, [1, 1.25], rtol=1e-12)
    record = result.designs["two"]
    assert record.regret == pytest.approx(0.25 * record.picked[1])
    assert_parts(record, regret=0.25 * 0.158655)  # one standard error above zero


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("error", 0.25),
        ("accuracy", 0.75),
        ("brier", 0.25),
        (fw.Metric("own", lambda y, guess: np.mean(y != guess), "label", "low"), 0.25),
    ],
)
def test_the_true_error_of_classes_by_any_metric(metric, expected):
    model, world = DummyClassifier(strategy="constant", constant=1), World(lambda X: 0.75, None)
    result = fw.compare_designs(model, world, None, {"2": 2}, 30, 10, metric=metric, **QUIET)
    assert_within_error(result.true_error, expected, result.standard_errors + 1e-12)


def test_the_true_absolute_error_is_that_of_normal_noise():
    model, world = DummyRegressor(strategy="constant", constant=0), World(lambda X: 0, 3)
    result = fw.compare_designs(model, world, None, {"2": 2}, 10, 10, metric="mae", **QUIET)
    assert result.true_error == pytest.approx(3 * np.sqrt(2 / np.pi), rel=0.005)


def test_the_default_designs_suit_the_rows_and_the_metric():
    few = fw.compare_designs(Ridge(), smooth(), n=8, repeats=2, **QUIET)
    assert list(few.designs) == ["validation set", "5-fold", "leave-one-out"]
    ranked = fw.compare_designs(
        LogisticRegression(), two_classes(), repeats=2, metric="auc", **QUIET
    )
    assert list(ranked.designs) == ["validation set", "5-fold", "10-fold"]


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (POLYNOMIAL, DEGREES),
        (fw.SmoothingSpline(), {"df": [2, 5]}),
        (fw.Tuned(fw.SmoothingSpline(), {"df": [2, 5]}, cv=3), None),
    ],
)
def test_shortcuts_change_nothing(model, grid):
    designs = {"loo": "loo", "given": KFold(3).split(np.zeros(15))}
    designs = designs, {**designs, "given": KFold(3)}
    fast, slow = (
        (
            fw.bias_variance(model, smooth(), grid, 15, 3, shortcuts=on, **QUIET),
            fw.compare_designs(model, smooth(), grid, cv, 15, 2, shortcuts=on, **QUIET),
        )
        for on, cv in zip((True, False), designs, strict=True)
    )
    for one, other in zip(fast, slow, strict=True):
        assert one.plan.fits == 0 < other.plan.fits
        figures = (each.to_frame().select_dtypes("number") for each in (one, other))
        np.testing.assert_allclose(*figures, rtol=1e-7)


@pytest.mark.parametrize("study", [fw.bias_variance, fw.compare_designs])
def test_the_seed_alone_decides_the_answer(study, tmp_path):
    def answer(**keywords):
        model = DecisionTreeRegressor(splitter="random")  # unseeded
        return study(model, World(lambda X: X[:, 0], 1), n=6, repeats=4, **keywords).to_dict()

    first = answer(n_jobs=1)
    with joblib.parallel_config("threading"):
        assert answer(n_jobs=2) == first
    assert answer(n_jobs=1, checkpoint=tmp_path) == answer(n_jobs=1, checkpoint=tmp_path) == first
    assert answer(n_jobs=1, random_state=1) != first


@pytest.mark.parametrize("study", [fw.bias_variance, fw.compare_designs])
@pytest.mark.parametrize(
    "grid", [None, {"alpha": [0.1, 1, 10]}, {"alpha": [1, 2], "fit_intercept": [True, False]}]
)
def test_results_print_convert_pickle_and_plot(study, grid):
    result = study(Ridge(), smooth(), grid, n=12, repeats=2, **QUIET)
    copy = pickle.loads(pickle.dumps(result))
    assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == result.to_dict()
    assert "12 rows" in repr(result) and "<table>" in result._repr_html_()
    assert len(result.to_frame()) == len(result.params) * len(getattr(result, "designs", "1"))
    ax = result.plot()
    assert ax.get_ylabel() == "mse" and ax.lines
    pyplot.close(ax.figure)


class Overflowing(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), self.value)


def test_a_candidate_that_fails_has_no_score_and_a_note():
    result = fw.bias_variance(Overflowing(), smooth(), {"value": [np.inf, 1]}, repeats=3, **QUIET)
    assert np.isnan(result.error).tolist() == [True, False]
    assert "predicts NaN or infinity" in result.notes[0]
    grid = {"df": [3, 15]}
    result = fw.compare_designs(fw.SmoothingSpline(), smooth(), grid, n=20, repeats=3, **QUIET)
    assert np.isnan(result.designs["validation set"].mean).tolist() == [False, True]
    assert np.isfinite([result.true_error, result.designs["5-fold"].mean]).all()
    assert "No score for df=15" in result.notes[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: World(3, 1), "truth is not a function"),
        (lambda: World(np.sin, -1), "noise is -1"),
        (lambda: World(np.sin, 1, 5), "draw_x is not a function"),
        (lambda: World(lambda X: X[:2], 1).draw(5), "one number a row"),
        (lambda: World(lambda X: None, 1).draw(5), "finite numbers"),
        (lambda: World(lambda X: 5 + X, None).draw(5), "outside 0 to 1"),
        (lambda: World(np.sin, 1, lambda rng, n: np.ones((2, n))).draw(5), "n × p"),
        (lambda: fw.bias_variance(Ridge(), smooth), "give a fw.simulate.World"),
        (lambda: fw.bias_variance(Ridge, smooth()), "give an instance"),
        (lambda: fw.bias_variance(LogisticRegression(), smooth()), "use a regressor"),
        (lambda: fw.bias_variance(LinearSVC(), two_classes()), "needs probabilities"),
        (lambda: fw.bias_variance(LogisticRegression(), two_classes(), n=2), "raise n"),
        (lambda: fw.bias_variance(Ridge(), smooth(), repeats=1), "repeats is 1"),
        (lambda: fw.bias_variance(Ridge(), PLANE, at=[1, 2]), "give 3 finite numbers"),
        (lambda: fw.bias_variance(Ridge(), smooth(), at="middle"), "give 1 finite number,"),
        (lambda: fw.bias_variance(Ridge(), smooth(), njobs=1), "did you mean 'n_jobs'"),
        (lambda: fw.compare_designs(Ridge(), smooth(), designs=[5, 10]), "must map names"),
        (lambda: fw.compare_designs(Ridge(), smooth(), designs={"a": "lo"}), "did you mean 'loo'"),
        (lambda: fw.compare_designs(Ridge(), smooth(), metric=["mse", "mae"]), "one metric"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        call()
