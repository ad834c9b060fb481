import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import foldwise as fw
from foldwise.stages.kinds import Risk
from foldwise.views.report import page

TIMED = ("--target", "status", "--followup", "days", "--horizon", 300)


def patients(seed, shift=0.0, n=300):
    rng = np.random.default_rng(seed)
    age = rng.normal(60 + shift, 10, n).round(1)
    risk = expit((age - 62) / 8)
    times, ends = rng.exponential(200 / risk), rng.uniform(100, 900, n)
    return pd.DataFrame(
        {
            "age": age,
            "ward": rng.choice(["<b>east", "west", "north"], n),
            "risk": risk,
            "died": 1 * (rng.random(n) < risk),
            "cost": age + rng.normal(size=n),
            "days": np.minimum(times, ends).round(2),
            "status": 1 * (times < ends),
        }
    )


@pytest.fixture
def new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(page, "svg_of", lambda *_: "")  # drawing is slow
    table = patients(1, shift=8)
    table.assign(
        percent=100 * table.risk,
        signs=[f"{100 * each:.10f}%" for each in table.risk],
        points=table.age // 5,
        gappy=table.risk.mask(table.index < 7),
        coded=table.risk.mask(table.index < 2, -99),
        alive=1 - table.risk,
    ).to_csv("new.csv", index=False)
    return table


def scores(command, *arguments):
    status, out, err = command("validate", "new.csv", *arguments, "--json")
    assert status == 0, err
    found = json.loads(out)
    return {each["metric"]: each["score"] for each in [found, *found["others"].values()]}, err


def text_of(path):
    return " ".join(re.sub(r"<[^>]+>", " ", Path(path).read_text("utf-8")).split())


@pytest.mark.parametrize("column", [["risk"], ["signs"], ["percent", "--scale", "percent"]])
def test_published_risks_score_as_in_scikit_learn(command, new, column):
    found, _ = scores(command, "--target", "died", "--predictions", *column)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(new.died, new.risk))
    assert found["observed_expected"] == pytest.approx(new.died.sum() / new.risk.sum())


def test_published_values_points_gaps_and_the_first_class(command, new):
    found, _ = scores(command, "--target", "cost", "--predictions", "age", "--weight", "risk")
    assert found["mae"] == pytest.approx(np.average(abs(new.cost - new.age), weights=new.risk))
    found, _ = scores(command, "--target", "died", "--predictions", "points", "--scale", "points")
    assert found == {"auc": pytest.approx(metrics.roc_auc_score(new.died, new.age // 5))}
    found, err = scores(command, "--target", "died", "--predictions", "gappy")
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(new.died[7:], new.risk[7:]))
    assert "Left out 7 rows with no prediction" in err
    found, _ = scores(command, "--target", "died", "--event", "0", "--predictions", "alive")
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(new.died, new.risk))
    assert "chance of no event" in scores(command, "--target", "died", "--predictions", "alive")[1]


def test_points_rank_a_time_to_an_event_as_their_risks_do(command, new):
    risks, _ = scores(command, *TIMED, "--predictions", "risk")
    asked = "--predictions", "age", "--scale", "points", "--report", "page.html"
    points, _ = scores(command, *TIMED, *asked)
    assert points == {name: pytest.approx(risks[name]) for name in ("auc", "concordance")}
    assert "net benefit" not in text_of("page.html") and "age: up to" in text_of("page.html")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--target", "died", "--predictions", "percent"], "--scale percent"),
        (["--target", "died", "--predictions", "points"], "--scale points"),
        (["--target", "died", "--predictions", "coded"], "coded=-99"),
        (["--target", "died", "--predictions", "ward"], "a column of numbers"),
        (["--target", "ward", "--predictions", "risk"], "name it with --event"),
        (["--target", "cost", "--predictions", "risk", "--scale", "risks"], "holds amounts"),
        ([*TIMED[:4], "--predictions", "risk"], "add --horizon"),
        (["--predictions", "risk"], "--target"),
        (["--target", "died", "--predictions", "risk", "--report", "new.csv"], "new.csv"),
        ([], "a model file and then a table"),
    ],
)
def test_what_is_ambiguous_is_refused(command, new, arguments, words):
    status, _, err = command("validate", "new.csv", *arguments)
    assert status == 2 and words in err


