"""Exported equations are run on a table's own cells, and must give what `predict` gives."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.saved.model import SavedModel
from foldwise.saved.recalibration import recalibrated
from foldwise.stages.equation.deriving import equation_of
from foldwise.stages.equation.python import as_python
from foldwise.stages.equation.r import as_r
from foldwise.stages.equation.spreadsheet import as_spreadsheet
from foldwise.stages.equation.statement import Statement
from foldwise.studies.table.named_models import recipe_for
from foldwise.studies.table.reading import read_for
from foldwise.tables.problem.roles import Roles
from foldwise.tables.read.cells import Reading

KEPT = Path(__file__).parent.parent / "saved" / "kept"
ODD = "=a\"b'\\ {0} é😀"
LABELS = ['"); stop("x', "'''\\", "=1+1", "Straße", "two\nlines", "*", "x" * 300]
PLAIN = ["age", "dose", "sex", "grade"]


def table(n=240, seed=0):
    rng = np.random.default_rng(seed)
    age, dose, sex = rng.normal(60, 9, n), rng.gamma(3, 2, n), rng.choice(["Male", "Female"], n)
    grade, odd, tick = rng.integers(1, 4, n), rng.integers(0, len(LABELS), n), rng.normal(0, 3, n)
    score = (age - 60) / 9 + np.log(dose) - 1.6 + (sex == "Male") - grade / 3 + odd / 5 + tick / 4
    y = score + rng.normal(size=n)
    frame = pd.DataFrame({"age": age, "dose": dose, "sex": sex, "grade": grade})
    frame = frame.mask(rng.random(frame.shape) < [0.1, 0.1, 0.1, 0])
    return frame.assign(
        **{ODD: np.take(LABELS, odd), "lambda": rng.random(n) < 0.5, "far": 1.7e11 + tick.round(2)},
        weight=[f"{each:.1f} kg" for each in rng.normal(70, 9, n)],
        price=[f"${each:,.2f}" for each in rng.uniform(500, 3000, n)],
        share=[f"{each:.1f}%" for each in rng.uniform(1, 90, n)],
        seen=(pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D")).astype(str),
        wave=rng.choice(["2020-01-05", "2021-03-04", "2022-07-08"], n),
        chol=np.where(rng.random(n) < 0.1, 999, rng.normal(200, 20, n).round()),
        gene=rng.choice(["aa", "Aa", "AA"], n),
        y=y,
        sick=np.where(y > 0, "yes", "no"),
        kind=np.take(["a", ODD, "c"], np.digitize(y, [-0.5, 1])),
        amount=np.exp(y / 3),
        count=rng.poisson(np.exp(score / 3) * (years := rng.uniform(1, 3, n))),
        years=years,
        time=rng.exponential(np.exp(-score / 2)),
        status=rng.choice(["alive", "ill", "dead"], n, p=[0.2, 0.5, 0.3]),
    )


def new_rows():
    rows = table(24, 1).astype(object)
    changes = {
        "sex": [" MALE ", "female", "other", None, "n/a", "male."],
        "grade": [2.0, "3", 7, None, 1, pd.NA],
        "age": [None, np.nan, "61.5", "NA", 20, 110],
        ODD: ["STRASSE", "straße", "two  lines", "new", None, "?"],
        "gene": ["aA", " AA", "aa"],
        "chol": [999, 999.0],
        "wave": [None, "2023-01-01"],
    }
    for name, cells in changes.items():
        rows.loc[: len(cells) - 1, name] = pd.Series(cells, dtype=object)
    return rows


BENT = {"log": ["dose+1"], "spline": ["age", "dose"]}
CROSSED = {"interaction": ["age:sex", "sex:grade", "age:dose"]}
TIMED = {"followup": "time", "horizon": 1.0, "event": "ill"}
WRITTEN = ["weight", "price", "share", "seen", "wave", "chol", "gene", "lambda", ODD]
CASES = {
    "linear": ("linear", "y", BENT | CROSSED),
    "written": ("ridge", "y", {"features": WRITTEN, "na": ["chol=999"], "categorical": ["wave"]}),
    "verbatim": ("ridge", "y", {"features": [ODD, "age"], "verbatim": [ODD]}),
    "far": ("ridge", "y", {"features": ["far", "age"]}),
    "lasso": ("lasso", "y", BENT),
    "forward": ("forward", "y", {}),
    "pcr": ("pcr", "y", {}),
    "pls": ("pls", "y", {}),
    "polynomial": ("polynomial", "y", {}),
    "imputed": ("logistic", "sick", BENT | CROSSED | {"impute": "model", "event": "yes"}),
    "first class": ("logistic", "sick", {"event": "no"}),
    "lda": ("lda", "kind", {}),
    "classes": ("logistic", "kind", {}),
    "gamma": ("gamma", "amount", {}),
    "rates": ("poisson", "count", {"exposure": "years"}),
    "cox": ("cox", "status", TIMED | BENT | {"censored": "alive,dead"}),
    "competing": ("cox", "status", TIMED | {"competing": "dead"}),
}
RECALIBRATED = ["linear", "first class", "rates", "competing"]


def fitted(case):
    """Fit at a middling setting, since tuning has no bearing on the equation."""
    name, target, options = CASES[case]
    roles = {"features": PLAIN, "categorical": [] if "features" in options else ["grade"]} | options
    reading = Reading(verbatim=roles.pop("verbatim", ()))
    problem, _ = read_for(table(), Roles(target, **roles), reading, [name], {})
    recipe = recipe_for(name, problem)
    setting = {knob: values[len(values) // 2] for knob, values in recipe.grid.items()}
    model = recipe.estimator.set_params(**setting).fit(problem.inputs, problem.y)
    return SavedModel.of(model, problem, False, None)


def predicted(model, rows):
    outputs = model.outputs(model.schema.apply(rows, extrapolate=True))
    return outputs[:, [int(model.outcome.event != 0)]] if outputs.shape[1] == 2 else outputs


def run(code, rows):
    space = {}
    exec(code, space)
    found = [space["predict"](row) for row in rows.to_dict("records")]
    return np.array([[*each.values()] if isinstance(each, dict) else [each] for each in found])


def assert_exports(model, rows):
    equation = equation_of(model.stages, model.schema)
    found = run(as_python(equation), rows)
    np.testing.assert_allclose(found, predicted(model, rows), rtol=1e-9, atol=1e-11)
    stated = Statement.of(equation)
    scores = sum(np.array(each.coefficients) * each.example for each in stated.terms)
    assert scores == pytest.approx([stated.example[each] for each in stated.scores], 1e-9, 1e-12)
    example = {
        each.name: each.levels[int(each.typical)]
        if each.levels
        else pd.Timestamp(each.typical, unit="D")
        if each.is_date
        else each.typical
        for each in equation.inputs
    }
    worked = [*stated.example.values()][len(scores) :]
    np.testing.assert_allclose(run(as_python(equation), pd.DataFrame([example]))[0], worked, 1e-9)


@pytest.mark.parametrize("case", CASES)
def test_python_predicts_as_the_model_does(case):
    assert_exports(fitted(case), new_rows())


def recalibrated_model(case):
    model = replace(fitted(case), assessment={"metric": "poisson_deviance"})
    return recalibrated(model, model.schema.apply(table(seed=2), labelled=True), 0.95)[0]


@pytest.mark.parametrize("case", RECALIBRATED)
def test_and_so_it_does_once_recalibrated(case):
    assert_exports(recalibrated_model(case), new_rows())


def test_the_sparse_encoder_has_an_equation(monkeypatch):
    monkeypatch.setattr("foldwise.families.recipe.Facts.is_sparse", True)
    assert_exports(fitted("first class"), new_rows())


@pytest.mark.parametrize(
    "name",
    ["1/gaps_linear", "1/gaps_logistic", "1/gaps_polynomial", "2/competing_cox"],
)
def test_show_exports_kept_files(name, command):
    path = KEPT / f"version_{name}.foldwise"
    status, code, _ = command("show", path, "--as", "python")
    rows = pd.read_csv(path.with_name("new.csv"))
    assert status == 0
    np.testing.assert_allclose(run(code, rows), predicted(fw.load_model(path), rows), rtol=1e-9)


def test_show_exports_a_plain_model_that_was_kept_as_an_estimator(command, monkeypatch, tmp_path):
    monkeypatch.setattr("foldwise.stages.capturing.frozen", lambda *_: None)
    (model := fitted("gamma")).save(tmp_path / "m")
    found = run(command("show", tmp_path / "m", "--as", "python")[1], new_rows())
    assert model.foreign is not None
    np.testing.assert_allclose(found, predicted(model, new_rows()), rtol=1e-9)


def test_the_printed_cox_equation_can_be_worked_by_hand():
    model, row = fitted("cox"), table(1, 5).assign(age=71.0, dose=2.5, sex="Male", grade=3)
    stated = Statement.of(equation_of(model.stages, model.schema))
    values = {"intercept": 1, "[sex = Male]": 1, "[grade = 3]": 1}
    for name, x in {"age": 71, "log(dose + 1)": np.log(3.5)}.items():
        *own, km, kn = knots = stated.knots[name]
        *c, cm, cn = np.maximum(x - np.array(knots), 0) ** 3
        values[name] = x
        for j, (kj, cj) in enumerate(zip(own, c, strict=True), 1):
            bend = cj - cm * (kn - kj) / (kn - km) + cn * (km - kj) / (kn - km)
            values[name + "'" * j] = bend / (kn - knots[0]) ** 2
    score = sum(each.coefficients[0] * values.get(each.name, 0) for each in stated.terms)
    baseline = float(re.fullmatch(r"risk = 1 - (\S+) \^ exp\(score\)", *stated.formulas)[1])
    assert 1 - baseline ** np.exp(score) == pytest.approx(predicted(model, row).item(), 1e-9)


def test_coefficients_are_those_of_least_squares_against_the_commonest_label(command, tmp_path):
    rows = table()[["y", "age", "sex"]].dropna()
    rows.to_csv(tmp_path / "t.csv", index=False)
    command("fit", tmp_path / "t.csv", "--target", "y", "--output", tmp_path / "m", "--jobs", 1)
    terms = json.loads(command("show", tmp_path / "m", "--json")[1])["equation"]["terms"]
    rarer = rows["sex"].value_counts().idxmin()
    design = np.column_stack([np.ones(len(rows)), rows["age"], rows["sex"] == rarer])
    assert [each["name"] for each in terms[:3]] == ["intercept", "age", f"[sex = {rarer}]"]
    expected = np.linalg.lstsq(design, rows["y"])[0]
    np.testing.assert_allclose([each["coefficients"][0] for each in terms[:3]], expected, 1e-9)
    assert repr(terms[1]["coefficients"][0]) in command("show", tmp_path / "m")[1]


def test_a_model_without_an_equation_says_so(command):
    path = KEPT / "version_2" / "gaps_forest.foldwise"
    status, out, _ = command("show", path)
    assert status == 0 and "forest" in out and "no equation" in " ".join(out.split())
    status, out, err = command("show", path, "--as", "r")
    assert (status, out) == (2, "") and "no equation" in err


@pytest.mark.parametrize("cell", ["154 lb", "heavy", float("inf")])
def test_python_refuses_what_is_no_number_in_the_unit(cell):
    model = fitted("written")
    with pytest.raises(ValueError, match="weight"):
        run(as_python(equation_of(model.stages, model.schema)), new_rows().assign(weight=cell))


@pytest.mark.parametrize("case", ["written", "verbatim", "competing"])
def test_text_stays_inside_literals_and_cells_keep_to_excels_limits(case):
    model = fitted(case)
    equation = equation_of(model.stages, model.schema)
    bare = re.sub(r'"(\\.|[^"\\\n])*"|#.*', "", code := as_r(equation))
    assert code.isascii() and not re.search(r"""["']|1\+1|xxx""", bare)
    names, formulas = (row.split("\t") for row in as_spreadsheet(equation).splitlines())
    assert len(names) == len(formulas)
    for cell in names + formulas:
        assert cell.startswith("=") and len(cell) < 8192
        assert all(len(each) <= 255 for each in re.findall(r'"(?:""|[^"])*"', cell))
        assert re.fullmatch(r"[-+*/^=>&(),.A-Z0-9]*", re.sub(r'"(""|[^"])*"', "", cell))
