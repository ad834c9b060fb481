import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from problems import keywords, labelled, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

NAME = "least squares"
CLASS_WEIGHTS = [None, "balanced", {0: 3.0}]


@given(st.data(), st.integers(2, 3), st.sampled_from(CLASS_WEIGHTS), st.booleans())
def test_equals_refitting(data, classes, class_weight, intercept):
    X, y = data.draw(tables((15, 40), classes=classes) | tables((15, 18), (16, 30), classes))
    scaler = data.draw(st.sampled_from([[], [StandardScaler()]]))
    final = RidgeClassifier(class_weight=class_weight, fit_intercept=intercept)
    drawn = data.draw(keywords(len(y), loo=len(y) < 17))
    assume("time" not in drawn or len(y) > 30)  # the estimator breaks on a single class
    model, grid = make_pipeline(*scaler, final), {"ridgeclassifier__alpha": [10, 0.1]}
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut=NAME, metric="error", **drawn)


@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS, ids=str)
@pytest.mark.parametrize("classes", [2, 3])
def test_decision_values_and_labels_are_the_estimators_without_a_refit(class_weight, classes):
    X, y = labelled(24, 3, classes + 1)
    y, weights = y % classes, np.linspace(0.5, 2, 24)
    model, params = RidgeClassifier(class_weight=class_weight), {"sample_weight": weights}
    found = fw.assess(model, X, y, cv=KFold(3), metric="auc", **params)
    expected = cross_val_predict(
        model, X, y, cv=KFold(3), method="decision_function", params=params
    )
    values = found.predictions.filter(like="decision").to_numpy()
    np.testing.assert_allclose(values[:, 1] if classes == 2 else values, expected, atol=1e-10)
    left_out = fw.assess(model, X, y, cv="loo", **params)
    labels = cross_val_predict(model, X, y, cv=LeaveOneOut(), params=params)
    np.testing.assert_array_equal(left_out.predictions["prediction"], labels)
    assert (found.plan.shortcut, found.plan.fits, left_out.plan.fits) == (NAME, 0, 0)


@pytest.mark.parametrize("cv", [KFold(3), LeaveOneOut()], ids=["folds", "loo"])
def test_ties_and_absent_classes_go_to_the_estimator(cv):
    X, y = np.tile([[0.1], [0.1], [0.7], [0.7]], (3, 1)), np.tile([0, 1], 6)
    for labels in (y, np.r_[y[:-1], 2], np.r_[y[:-2], 2, 3]):
        assert_equals_plain_loop(RidgeClassifier(), X, labels, {}, cv, shortcut=NAME)


@pytest.mark.parametrize(
    "setting", [{"solver": "sag"}, {"positive": True}, {"class_weight": {7: 2}}], ids=str
)
def test_other_settings_are_refitted(setting):
    assert fw.explain(RidgeClassifier(**setting), *labelled()).shortcut is None
