"""A saved model's answers line up with the new rows, and it refuses rows that mean other things."""

import csv
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import foldwise as fw
from foldwise.families import recipe
from foldwise.models.encoder import SparseTableEncoder, TableEncoder


def people(n=200, seed=0):
    rng = np.random.default_rng(seed)
    kilos, glucose = rng.integers(50, 110, n), rng.normal(120, 25, n).round()
    table = pd.DataFrame({"region": rng.choice(["EU", "AS", "NA"], n), "glucose": glucose})
    table["weight"] = [f"{each} kg" for each in kilos]
    table["smokes"], table["year"] = rng.integers(0, 2, n), rng.integers(2015, 2021, n)
    table["cost"] = (kilos + glucose + 40 * (table["region"] == "NA") + rng.normal(size=n)).round(2)
    table["ill"] = (glucose + rng.normal(0, 40, n) > 130).astype(int)
    return table


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(command):
    def run(*options, target="cost", table=None):
        table = people() if table is None else table
        table.drop(columns={"cost", "ill"} - {target}, errors="ignore").to_csv(
            "old.csv", index=False
        )
        status, _, err = command(
            "fit", "old.csv", "--target", target, "--cv", 3, "--output", "m", *options
        )
        assert status == 0, err
        return fw.load_model("m")

    return run


@pytest.mark.parametrize("is_piped", [False, True])
def test_every_row_comes_back_as_it_was_written(fit, command, tmp_path, monkeypatch, is_piped):
    fit("--features", "region,glucose,weight")
    text = (
        "name,region,glucose,weight\nAnn,NA,099,\n,,,\nMin,eu,1.10e2,70 kg\nMax,AS,120.50,080 kg\n"
    )
    (tmp_path / "new.csv").write_text(text)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    _, out, _ = command("predict", "m", "-" if is_piped else "new.csv")
    assert [row[:4] for row in csv.reader(io.StringIO(out))] == list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize(
    "index", [range(30, 0, -1), list("abc") * 10, pd.Index(range(30), name="id")]
)
def test_predictions_have_the_index_of_the_frame(fit, index):
    model, new = fit(), people(30, seed=1).set_axis(index)
    new["prediction"] = model.predict(new)["prediction"]
    assert (new["prediction"] - new["cost"]).abs().max() < 5
    assert model.predict("old.csv").index.equals(pd.read_csv("old.csv").index)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("weight", lambda cells: cells.str.replace("kg", "lb")),
        ("weight", lambda cells: cells.str.removesuffix(" kg").astype(int) * 2.2),
        ("glucose", lambda cells: cells / 18),
        ("smokes", lambda cells: cells + 1),
        ("region", lambda cells: cells.map({"EU": "Europe", "AS": "Asia", "NA": "America"})),
        ("cost", lambda cells: cells * 100),
    ],
)
def test_a_column_that_means_something_else_is_refused(fit, command, name, change):
    fit()
    people(60, seed=1).assign(**{name: lambda t: change(t[name])}).to_csv("new.csv", index=False)
    for verb in ("validate", "predict")[: 1 if name == "cost" else 2]:
        status, out, err = command(verb, "m", "new.csv")
        assert (status, out) == (2, "") and f"'{name}'" in err and "--extrapolate" in err
        status, _, err = command(verb, "m", "new.csv", "--extrapolate")
        assert status == 0 and "far off" in err


def test_python_can_insist_too(fit):
    model, new = fit(), people(20, seed=1).assign(glucose=6.0)
    with pytest.raises(fw.FoldwiseError, match="'glucose'"):
        model.predict(new)
    assert len(model.predict(new, extrapolate=True)) == 20


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("glucose", lambda cells: cells.mask(cells.index < 3, 5.5), ()),
        ("glucose", lambda cells: cells + 130, ()),
        ("region", lambda cells: cells.mask(cells.index < 9, "AF"), ()),
        ("year", lambda cells: cells * 0 + 2021, ()),
        ("year", lambda cells: cells * 0 + 2021, ("--categorical", "year")),
    ],
)
def test_odd_rows_other_people_and_later_years_get_a_note(fit, name, change, options):
    new = people(60, seed=1).assign(**{name: lambda t: change(t[name])})
    (note,) = fit(*options).predict(new).attrs["notes"]
    assert f"'{name}'" in note


def test_later_dates_get_a_note_that_shows_dates(fit):
    table = people().assign(seen=pd.date_range("2023-01-01", periods=200))
    model = fit("--features", "glucose,seen", table=table)
    (note,) = model.predict(table.assign(seen=table["seen"] + pd.Timedelta(days=200))).attrs[
        "notes"
    ]
    assert "2023-01-01 to 2023-07-19" in note


def test_a_unit_may_be_spelled_otherwise_or_left_off(fit):
    model, new = fit(), people(20, seed=1)
    for unit in ("KG", "kilos", ""):
        respelled = new.assign(weight=new["weight"].str.replace("kg", unit))
        assert model.predict(respelled).equals(model.predict(new))


