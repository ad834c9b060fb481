"""The report's choice among models, against `compare` and against plain nested tuning."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline

import foldwise as fw
from foldwise.metrics import BUILT_IN
from foldwise.studies.report.choosing import suffices


def table(signal, n=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-2, 2, (n, 3)), columns=["a", "b", "c"])
    return frame.assign(
        y=signal(frame["a"], frame["b"]) + rng.normal(size=n), fold=np.arange(n) % 4
    )


@pytest.mark.parametrize(
    ("signal", "model"),
    [
        (lambda a, b: a + b, "ridge"),
        (lambda a, b: a**2 + b, "additive"),
        (lambda a, b: 2 * a * b, "boosting"),
    ],
    ids=["straight", "bent", "crossed"],
)
def test_the_simplest_model_that_suffices_is_chosen(signal, model):
    report = fw.report(table(signal), "y", fold_column="fold", n_jobs=1)
    assert report.choice["model"] == model
    assert {each["model"] for each in report.headline.chosen} == {model}
    own = report.comparison.assessments[model]
    assert (report.headline.score, report.headline.train_score) == (own.score, own.train_score)


def test_named_models_are_chosen_as_nested_tuning_chooses():
    rows = table(lambda a, b: a + 0.4 * b**2, 120)
    models = {"line": LinearRegression(), "near": KNeighborsRegressor(9)}
    report = fw.report(rows, "y", models=models, fold_column="fold", n_jobs=1)
    X, y, cv = rows[["a", "b", "c"]], rows["y"], fw.given(rows["fold"])
    either = fw.Tuned(Pipeline([("model", models["line"])]), {"model": [*models.values()]})
    assert report.headline.score == pytest.approx(fw.assess(either, X, y, cv=cv).score)
    expected = fw.compare(models, X, y, cv=cv)
    assert report.choice == {"model": expected.best}
    assert [each.p_value for each in report.comparison.differences] == pytest.approx(
        [each.p_value for each in expected.differences]
    )


@pytest.mark.parametrize(
    ("score", "least_gap", "expected"), [(104, 0, True), (104, 3, False), (106, 0, False)]
)
def test_a_simpler_model_gives_way_to_a_proved_or_a_large_gain(score, least_gap, expected):
    assert suffices(BUILT_IN["mse"], score, 100, least_gap) == expected
