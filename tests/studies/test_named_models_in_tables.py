"""Named models with the options of a table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import foldwise as fw
from foldwise.studies.table.named_models import recipe_for
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.views.report import page

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(80, 2)), columns=["a", "b"])
FRAME = FRAME.assign(y=FRAME["a"] + RNG.normal(size=80))


@pytest.mark.parametrize(("model", "event"), [("ridge", None), ("ridge", ">0"), ("lasso", ">0")])
def test_the_penalties_follow_the_unit_of_the_weights(model, event):
    slopes = []
    for weights in (np.linspace(0.5, 1.5, 80), np.linspace(500, 1500, 80)):
        problem = problem_of(FRAME.assign(w=weights), Roles("y", weight="w", event=event))
        recipe = recipe_for(model, problem)
        fitted = clone(recipe.estimator).set_params(**{recipe.knob: recipe.values[5]})
        slopes.append(fitted.fit(problem.X, problem.y, model__sample_weight=weights)[-1].coef_)
    np.testing.assert_allclose(*slopes, rtol=1e-3, atol=1e-6)


def test_a_stepwise_report_has_an_equation(monkeypatch):
    monkeypatch.setattr(page, "svg_of", lambda *_: "")
    report = fw.report(FRAME, "y", event=">0", models="forward", cv=3, n_jobs=1)
    assert "a" in [each.name for each in report.equation.statement.terms]