def test_a_gap_in_a_category_is_a_level(fit):
    old, new = people(), people(30, seed=1)
    terms = [pd.get_dummies(each[["region", "glucose"]]) for each in (old, new)]
    expected = LinearRegression().fit(terms[0], old["cost"]).predict(terms[1])
    old, new = (each.replace({"region": {"NA": None}}) for each in (old, new))
    found = fit("--features", "region,glucose", table=old).predict(new)
    np.testing.assert_allclose(found["prediction"], expected)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.9]))
def test_the_sparse_encoder_gives_the_dense_columns_about_their_medians(seed, gaps):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.integers(0, 9, 30), rng.normal(size=30), rng.integers(0, 2, 30)]
    X[rng.random(X.shape) < gaps] = np.nan
    dense, sparse = (kind([0, 2]).fit(X[:12]) for kind in (TableEncoder, SparseTableEncoder))
    expected = dense.transform(X)
    expected[:, 0] -= dense.fill_[1]
    np.testing.assert_array_equal(sparse.transform(X).toarray(), expected)


@pytest.mark.parametrize(
    ("name", "target"), [("linear", "cost"), ("ridge", "cost"), ("logistic", "ill")]
)
def test_a_large_table_with_many_labels_gets_the_same_model(fit, monkeypatch, name, target):
    table = people(600)[["glucose", "year", target]]
    table["shop"] = [f"{a}{b}" for a in "abcdefgh" for b in "stuvw"] * 15
    dense = fit("--model", name, target=target, table=table)
    monkeypatch.setattr(recipe, "MOST_DENSE_CELLS", 0)
    sparse = fit("--model", name, target=target, table=table)
    assert len(sparse.stages) == len(dense.stages) + 1
    assert sparse.assessment["score"] == pytest.approx(dense.assessment["score"], rel=1e-4)
    np.testing.assert_allclose(*(m.predict(table).iloc[:, -1] for m in (sparse, dense)), atol=2e-3)


@pytest.mark.parametrize("metric", ["auc", "accuracy"])
def test_the_metric_that_is_shown_does_not_change_the_risks(fit, command, metric):
    usual, other = fit(target="ill"), fit("--metric", metric, target="ill")
    assert other.predict(people()).equals(usual.predict(people()))
    _, out, _ = command(
        "assess", "old.csv", "--target", "ill", "--cv", 3, "--metric", metric, "--json"
    )
    assert json.loads(out)["chosen"] == usual.assessment["chosen"]
    assert json.loads(out)["tuning"]["params"] == usual.about["settings"]


@pytest.mark.parametrize("model", ["subset", "spline", "sklearn.linear_model:Ridge"])
def test_two_classes_become_amounts_only_when_asked(command, model):
    people()[["glucose", "ill"]].to_csv("t.csv", index=False)
    line = ["assess", "t.csv", "--target", "ill", "--cv", 3, "--model", model]
    status, _, err = command(*line)
    assert status == 2 and "--metric mse" in err
    assert command(*line, "--metric", "mse")[0] == 0


def test_one_model_for_numbers_does_not_make_regressions_of_the_others(command):
    people()[["glucose", "ill"]].to_csv("t.csv", index=False)
    line = ["t.csv", "--target", "ill", "--cv", 3]
    _, out, err = command("compare", *line, "--models", "linear,ridge,knn")
    assert "log_loss" in out and "the linear model can't predict" in err
    assert json.loads(command("assess", *line, "--model", "linear", "--json")[1])["metric"] == "mse"


def test_a_model_of_your_own_that_tunes_itself_is_saved_as_its_choice(fit, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_tuned.py").write_text(
        "import foldwise as fw\nfrom sklearn.linear_model import Ridge\n"
        "model = fw.Tuned(Ridge(), {'alpha': [1e-9, 1e9]})"
    )
    own, plain = fit("--model", "own_tuned:model"), fit()
    pd.testing.assert_frame_equal(own.predict(people()), plain.predict(people()))


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["EU", "AS", "NA"], ()),
        (["AA", "Aa", "aa"], ()),
        (["Low", "low", "n/a"], ("--verbatim", "region")),
        (["250.0", "250.00", "250.1"], ("--categorical", "region")),
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(fit, tmp_path, labels, options):
    table = people().assign(region=np.resize(labels, 200))
    table["cost"] = np.resize([0, 50, 100], 200) + table["glucose"] / 100
    model = fit("--features", "region,year", *options, table=table)
    for places in ([0], [1], [2], [2, 1, 1, 0]):
        lines = ["region,year", *(f"{labels[place]},2019" for place in places)]
        (tmp_path / "new.csv").write_text("\n".join(lines))
        found = model.predict("new.csv")
        np.testing.assert_allclose(found["prediction"], 50 * np.array(places), atol=2)
        assert found.attrs["notes"] == ()


def test_a_promise_over_all_classes_is_not_held_against_one(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=300)
    y = np.where(x > 0.5, "c", np.where(np.arange(300) % 2, "a", "b"))
    pd.DataFrame({"x": x + np.sin(np.arange(300)) / 2, "y": y}).to_csv("t.csv", index=False)
    assert command("fit", "t.csv", "--target", "y", "--metric", "auc", "--output", "m")[0] == 0
    status, out, _ = command("validate", "m", "t.csv", "--event", "c")
    assert status == 0 and "auc" in out and "wholly" not in out