@pytest.mark.parametrize(
    ("outcome", "name"),
    [
        (("--target", "cost"), "cost"),
        (("--target", "died"), "died = 1"),
        (TIMED, "status = 1 by 300 days"),
    ],
)
def test_the_page_of_a_saved_model(command, new, outcome, name):
    old = patients(0)
    old.loc[:2, "ward"] = "secret"
    old.to_csv("old.csv", index=False)
    command("fit", "old.csv", *outcome, "--features", "age,ward", "--cv", 3, "--output", "m")
    model = fw.load_model("m")
    assert not any("secret" in each.name for each in model.case_mix)
    assert ("ici" in model.assessment["others"]) == (name != "cost")
    status, _, err = command(
        "validate", "m", "new.csv", "--report", "p.html", "--subgroups", "ward"
    )
    assert status == 0, err
    text, spread = text_of("p.html"), np.sqrt((old.age.var(ddof=0) + new.age.var(ddof=0)) / 2)
    assert f"Validation: {name}" in text and "was promised" in text and "Recalibrated," in text
    assert f"{(new.age.mean() - old.age.mean()) / spread:+.2f}" in text
    assert f"ward: &lt;b&gt;east {(new.ward == '<b>east').sum()}" in text


def test_the_page_quotes_no_outlying_row(command, new):
    new.assign(age=new.age.mask(new.index == 0, 987.25)).to_csv("odd.csv", index=False)
    command("fit", "new.csv", "--target", "cost", "--features", "age", "--cv", 3, "--output", "m")
    assert "987.25" in command("validate", "m", "odd.csv", "--report", "p.html")[2]
    assert "far outside" in text_of("p.html") and "987.25" not in text_of("p.html")


def test_a_file_of_version_1_says_what_it_lacks(command, new):
    kept = Path(__file__).parent / "kept" / "version_1"
    model, table = fw.load_model(kept / "gaps_linear.foldwise"), pd.read_csv(kept / "new.csv")
    table[model.schema.outcome.name] = model.predict(table)["prediction"] + table.index % 3
    table.to_csv("rows.csv", index=False)
    command("validate", kept / "gaps_linear.foldwise", "rows.csv", "--report", "page.html")
    assert "no summaries of its training table" in text_of("page.html")


def test_a_saved_risk_stays_below_one():
    assert Risk(np.ones((1, 1))).apply(np.array([[9.0]]))[0, 1] < 1


def test_the_verdict_says_which_way_calibration_is_off(command, new):
    new.assign(bold=expit((new.age - 62) / 3), high=new.age + 3).to_csv("off.csv", index=False)
    for target, column, way in (("died", "bold", "too extreme"), ("cost", "high", "too high")):
        asked = "--target", target, "--predictions", column, "--report", "p.html"
        assert command("validate", "off.csv", *asked)[0] == 0
        assert re.search(f"Calibration is off: predictions are [a-z ]*{way}", text_of("p.html"))
        assert "calibration_slope" not in text_of("p.html")


def test_a_clear_r2_is_not_called_no_better_than_guessing(command, new):
    x = np.exp(np.linspace(0, 4, 40))
    y = x * (1 + 0.575 * (-1) ** np.arange(40))
    pd.DataFrame({"x": x, "y": y}).to_csv("skewed.csv", index=False)
    asked = "--target", "y", "--predictions", "x", "--report", "p.html", "--json"
    others = json.loads(command("validate", "skewed.csv", *asked)[1])["others"]
    assert others["rmse"]["interval"]["high"] > others["rmse"]["baseline"]
    assert others["r2"]["interval"]["low"] > 0
    assert "clearly better than with no predictors" in text_of("p.html")


def test_amounts_come_with_a_promise_of_calibration_unless_some_are_negative(command, new):
    new.assign(cost=new.cost.mask(new.index == 0, -1)).to_csv("refund.csv", index=False)
    asked = "--target", "cost", "--features", "age", "--cv", 3, "--output", "m"
    assert "observed_expected" not in command("fit", "refund.csv", *asked)[1]
    assert "observed_expected" in command("fit", "new.csv", *asked)[1]
    assert "observed_expected" in command("validate", "m", "new.csv")[1]
    status, out, _ = command("validate", "m", "refund.csv")
    assert status == 0 and "observed_expected" not in out


def test_the_equation_explains_any_other_label(command, new):
    command("fit", "new.csv", "--target", "cost", "--features", "ward", "--cv", 3, "--output", "m")
    shown = " ".join(command("show", "m")[1].split())
    assert "[ward is any other label]" in shown and "one that the training table lacked" in shown
