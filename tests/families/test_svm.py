import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, labelled, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.base import is_classifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

import foldwise as fw
from foldwise.linalg.svm_kernel import Kernel

NAME = "support vectors"
THREE = KFold(3, shuffle=True, random_state=0)
KERNELS = ["rbf", "linear", "poly"]
GRIDS = {
    SVC: {"C": [3, 0.1]},
    NuSVC: {"nu": [0.2, 0.1]},
    SVR: {"C": [3, 0.1], "epsilon": [0.5]},
    NuSVR: {"nu": [0.3, 0.6]},
}


@given(st.data(), st.sampled_from(list(GRIDS)), st.sampled_from(KERNELS), st.booleans())
def test_equals_refitting(data, kind, kernel, scaled):
    gamma = data.draw(st.sampled_from(["scale", "auto", 0.3]))
    final = kind(kernel=kernel, gamma=gamma, coef0=0.5, max_iter=2_000)
    classes = data.draw(st.integers(2, 4)) if is_classifier(final) else 0
    if classes:
        balance = data.draw(st.sampled_from([None, "balanced"]))
        final.set_params(class_weight=balance, break_ties=data.draw(st.booleans()))
    X, y = data.draw(tables((40, 70), classes=classes))
    model = make_pipeline(*[StandardScaler()] * scaled, final)
    grid = {f"{kind.__name__.lower()}__{name}": values for name, values in GRIDS[kind].items()}
    drawn = data.draw(keywords(len(y), loo=False)) | {"metric": "error" if classes else "mse"}
    try:
        assert_shortcut_changes_nothing(model, X, y, grid, shortcut=NAME, **drawn)
    except (ValueError, fw.FoldwiseError):  # libsvm gives up on some tables
        with pytest.raises((ValueError, fw.FoldwiseError)):
            fw.curve(model, X, y, grid, shortcuts=False, **drawn)


@pytest.mark.parametrize("kind", KERNELS)
def test_libsvm_takes_the_same_steps_on_the_matrix(kind):
    X, y = linear(300, 40)
    X += 20 * (kind == "rbf")  # so that the rounding of some entries is in doubt
    own = SVR(kernel=kind, gamma=0.03, coef0=1, C=0.05).fit(X, y)
    matrix = Kernel(kind, 0.03, 1, 3).matrix(X)
    shared = SVR(kernel="precomputed", C=0.05).fit(matrix, y)
    np.testing.assert_array_equal(shared.dual_coef_, own.dual_coef_)


@pytest.mark.parametrize("classes", [2, 4])
def test_decision_values_are_the_estimators_and_copies_tie(classes):
    X, y = labelled(150, 2, classes)
    X, model = X.round(), SVC()
    found = fw.assess(model, X, y, cv=THREE, metric="auc").predictions.sort_index()
    expected = cross_val_predict(model, X, y, cv=THREE, method="decision_function")
    values = found.filter(like="decision").to_numpy()
    values = values[:, 1] if classes == 2 else values
    np.testing.assert_allclose(values, expected, atol=1e-11)
    assert len(np.unique(values)) == len(np.unique(expected))


@pytest.mark.parametrize(("epsilon", "matrices"), [(0.1, 4), (50, 0)], ids=["many vectors", "none"])
def test_one_candidate_has_a_matrix_if_it_would_use_most(epsilon, matrices, monkeypatch):
    X, y = linear(450, 1_200)
    made, matrix = [], Kernel.matrix
    monkeypatch.setattr(Kernel, "matrix", lambda *given: made.append(1) or matrix(*given))
    assert_equals_plain_loop(SVR(epsilon=epsilon), X, y, {}, THREE, shortcut=NAME, n_jobs=1)
    assert len(made) == matrices


def test_a_row_on_the_boundary_goes_to_the_estimator():
    X, y = np.tile([[0.1], [0.7], [0.4], [0.4]], (6, 1)), np.tile([0, 1], 12)
    for kernel in ("rbf", "linear"):
        assert_equals_plain_loop(SVC(kernel=kernel), X, y, {"C": [1, 7]}, KFold(3), shortcut=NAME)


def test_a_failing_candidate_fails_alone():
    X, y = labelled(90, 3, 5)
    curve = fw.curve(NuSVC(), X, y > 0, {"nu": [0.2, 0.9]}, cv=3, metric="error")
    assert np.isnan(curve.scores).tolist() == [False, True]
    assert any("infeasible" in note for note in curve.notes)


def test_a_gap_in_a_test_row_is_refused():
    X, y = labelled(30)
    X[0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        fw.assess(make_pipeline(FunctionTransformer(), SVC()), X, y, cv=KFold(3))


@pytest.mark.parametrize(
    "setting",
    [{"probability": True}, {"kernel": "sigmoid"}, {"decision_function_shape": "ovo"}],
    ids=str,
)
def test_other_settings_are_refitted(setting):
    assert fw.explain(SVC(**setting), *labelled(), {"C": [1, 2]}).shortcut is None
