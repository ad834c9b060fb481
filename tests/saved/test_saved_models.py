import csv
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss, mean_squared_error

import foldwise as fw
from foldwise.families import NAMED as MODELS
from foldwise.saved import archive
from foldwise.stages.freezing import frozen, outputs_of, through
from foldwise.stages.kinds import STAGES
from foldwise.studies.table.named_models import recipe_for
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles

KEPT = Path(__file__).parent / "kept"


def patients(n=150, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.normal(60, 9, n), "dose": rng.gamma(3, 2, n)})
    table["ward"] = rng.choice(["east", "north", "west"], n)
    table["score"] = (
        table["age"] / 9
        - table["dose"] / 3
        + (table["ward"] == "east")
        + rng.normal(size=n)
        + shift
    )
    table["ill"] = np.where(table["score"] > 5, "yes", "no")
    table["grade"] = np.array(["low", "mid", "top"])[np.digitize(table["score"], [4.3, 5.7])]
    return table


@pytest.fixture
def fit(command, tmp_path):
    def run(target, *options):
        patients().to_csv(tmp_path / "old.csv", index=False)
        arguments = ["--target", target, "--features", "age,dose,ward", "--cv", 3, *options]
        status, _, err = command(
            "fit", tmp_path / "old.csv", *arguments, "--output", tmp_path / "m"
        )
        assert status == 0, err
        return tmp_path / "m"

    return run


