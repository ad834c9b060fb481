"""A size curve behind the usual encoding equals refitting."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise as fw

RNG = np.random.default_rng(0)
X = pd.DataFrame({"dose": RNG.normal(size=150), "arm": RNG.choice([*"abc"], 150)})
TIMES = RNG.exponential(np.exp(X.dose + (X.arm == "a")))
X.loc[::7, "dose"] = np.nan


@pytest.mark.parametrize(
    ("model", "y"),
    [(Ridge(), TIMES), (fw.Cox(), fw.survival(TIMES, RNG.random(150) < 0.8))],
    ids=["ridge", "cox"],
)
def test_each_part_learns_its_own_fills_and_labels(model, y):
    columns = (SimpleImputer(), ["dose"]), (OneHotEncoder(), ["arm"])
    steps = make_pipeline(make_column_transformer(*columns), model)
    shared, refitted = (
        fw.size_curve(steps, X, y, [40, 90], cv=3, n_jobs=1, shortcuts=each)
        for each in (True, False)
    )
    np.testing.assert_allclose(shared.scores, refitted.scores, rtol=1e-7)
    np.testing.assert_allclose(shared.train_scores, refitted.train_scores, rtol=1e-7)
