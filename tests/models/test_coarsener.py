"""Numbers binned ahead of weighted boosting."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import foldwise as fw
from foldwise.models.coarsener import Coarsener

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.lognormal(size=600), RNG.integers(100, size=600)])
X[::10, 0] = np.nan
Y = np.nan_to_num(np.log(X[:, 0]), nan=5)


def test_trees_cannot_tell_a_row_from_its_coarse_form():
    coarse = Coarsener().fit_transform(X)
    assert 250 < len(np.unique(coarse[:, 0])) <= 256  # the gap is one
    assert (coarse[:, 1] == X[:, 1]).all()
    trees = HistGradientBoostingRegressor(max_iter=5).fit(coarse, Y, RNG.random(600))
    assert (trees.predict(X) == trees.predict(coarse)).all()


def test_a_saved_model_keeps_its_gaps_and_needs_no_estimator(command, tmp_path):
    table = pd.DataFrame({"dose": X[:, 0], "y": Y, "w": 1 + RNG.random(600)})[:300]
    table.to_csv(tmp_path / "t.csv", index=False)
    options = "--target y --weight w --model boosting --values 30 --cv 2 --jobs 1"
    status, _, err = command(
        "fit", tmp_path / "t.csv", *options.split(), "--output", tmp_path / "m"
    )
    assert status == 0, err
    saved = fw.load_model(tmp_path / "m")
    assert saved.foreign is None
    assert (saved.predict(table).prediction[::10] > 4).all()
