import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.metrics import mean_poisson_deviance

import foldwise as fw

RATES = ("--target", "claims", "--exposure", "years", "--jobs", 1)
PLAIN = ("--values", 0, "--fold-column", "fold")


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 240
    frame = pd.DataFrame(
        {
            "area": rng.choice(["city", "coast", "hills"], n),
            "power": rng.normal(size=n).round(2),
            "years": rng.lognormal(1, 1, n).round(2),
            "fold": np.arange(n) % 3,
        }
    )
    rates = np.exp(0.4 * frame["power"] - 0.5 * (frame["area"] == "hills"))
    return frame.assign(claims=rng.poisson(frame["years"] * rates))


@pytest.fixture
def saved(tmp_path):
    def write(frame):
        frame.to_csv(path := tmp_path / "table.csv", index=False)
        return path

    return write


def with_offset(rows):
    family, exposure = sm.families.Poisson(), rows["years"]
    return smf.glm("claims ~ area + power", rows, family=family, exposure=exposure).fit()


def test_score_and_baseline_are_those_of_a_glm_with_an_offset(command, table, saved):
    found = json.loads(command("assess", saved(table), *RATES, *PLAIN, "--json")[1])
    model, plain = np.zeros((2, len(table)))
    for fold, test in table.groupby("fold"):
        train = table[table["fold"] != fold]
        model[test.index] = with_offset(train).predict(test, exposure=test["years"])
        plain[test.index] = train["claims"].sum() / train["years"].sum() * test["years"]
    assert found["metric"] == "poisson_deviance"
    assert found["score"] == pytest.approx(mean_poisson_deviance(table["claims"], model), 1e-6)
    assert found["baseline"] == pytest.approx(mean_poisson_deviance(table["claims"], plain))


@pytest.mark.parametrize("study", [["compare"], ["audit", "--site", "fold"]], ids=lambda s: s[0])
def test_exposure_alone_beats_no_baseline(command, table, saved, study):
    table["claims"] = np.random.default_rng(1).poisson(table["years"])
    status, out, _ = command(*study, saved(table), *RATES, "--cv", 3, "--metric", "mae", "--json")
    found = json.loads(out)
    assert status == 0
    if study[0] == "audit":
        assert found["verdict"] != "transfers"
        assert all(site["score"] > 0.9 * site["baseline"] for site in found["sites"])
    else:
        model, plain = (each["score"] for each in found["assessments"].values())
        assert model == pytest.approx(plain, 0.05)


def test_a_saved_model_predicts_counts_for_each_rows_exposure(command, table, saved, tmp_path):
    path, local = tmp_path / "model.foldwise", tmp_path / "local.foldwise"
    assert command("fit", saved(table), *RATES, *PLAIN, "--output", path)[0] == 0
    model, expected = fw.load_model(path), with_offset(table).mu
    assert model.foreign is None
    np.testing.assert_allclose(model.predict(table)["prediction"], expected, rtol=1e-5)
    yearly = model.predict(table.assign(years=1))["prediction"]
    np.testing.assert_allclose(yearly * table["years"], expected, rtol=1e-5)
    gappy = model.predict(table.assign(years=table["years"].mask(table.index == 4)))
    assert gappy.index[gappy["prediction"].isna()].tolist() == [4]
    for years, words in [(365 * table["years"], "another unit"), (0, "is no exposure")]:
        with pytest.raises(fw.FoldwiseError, match=words):
            model.predict(table.assign(years=years))
    renamed = saved(table.rename(columns={"years": "held"}))
    for use in ("predict", "validate"):
        assert "needs each row's exposure" in command(use, path, renamed)[2]
        assert command(use, path, renamed, "--exposure", "held")[0] == 0

    doubled = saved(table.assign(claims=2 * table["claims"]))
    out = command("validate", path, doubled, "--recalibrate", "--output", local, "--json")[1]
    plain = 2 * table["claims"].sum() / table["years"].sum() * table["years"]
    assert json.loads(out)["baseline"] == pytest.approx(
        mean_poisson_deviance(2 * table["claims"], plain)
    )
    assert "Calibration is clearly off" in out
    again = fw.load_model(local).predict(table)["prediction"]
    np.testing.assert_allclose(again, 2 * expected, rtol=1e-4)


def test_gamma_is_saved_as_stages(command, table, saved, tmp_path):
    table, path = table.drop(columns="claims"), tmp_path / "model.foldwise"
    options = "--target", "years", "--model", "gamma", "--output", path, "--json"
    assert (
        json.loads(command("fit", saved(table), *options, *PLAIN)[1])["metric"] == "gamma_deviance"
    )
    family, model = sm.families.Gamma(sm.families.links.Log()), fw.load_model(path)
    expected = smf.glm("years ~ area + power", table, family=family).fit(tol=1e-12).mu
    assert model.foreign is None
    np.testing.assert_allclose(model.predict(table)["prediction"], expected, rtol=1e-5)


def test_the_report_gives_rate_ratios(table):
    found = fw.report(table, "claims", exposure="years", exclude=["fold"], cv=3).coefficients
    assert (found.quantity, len(found.terms)) == ("log rate", 4)
    assert found.estimates[-1] == pytest.approx(with_offset(table).params["power"])


def test_two_counts_are_no_classes(command, table, saved):
    path = saved(table.assign(claims=table["claims"].clip(0, 1)))
    status, out, err = command("curve", path, "--target", "claims", "--model", "poisson", "--cv", 3)
    assert (status, "poisson_deviance" in out, " classes" in out + err) == (0, True, False)


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({}, ["--model", "forest"], "forest can't use an exposure"),
        ({}, ["--features", "power,years"], "is the exposure"),
        ({}, ["--weight", "years"], "is the exposure"),
        ({}, ["--event", ">0"], "for a target of counts"),
        ({}, ["--categorical", "claims"], "holds classes"),
        ({"years": lambda t: t["years"].round()}, [], "--na years=0"),
        ({"claims": lambda t: t["claims"] - 3}, [], "poisson is for counts"),
        ({"rate": lambda t: t["claims"] / t["years"]}, [], "'rate' restates 'claims / years'"),
    ],
)
def test_refusals(command, table, saved, changes, options, words):
    status, _, err = command("assess", saved(table.assign(**changes)), *RATES, *options)
    assert status == 2
    assert words in err


def test_gamma_refuses_zeros(command, table, saved):
    status, _, err = command("assess", saved(table), "--target", "claims", "--model", "gamma")
    assert (status, "gamma is for amounts above 0" in err) == (2, True)