@pytest.fixture
def new_file(tmp_path):
    def write(table):
        table.to_csv(tmp_path / "new.csv", index=False)
        return tmp_path / "new.csv"

    return write


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (n, t)
        for n, e in MODELS.items()
        for t in ("score", "ill", "grade")
        if ("numbers" if t == "score" else "classes") in e
    ],
)
def test_every_named_model_is_plain_numbers_that_predict_the_same(name, target):
    features = ["age"] if name == "spline" else ["age", "dose", "ward"]
    tables = (patients(seed=s, shift=3 * (name in ("poisson", "gamma"))) for s in (0, 1))
    old, new = (problem_of(each, Roles(target, features)) for each in tables)
    recipe = recipe_for(name, old)
    model = recipe.estimator.set_params(**{k: v[len(v) // 3] for k, v in recipe.grid.items()})
    stages = frozen(model.fit(old.X, old.y), old.X)
    np.testing.assert_allclose(through(stages, new.X), outputs_of(model, new.X), atol=1e-9)


def test_predict_matches_columns_by_name(fit, new_file, command):
    old, new = patients(), patients(20, seed=1)
    reference = LinearRegression().fit(pd.get_dummies(old[["age", "dose", "ward"]]), old["score"])
    expected = reference.predict(pd.get_dummies(new[["age", "dose", "ward"]]))
    typed = pd.DataFrame(
        {"id": [f"{i:04}" for i in range(20)], "Ward": " " + new["ward"].str.upper()}
    )
    _, out, _ = command("predict", fit("score"), new_file(typed.join(new[["dose", "age"]])))
    found = pd.read_csv(io.StringIO(out), dtype={"id": str})
    np.testing.assert_allclose(found["prediction"], expected)
    assert found["id"].equals(typed["id"])


def test_threshold_is_saved_and_text_stays_text(fit, new_file, command, tmp_path):
    new = patients(30, seed=1).assign(**{"=cmd": "=1+1", "prediction": -1.5})
    model, output = fit("ill", "--threshold", 0.2), tmp_path / "out.csv"
    assert command("predict", model, new_file(new), "--output", output)[0] == 0
    found = pd.read_csv(output)
    assert (found["prediction"] == "yes").equals(found["probability_yes"] >= 0.2)
    assert found.loc[0, ["'=cmd", "prediction (input)"]].tolist() == ["'=1+1", -1.5]


def test_validation_stands_beside_the_promise(fit, new_file, command):
    model, new = fit("score"), patients(seed=1, shift=3)
    result = json.loads(command("validate", model, new_file(new), "--json")[1])
    predicted = fw.load_model(model).predict(new)["prediction"]
    assert result["score"] == pytest.approx(mean_squared_error(new["score"], predicted))
    assert result["interval"]["low"] > result["promised"]["mse"]["interval"]["high"]
    assert "wholly above" in " ".join(command("validate", model, new_file(new))[1].split())
    assert "flatter" in command("validate", model, model.with_name("old.csv"))[2]


def test_recalibration_equals_statsmodels(fit, new_file, command, tmp_path):
    model, new, local = fit("ill"), patients(300, seed=1, shift=1), tmp_path / "local"
    _, out, _ = command(
        "validate", model, new_file(new), "--recalibrate", "--output", local, "--json"
    )
    before, after = (
        fw.load_model(each).predict(new)["probability_yes"].to_numpy() for each in (model, local)
    )
    theirs = sm.Logit(new["ill"] == "yes", sm.add_constant(logit(before))).fit(disp=0)
    found = json.loads(out)["recalibration"]
    assert [found["intercept"], found["slope"]] == pytest.approx(theirs.params.tolist(), rel=1e-6)
    assert after == pytest.approx(theirs.predict(), abs=1e-6)
    assert log_loss(new["ill"], after) < log_loss(new["ill"], before)


def test_outputs_never_replace_inputs(fit, new_file, command):
    model, new = fit("score"), new_file(patients(9))
    before = model.read_bytes(), new.read_bytes()
    assert command("predict", model, new, "--output", new)[0] == 2
    assert command("validate", model, new, "--recalibrate", "--output", model)[0] == 2
    assert command("fit", new, "--target", "score", "--output", new)[0] == 2
    assert (model.read_bytes(), new.read_bytes()) == before


def test_damaged_and_newer_files_are_refused(fit, new_file, command):
    model, new = fit("score"), new_file(patients(9))
    whole, record = model.read_bytes(), archive.read(model)
    for content in (b"", b"age,dose\n1,2\n", whole[:-40], whole[:90] + b"\xff" * 9 + whole[99:]):
        model.write_bytes(content)
        status, _, err = command("predict", model, new)
        assert status == 2 and "damaged" in err
    for change, words in (({"stages": []}, "damaged"), ({"version": 3}, "upgrade foldwise")):
        archive.write(model, record | change)
        assert words in command("predict", model, new)[2]


OWN = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

class Mine(Ridge):
    extra = 0
    def predict(self, X):
        return super().predict(X) + self.extra

columns = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
model = make_pipeline(columns, Mine())
"""


def test_own_code_needs_trust_and_must_predict_as_it_did(
    fit, new_file, command, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_saved.py").write_text(OWN)
    model, new = fit("score", "--model", "own_saved:model"), new_file(patients(9))
    assert "--trust own_saved" in command("predict", model, new)[2]
    assert command("predict", model, new, "--trust", "own_saved")[0] == 0
    sys.modules["own_saved"].Mine.extra = 1
    status, _, err = command("predict", model, new, "--trust", "own_saved")
    assert status == 2 and "predicts differently" in err and "scikit-learn 1." in err


def test_other_scikit_learn_models_need_no_trust(fit, new_file, command):
    model = fit("ill", "--model", "sklearn.svm:SVC")
    assert command("validate", model, new_file(patients(40, seed=1)))[0] == 0


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.foldwise")), ids=lambda path: path.stem)
def test_version_1_files_predict_as_they_did(path, auto):
    expected = json.loads((KEPT / "expected.json").read_text())[path.stem]
    found = fw.load_model(path).predict(auto.iloc[::80])
    pd.testing.assert_frame_equal(found.reset_index(drop=True), pd.DataFrame(expected), rtol=1e-9)


def test_the_kept_files_use_every_stage():
    records = [
        json.loads(zipfile.ZipFile(each).read("model.json")) for each in KEPT.rglob("*.foldwise")
    ]
    assert {stage["kind"] for each in records for stage in each["stages"]} == set(STAGES)


@pytest.mark.parametrize("label", ["SD", "Max", "Total"])
def test_a_last_patient_whose_label_sounds_like_a_summary_is_kept(label, fit, new_file, command):
    new = patients(8, seed=1)[["ward", "age", "dose"]].assign(ward=["east"] * 7 + [label])
    assert (
        len(json.loads(command("predict", fit("score"), new_file(new), "--json")[1])["prediction"])
        == 8
    )


def test_predict_writes_numbers_as_they_came_and_points_out_wild_ones(fit, command, tmp_path):
    (tmp_path / "new.csv").write_text("age;dose;ward\n60,5;1.200;east\n61,25;;west\n59,5;3;west\n")
    _, out, err = command("predict", fit("score"), tmp_path / "new.csv", "--decimal", "comma")
    assert [row[1] for row in csv.reader(io.StringIO(out))] == ["dose", "1.200", "", "3"]
    assert "'dose' is far outside" in err


def test_the_event_can_be_named_later(fit, new_file, command):
    model, new = fit("grade"), new_file(patients(seed=1))
    assert (
        command("validate", model, new, "--event", "TOP", "--threshold", 0.2, "--metric", "ppv")[0]
        == 0
    )
    assert "fixed" in command("validate", fit("ill"), new, "--event", "no")[2]


def test_unknown_outcomes_are_not_counted_as_non_events():
    table = patients().assign(ill=lambda t: t["ill"].mask(t.index < 5, "Unknown"))
    problem = problem_of(table, Roles("ill", ["age"], event="yes"))
    assert len(problem.y) == 145 and any("'Unknown'" in note for note in problem.notes)
