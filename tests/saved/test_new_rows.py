"""Ranges for predictions, and what validating says of calibration and of groups."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import foldwise as fw


@pytest.fixture
def fit(command, tmp_path):
    def run(table, *options):
        table.to_csv(tmp_path / "old.csv", index=False)
        arguments = [tmp_path / "old.csv", "--target", "y", "--output", tmp_path / "m", *options]
        status, _, err = command("fit", *arguments)
        assert status == 0, err
        return fw.load_model(tmp_path / "m")

    return run


@pytest.fixture
def validate(command, tmp_path):
    def run(table, *options):
        table.to_csv(tmp_path / "new.csv", index=False)
        status, out, err = command("validate", tmp_path / "m", tmp_path / "new.csv", *options)
        assert status == 0, err
        return json.loads(out) if "--json" in options else " ".join(out.split()) + err

    return run


def costs(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, n)
    return pd.DataFrame({"x": x, "z": rng.normal(size=n), "y": x * rng.lognormal(0, 0.6, n)})


def risks(n, seed, shift=0.0, slope=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": 1 * (rng.random(n) < expit(shift + slope * x - 1))})


def covered(model, table, **options):
    found = model.predict(table, **options)
    return table.y.between(found.low, found.high)


@pytest.mark.parametrize("options", [[], ["--cv", "bootstrap", "--repeats", 20]])
def test_ranges_of_a_skewed_cost_are_positive_and_hold_at_both_ends(fit, options):
    model, new = fit(costs(1500, 0), *options), costs(8000, 1)
    found, inside = model.predict(new), covered(model, new)
    assert inside.groupby(new.x // 4).mean().between(0.86, 0.94).all()
    assert (found.low >= 0).all()
    assert (found.high - found.prediction > 1.5 * (found.prediction - found.low)).all()
    assert covered(model, new, level=0.5).mean() == pytest.approx(0.5, abs=0.04)


def test_ranges_follow_the_weights(fit):
    rng, table = np.random.default_rng(0), costs(1500, 0)
    table["w"] = np.where(table.index % 2, 1.0, 50.0)
    table["y"] = table.x + rng.normal(size=1500) * np.where(table.w > 1, 1, 10)
    found = fit(table, "--weight", "w").predict(table)
    assert (found.high - found.low).mean() == pytest.approx(2 * 1.7, rel=0.15)


def test_too_few_rows_and_old_files_say_why(fit, command, tmp_path):
    model = fit(costs(25, 0))
    assert np.isfinite(model.predict(costs(3, 1))).all(axis=None)
    _, out, err = command("predict", tmp_path / "m", tmp_path / "old.csv", "--level", 0.99)
    assert out.splitlines()[1].endswith(",-inf,inf") and "too few rows" in err
    old = Path(__file__).parent / "kept" / "version_1"
    _, out, err = command("predict", old / "gaps_linear.foldwise", old / "new.csv")
    assert out.splitlines()[0].endswith(",prediction") and "version 1" in err


def test_a_recalibrated_model_has_the_new_rows_ranges(fit, validate, tmp_path):
    fit(costs(300, 0))
    there, later = (costs(n, n).eval("y = 1.6 * y + 3") for n in (1500, 5000))
    validate(there, "--recalibrate", "--output", tmp_path / "local")
    assert 0.88 < covered(fw.load_model(tmp_path / "local"), later).mean() < 0.93


def test_calibration_is_judged_whatever_the_metric(fit, validate):
    fit(risks(3000, 0), "--metric", "auc")
    assert "clearly off" not in validate(risks(2000, 1))
    said = validate(risks(2000, 1, shift=1), "--metric", "auc")
    assert "overlaps" in said and "clearly off" in said and "--recalibrate" in said
    said = validate(risks(2000, 1, slope=-1))
    assert "clearly off" in said and "recalibrat" not in said


def test_calibration_of_numbers(fit, validate):
    fit(costs(1500, 0))
    new = costs(600, 1)
    assert "clearly off" not in validate(new)
    assert "the mean of outcome minus prediction" in validate(new.assign(y=new.y + 2))
    said = validate(new.assign(y=new.y + 11 - 2 * new.x))
    assert "clearly off" in said and "recalibrat" not in said


def test_a_promise_without_an_upper_end(fit, validate, tmp_path):
    model = fit(costs(300, 0))
    promise = {**model.assessment, "interval": fw.Interval(5.0, np.inf, 0.95, "", "").to_dict()}
    replace(model, assessment=promise).save(tmp_path / "m")
    said = validate(costs(300, 1).eval("y = y + 12"))
    assert "5 or more" in said and "For mse, it overlaps" in said
    assert "mae and observed_expected, it lies wholly above" in said


def test_validating_finds_groups_as_fitting_does(fit, validate):
    old, new = (costs(200, n).assign(patient_id=np.arange(200) // 4 + 100) for n in (0, 1))
    fit(old)
    new["patient_id"] = new.patient_id.mask(new.index < 20)
    assert validate(new, "--json")["n"] == 200 and "as 65 groups" in validate(new)
    twice = pd.concat([new, new]).drop(columns="patient_id")
    assert "400 rows as 200 groups" in validate(twice)
    together, apart = (validate(twice, "--json", *each) for each in ([], ["--group", "none"]))
    assert together["interval"]["low"] < apart["interval"]["low"]
    fit(old, "--group", "none")
    assert "groups" not in validate(twice)
