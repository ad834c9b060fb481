"""A saved schema turns a new table into the matrix that the model was fitted on."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer

from foldwise import FoldwiseError
from foldwise.models.encoder import TableEncoder
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.schema import Schema
from foldwise.tables.read.cells import Reading


@pytest.fixture
def clinic():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Age": rng.integers(30, 80, 60),
            "chol": np.where(rng.random(60) < 0.2, 0, rng.normal(240, 30, 60).round(1)),
            "pain": rng.choice([1, 2, 4], 60),
            "town": rng.choice(["Bern", "Zürich"], 60, p=[0.7, 0.3]),
            "smokes": rng.random(60) < 0.3,
            "stage": rng.integers(0, 4, 60),
        }
    )


def saved(problem):
    return Schema.from_dict(json.loads(json.dumps(Schema.of(problem).to_dict(), allow_nan=False)))


def fitted_on(table, **roles):
    roles = {"target": "stage", "event": ">0", "categorical": ["pain"], "na": ["chol=0"]} | roles
    problem = problem_of(table, Roles(**roles))
    return problem, saved(problem)


def test_schema_survives_json(clinic):
    problem, schema = fitted_on(clinic)
    assert schema == Schema.of(problem)


def test_new_file_in_another_style_gives_the_training_matrix(clinic, tmp_path):
    problem, schema = fitted_on(clinic)
    other = clinic.assign(town=" " + clinic.town.str.upper(), extra="<5").iloc[:, ::-1]
    other.rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    rows = schema.apply(tmp_path / "new.csv", labelled=True)
    np.testing.assert_array_equal(rows.X, SimpleImputer(strategy="median").fit_transform(problem.X))
    np.testing.assert_array_equal(rows.y, clinic.stage > 0)
    assert rows.frame.town.tolist() == clinic.town.tolist()


@pytest.mark.parametrize("row", [0, 7])
def test_one_row_needs_no_target(clinic, tmp_path, row):
    _, schema = fitted_on(clinic)
    clinic.drop(columns="stage").iloc[[row]].to_csv(tmp_path / "one.csv", index=False)
    rows = schema.apply(tmp_path / "one.csv")
    assert rows.y is None
    np.testing.assert_array_equal(rows.X, schema.apply(clinic).X[[row]])


def test_columns_that_are_not_amounts_stay_as_written(clinic, tmp_path):
    _, schema = fitted_on(clinic, features=["Age", "pain"])
    content = "id,age,pain,land\n00123,50,01,NA\n,60,4.0,CH\n1234567890123456789,70,2,\n"
    (tmp_path / "new.csv").write_text(content)
    rows = schema.apply(tmp_path / "new.csv")
    assert rows.X.tolist() == [[50, 0], [60, 2], [70, 1]]
    assert rows.table.cells.frame.to_csv(index=False, lineterminator="\n") == content


def test_unseen_label_is_none_of_the_known_ones(clinic):
    problem, schema = fitted_on(clinic, features=["town"])
    rows = schema.apply(pd.DataFrame({"town": ["Basel", "bern", None]}))
    encoded = TableEncoder(problem.categorical).fit(problem.X).transform(rows.X)
    assert encoded.tolist() == [[0, 0], [1, 0], [1, 0]]
    assert "'Basel' in 'town'" in rows.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="chol"), "needs 'chol'"),
        (lambda t: t.assign(Age="old"), "'old' in row 1 of 'Age' is not a number"),
        (lambda t: t.assign(Age=np.inf), "Row 1 of 'Age' is infinite"),
        (lambda t: t.assign(Age=pd.Timestamp("2020-01-01")), "'Age' held numbers"),
        (lambda t: t.drop(columns="stage"), "no column 'stage'"),
    ],
)
def test_new_table_that_does_not_fit_is_refused(clinic, change, message):
    with pytest.raises(FoldwiseError, match=message):
        fitted_on(clinic)[1].apply(change(clinic), labelled=True)


def test_classes_are_matched_regardless_of_case_and_unknown_ones_refused(clinic):
    _, schema = fitted_on(clinic, target="town", event="zürich")
    rows = schema.apply(clinic.assign(town=clinic.town.str.upper()), labelled=True)
    assert rows.y.tolist() == clinic.town.tolist()
    assert rows.keywords == {"event": "Zürich"}
    with pytest.raises(FoldwiseError, match="'Basel' in row 1"):
        schema.apply(clinic.assign(town="Basel"), labelled=True)


def test_saved_date_order_settles_only_what_the_new_file_leaves_open(clinic):
    table = clinic.assign(seen=[f"0{1 + i % 9}/02/2024" for i in range(60)])
    schema = saved(problem_of(table, Roles("Age", ["seen"]), reading=Reading(dates="dmy")))

    def days(*cells):
        return pd.to_datetime(schema.apply(pd.DataFrame({"seen": cells})).X[:, 0], unit="D")

    assert days("01/03/2024")[0] == pd.Timestamp("2024-03-01")
    assert days("01/03/2024", "01/31/2024")[0] == pd.Timestamp("2024-01-03")


def test_periods_are_times(clinic):
    months = pd.period_range("2020-01", periods=60, freq="M")
    problem, _ = fitted_on(clinic.assign(month=months), time="month")
    assert (problem.descriptors["time"] == months.to_timestamp()).all()


def test_file_pandas_and_polars_give_one_problem_and_the_frame_is_unchanged(clinic, tmp_path):
    clinic.to_csv(tmp_path / "clinic.csv", index=False)
    before, (expected, _) = clinic.copy(), fitted_on(tmp_path / "clinic.csv")
    for frame in (clinic, clinic.convert_dtypes(), pl.from_pandas(clinic)):
        problem, _ = fitted_on(frame)
        np.testing.assert_array_equal(problem.X, expected.X)
        np.testing.assert_array_equal(problem.y, expected.y)
    pd.testing.assert_frame_equal(clinic, before)
