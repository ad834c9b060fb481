"""Small studies of each kind that a checkpoint or a cluster must serve."""

import numpy as np
import pandas as pd
from problems import linear
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

X, y = linear(120, 4)
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.resize([*"uvw"], 120)})
TABLE.loc[::9, "a"] = np.nan
FOLLOWUP = fw.survival(np.argsort(np.argsort(y)) + 1.0, np.arange(120) % 3 > 0)
TWICE = fw.folds(3, repeats=2)
DEPTHS = {"max_depth": [1, 3, 9]}
STOPPING = {"n_estimators": 8, "early_stopping_rounds": 2}


def assessing(model, X=X, y=y, cv=3, **settings):
    return lambda **running: fw.assess(model(), X, y, cv=cv, **settings, **running).to_dict()


def race(**running):
    tuned = fw.Tuned(ExtraTreeRegressor(), DEPTHS, race=True, cv=4, **running)
    return tuned.fit(X, y).curve_.to_dict()


def encoded():
    parts = (SimpleImputer(), ["a", "b"]), (OneHotEncoder(), ["kind"])
    return make_pipeline(make_column_transformer(*parts), Ridge())


def lightgbm():
    from lightgbm import LGBMRegressor

    return LGBMRegressor(verbose=-1, **STOPPING)


def xgboost():
    from xgboost import XGBRegressor

    return XGBRegressor(**STOPPING)


def catboost():
    from catboost import CatBoostRegressor

    return CatBoostRegressor(depth=2, verbose=0, allow_writing_files=False, **STOPPING)


def contest(**running):
    return fw.report(TABLE.assign(y=y), "y", cv=3, **running).to_dict()


JOBS = {
    "several targets": assessing(Ridge, y=np.column_stack([y, X[:, 0] ** 2]), cv=TWICE),
    "time to an event": assessing(fw.Cox, y=FOLLOWUP, cv=TWICE, horizon=60),
    "race": race,
    "nested race": assessing(lambda: fw.Tuned(ExtraTreeRegressor(), DEPTHS, race=True, cv=3)),
    "remaining folds": assessing(lambda: fw.Tuned(ExtraTreeRegressor(), DEPTHS, race=True), cv=4),
    "encoded": assessing(encoded, TABLE, cv=TWICE),
    "lightgbm": assessing(lightgbm),
    "xgboost": assessing(xgboost),
    "catboost": assessing(catboost),
    "contest": contest,
}
