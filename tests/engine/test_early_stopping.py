"""A model that stops early gets a validation set from its own training rows."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    VotingRegressor,
)
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import foldwise as fw
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.sample import Blocks
from foldwise.engine.steps import Step
from foldwise.engine.validation import cut
from foldwise.families.ensembles import stopping
from foldwise.outcomes import data_of

rng = np.random.default_rng(5)
N = 200
X = np.c_[np.arange(N), rng.normal(size=(N, 2))]  # the first column names the row
AMOUNT = X[:, 1] + rng.normal(size=N)
LABEL = np.where(AMOUNT > 1, "yes", "no")
GROUPS, WEIGHTS, OFFSET = np.arange(N) % 25, rng.uniform(0.1, 3, N), rng.normal(size=N)
LIGHT = {"verbose": -1, "n_jobs": 1, "learning_rate": 0.4, "random_state": 0}
CAT = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "depth": 2, "eta": 0.6}
HIST = {"n_iter_no_change": 2, "learning_rate": 0.5, "max_iter": 30, "random_state": 0}
QUICK = {"cv": 2, "n_jobs": 1, "interval": None, "train": False}


def sample_of(model, y=AMOUNT, X=X, **keywords):
    return Blocks(data_of([model], X, y, **keywords)).everything(7)


def fitted(model, y=AMOUNT, X=X, **keywords):
    return fit_model(Step("", model, {}), sample_of(model, y, X, **keywords))


@pytest.fixture
def seen(monkeypatch):
    """Record the rows that each fit of histogram boosting trains and validates on."""
    calls = []
    for kind in (HistGradientBoostingRegressor, HistGradientBoostingClassifier):

        def spy(model, X, y, fit=kind.fit, **keywords):
            calls.append((X, keywords.get("X_val")))
            return fit(model, X, y, **keywords)

        monkeypatch.setattr(kind, "fit", spy)
    return calls


def by_lightgbm(model, a, b):
    given = {"eval_sample_weight": [WEIGHTS[b]], "eval_init_score": [OFFSET[b]]}
    model.fit(X[a], AMOUNT[a], WEIGHTS[a], OFFSET[a], eval_X=X[b], eval_y=AMOUNT[b], **given)


def by_xgboost(model, a, b):
    given = {"sample_weight_eval_set": [WEIGHTS[b]], "base_margin_eval_set": [OFFSET[b]]}
    given |= {"eval_set": [(X[b], AMOUNT[b])], "verbose": False}
    model.fit(X[a], AMOUNT[a], sample_weight=WEIGHTS[a], base_margin=OFFSET[a], **given)


def by_catboost(model, a, b):
    train, valid = (Pool(X[i], AMOUNT[i], weight=WEIGHTS[i], baseline=OFFSET[i]) for i in (a, b))
    model.fit(train, eval_set=valid)


@pytest.mark.parametrize(
    ("model", "offset", "by_hand"),
    [
        (LGBMRegressor(early_stopping_rounds=3, **LIGHT), "init_score", by_lightgbm),
        (XGBRegressor(early_stopping_rounds=3, n_jobs=1), "base_margin", by_xgboost),
        (CatBoostRegressor(early_stopping_rounds=3, **CAT), "baseline", by_catboost),
    ],
    ids=["lightgbm", "xgboost", "catboost"],
)
def test_weights_and_offsets_go_with_the_validation_rows(model, offset, by_hand, capsys, recwarn):
    keywords = {"groups": GROUPS, "sample_weight": WEIGHTS, "params": {offset: OFFSET}}
    ours, theirs = fitted(model, **keywords), clone(model)
    assert not capsys.readouterr().out and not recwarn.list
    by_hand(theirs, *cut(sample_of(model, **keywords), 0.1))
    assert ours.evals_result_ == theirs.evals_result_
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (LGBMClassifier(n_iter_no_change=2, class_weight={"yes": 3}, **LIGHT), {}),
        (LGBMClassifier(**LIGHT), {"callbacks": [lightgbm.early_stopping(2, verbose=False)]}),
        (XGBRegressor(callbacks=[xgboost.callback.EarlyStopping(rounds=2)], n_jobs=1), {}),
        (CatBoostClassifier(**CAT), {"early_stopping_rounds": 2, "cat_features": ["kind"]}),
        (CatBoostClassifier(od_wait=2, eval_fraction=0.2, cat_features=["kind"], **CAT), {}),
        (HistGradientBoostingClassifier(early_stopping=True, class_weight="balanced", **HIST), {}),
    ],
    ids=range(6),
)
def test_every_way_to_ask_and_the_rounds_are_told(model, params):
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(kind=pd.Categorical(np.resize([*"uvw"], N)))
    table, y = (X, AMOUNT) if isinstance(model, XGBRegressor) else (frame, LABEL)
    result = fw.assess(model, table, y, groups=GROUPS, params=params, **QUICK)
    assert len(result.rounds) == 2 and 1 <= min(result.rounds) <= max(result.rounds) < 30
    assert "by split: {}, {}.".format(*result.rounds) in " ".join(str(result).split())


@pytest.mark.parametrize("kind", ["groups", "time", "copies"])
def test_related_rows_are_not_on_both_sides(kind, seen):
    keywords = {"groups": {"groups": GROUPS}, "time": {"time": X[:, 0] // 4}}
    keywords = QUICK | keywords.get(kind, {"cv": fw.bootstrap(2)})
    model = HistGradientBoostingRegressor(early_stopping=True, **HIST)
    held_out = fw.assess(model, X, AMOUNT, **keywords).predictions
    of_splits = [pair for pair in seen if not np.array_equal(pair[0], X)]  # less the fit to all
    assert len(of_splits) == 2
    for split, pair in enumerate(of_splits):
        kept, held = (each[:, 0].astype(int) for each in pair)
        assert 0.05 < len(held) / len(kept) < 0.2
        assert not {*kept, *held} & {*held_out["row"][held_out["split"] == split]}
        units = GROUPS if kind == "groups" else np.arange(N)
        assert not {*units[kept]} & {*units[held]}
        assert kind != "time" or kept.max() // 4 < held.min() // 4


def test_unrelated_rows_are_left_to_scikit_learn():
    model, folds = HistGradientBoostingRegressor(early_stopping=True, **HIST), KFold(2)
    ours = fw.assess(model, X, AMOUNT, **QUICK | {"cv": folds})
    theirs = cross_val_predict(model, X, AMOUNT, cv=folds)
    np.testing.assert_array_equal(ours.predictions["prediction"], theirs)
    assert ours.rounds == [clone(model).fit(X[a], AMOUNT[a]).n_iter_ for a, _ in folds.split(X)]
    assert fw.assess(model.set_params(early_stopping="auto"), X, AMOUNT, **QUICK).rounds is None


@pytest.mark.parametrize("n", [10_000, 10_001])
def test_auto_stops_on_the_tables_where_scikit_learn_would(n, seen):
    rows, model = np.arange(n) % N, HistGradientBoostingRegressor(max_iter=1)
    ours = fitted(model, AMOUNT[rows], X[rows], groups=rows)
    assert ours.do_early_stopping_ == (seen[0][1] is not None) and ours.early_stopping == "auto"
    assert ours.do_early_stopping_ == model.fit(X[rows], AMOUNT[rows]).do_early_stopping_


@pytest.mark.parametrize("asked", [True, "auto"])
def test_made_up_rows_never_validate(asked, seen, monkeypatch):
    monkeypatch.setattr(stopping, "MOST_ROWS_UNWATCHED", N + 10)  # which only SMOTE's rows pass
    last = HistGradientBoostingClassifier(early_stopping=asked, validation_fraction=20, **HIST)
    model = fitted(with_samplers(SMOTE(), StandardScaler(), last), LABEL)
    kept, held = (model[1].inverse_transform(each) for each in seen[0])
    rows = held[:, 0].round().astype(int)
    np.testing.assert_allclose(held, X[rows], atol=1e-9)
    assert len(kept) > N and np.abs(kept[:, None] - held).sum(axis=2).min() > 1e-6
    assert set(model.predict(X)) == {"yes", "no"}


@pytest.mark.parametrize("wrapper", ["sampler", "target"])
def test_wrappers_stop_alike_with_and_without_shortcuts(wrapper):
    if wrapper == "sampler":
        last = LGBMClassifier(early_stopping_rounds=3, **LIGHT)
        model, y = with_samplers(StandardScaler(), SMOTE(), last), LABEL
    else:
        last = LGBMRegressor(early_stopping_rounds=3, **LIGHT)
        model, y = TransformedTargetRegressor(last, transformer=StandardScaler()), AMOUNT
    a, b = (fw.assess(model, X, y, groups=GROUPS, shortcuts=on, **QUICK) for on in (True, False))
    assert a.rounds == b.rounds and len(a.rounds) == 2 and a.score == pytest.approx(b.score)


def test_a_whole_pipeline_is_fitted_as_its_steps_are():
    last = LGBMRegressor(early_stopping_rounds=3, **LIGHT)
    tuned = fw.Tuned(make_pipeline(StandardScaler(), last), {"lgbmregressor__max_depth": [2]}, cv=2)
    a, b = np.arange(150), np.arange(150, N)
    keywords = QUICK | {"cv": [(a, b)], "sample_weight": WEIGHTS, "time": X[:, 0]}
    nested = fw.assess(tuned, X, AMOUNT, **keywords)
    tuned.fit(X[a], AMOUNT[a], time=X[a, 0], sample_weight=WEIGHTS[a])
    np.testing.assert_array_equal(nested.predictions["prediction"], tuned.predict(X[b]))
    assert nested.rounds == [tuned.best_estimator_[-1].best_iteration_]


def test_a_transformed_target_is_validated_on_its_own_scale():
    inner = make_pipeline(StandardScaler(), LGBMRegressor(early_stopping_rounds=3, **LIGHT))
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    ours = fitted(model, np.exp(AMOUNT)).predict(X)
    np.testing.assert_allclose(ours, np.exp(fitted(inner).predict(X)))


def test_a_users_own_validation_set_is_kept():
    model = XGBRegressor(early_stopping_rounds=2, n_jobs=1)
    params = {"eval_set": [(X[150:], AMOUNT[150:])], "verbose": False}
    ours = fitted(model, AMOUNT[:150], X[:150], params=params)
    theirs = model.fit(X[:150], AMOUNT[:150], **params)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_classes_are_balanced_and_none_is_lost():
    model = LGBMClassifier()
    held = cut(sample_of(model, LABEL), 0.1)[1]
    assert abs((LABEL[held] == "yes").sum() - 0.1 * (LABEL == "yes").sum()) < 1
    late = np.r_[LABEL[:-1], ["new"]]
    kept, held = cut(sample_of(model, late, time=X[:, 0]), 0.1)
    assert N - 1 in kept and held.tolist() == list(range(180, N - 1))


def test_one_group_is_cut_by_rows():
    model = LGBMRegressor(early_stopping_rounds=2, **LIGHT)
    result = fw.assess(model, X, AMOUNT, groups=GROUPS % 2, **QUICK)
    assert len(result.rounds) == 2 and any("whole groups" in each for each in result.notes)


def test_models_out_of_reach_are_named():
    model = GradientBoostingRegressor(n_iter_no_change=1, learning_rate=0.9)
    result = fw.assess(model, X, AMOUNT, groups=GROUPS, **QUICK)
    assert max(result.rounds) < 20 and any("picks its own rows" in each for each in result.notes)
    for inner in (LGBMRegressor(**LIGHT), XGBRegressor()):
        model = VotingRegressor([("a", inner.set_params(early_stopping_rounds=2))])
        with pytest.raises(fw.FoldwiseError, match="inside this wrapper"):
            fw.assess(model, X, AMOUNT, **QUICK)
