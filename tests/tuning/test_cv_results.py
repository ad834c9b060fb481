"""`Tuned` in the place of `GridSearchCV`."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn import config_context
from sklearn.datasets import load_diabetes
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

X, Y = load_diabetes(return_X_y=True)
GRIDS = [{"alpha": [0.01, 1]}, {"alpha": [10], "solver": ["svd"]}]


def slope_and_error(model, X, y):
    return -np.abs(model.predict(X) - y).mean() - np.abs(model[-1].coef_).sum() / 100


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [
        ("neg_mean_squared_error", True),
        (["neg_mean_absolute_error", "r2"], "r2"),
        ({"a": "r2", "b": "neg_root_mean_squared_error"}, "b"),
    ],
    ids=["one", "list", "dict"],
)
def test_results_are_grid_search_s(scoring, refit):
    theirs = GridSearchCV(Ridge(), GRIDS, cv=KFold(4), scoring=scoring, refit=refit).fit(X, Y)
    ours = fw.Tuned(Ridge(), GRIDS, cv=KFold(4), metric=scoring, refit=refit).fit(X, Y)
    expected, found = pd.DataFrame(theirs.cv_results_), pd.DataFrame(ours.cv_results_)
    times = [name for name in expected if name.endswith("_time")]
    assert (found[times] >= 0).all().all() and (found["mean_fit_time"] > 0).all()
    expected = expected.drop(columns=times)
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)
    for name in ("best_index_", "best_score_", "n_splits_", "multimetric_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))
    assert ours.score(X, Y) == pytest.approx(theirs.score(X, Y))


def test_without_refit_there_is_a_choice_and_no_model():
    tuned = fw.Tuned(Ridge(), GRIDS).fit(X, Y).set_params(refit=False).fit(X, Y)
    assert tuned.best_params_ == {"alpha": 0.01} and not hasattr(tuned, "best_estimator_")
    with pytest.raises(NotFittedError, match="refit=False"):
        tuned.predict(X)


def test_groups_are_asked_for_under_routing():
    groups = np.arange(len(Y)) % 12
    with config_context(enable_metadata_routing=True):
        tuned = fw.Tuned(Ridge(), GRIDS, cv="loo")
        found = cross_validate(
            tuned, X, Y, cv=GroupKFold(3), params={"groups": groups}, return_estimator=True
        )
    assert [each.n_splits_ for each in found["estimator"]] == [8, 8, 8]


def test_scorer_of_the_estimator_gets_the_whole_pipeline():
    model, grid = make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1, 100, 1000]}
    theirs = GridSearchCV(model, grid, cv=KFold(4), scoring=slope_and_error).fit(X, Y)
    ours = fw.Tuned(model, grid, cv=KFold(4), metric=slope_and_error).fit(X, Y)
    np.testing.assert_allclose(*(each.cv_results_["mean_test_score"] for each in (ours, theirs)))
    assert ours.score(X, Y) == pytest.approx(theirs.score(X, Y))
    plain = cross_validate(model, X, Y, cv=KFold(4), scoring=slope_and_error)["test_score"]
    found = fw.assess(model, X, Y, cv=KFold(4), metric=[slope_and_error, "mae"])
    np.testing.assert_allclose(found.fold_scores, plain)
    assert found.interval is None and found["mae"].interval is not None
    with pytest.raises(fw.FoldwiseError, match="row by row"):
        ours.set_params(race=True).fit(X, Y)


def test_kept_models_are_cross_validate_s():
    model = make_pipeline(make_pipeline(StandardScaler(), "passthrough"), Ridge())
    theirs = cross_validate(model, X, Y, cv=KFold(3), return_estimator=True)["estimator"]
    found = fw.assess(model, X, Y, cv=KFold(3), models=True)
    for mine, other in zip(found.models, theirs, strict=True):
        np.testing.assert_allclose(mine[0][0].mean_, other[0][0].mean_)
        np.testing.assert_allclose(mine.predict(X), other.predict(X))
    assert "models" not in found.to_dict() and fw.assess(model, X, Y).models is None


def test_curve_draws_the_candidates_that_tuned_draws():
    grid = {"alpha": loguniform(0.01, 10)}
    drawn = fw.curve(Ridge(), X, Y, grid, n_iter=7, random_state=4)
    tuned = fw.Tuned(Ridge(), grid, n_iter=7, random_state=4).fit(X, Y)
    assert len(drawn.params) == 7 and drawn.params == tuned.curve_.params
