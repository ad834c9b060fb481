"""The commands that study a table, for the time to an event."""

import json

import pandas as pd
import pytest
from cohorts import cohort
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.studies.table.named_models import recipe_for
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles


@pytest.fixture
def run(command, tmp_path):
    def on(table, name, options=""):
        table.to_csv(tmp_path / "t.csv", index=False)
        outcome = "--target", "status", "--followup", "days"
        return command(name, tmp_path / "t.csv", *outcome, *options.split())

    return on


def test_assess_is_the_librarys_cox_model_and_says_what_it_read(run):
    table = cohort(competing=True)
    _, out, err = run(table, "assess", "--event relapsed --competing died --horizon 700 --json")
    X = pd.get_dummies(table[["age", "marker", "arm"]], drop_first=True)
    y = fw.survival(table.days, table.status, "relapsed", "died")
    assert json.loads(out)["score"] == pytest.approx(fw.assess(fw.Cox(), X, y, horizon=700).score)
    counts = table.status.value_counts()
    for way, status in (("event", "relapsed"), ("competing", "died"), ("censored", "alive")):
        assert f"{way} {status} in {counts[status]} rows" in err
    assert f"{(y['event'] & (table.days <= 700)).sum()} events by the horizon, 700" in err


def test_without_a_horizon_there_is_concordance_and_no_classifier(run):
    assert json.loads(run(cohort(), "curve", "--model ridge --json")[1])["metric"] == "concordance"
    status, out, err = run(cohort(), "compare", "--cv 3")
    assert (status, "cox" in out, "boosting" in out, "--horizon" in err) == (0, True, False, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--horizon 5y", "give a plain number"),
        ("--model forest", "give --horizon"),
        ("--model knn --horizon 700", "use a model such as cox"),
    ],
)
def test_bad_options_get_a_remedy(run, options, words):
    status, _, err = run(cohort(), "assess", options)
    assert (status, words in err) == (2, True)


@pytest.mark.parametrize("name", ["lasso", "elastic-net"])
def test_a_penaltys_grid_starts_where_the_first_column_enters(name):
    problem = problem_of(cohort().drop(columns="arm"), Roles("status", followup="days"))
    recipe, X = recipe_for(name, problem), StandardScaler().fit_transform(problem.X)
    fits = (recipe.estimator[-1].set_params(alpha=recipe.values[0] * each) for each in (1.01, 0.99))
    assert [model.fit(X, problem.y).coef_.any() for model in fits] == [False, True]
