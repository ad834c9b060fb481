import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

import foldwise as fw


@pytest.fixture
def table(tmp_path):
    rng, n = np.random.default_rng(0), 400
    age, marker, noise = rng.normal(size=(3, n))
    signal = age + 1.5 * marker
    ill = 1 * (signal + rng.logistic(size=n) > 0)
    frame = pd.DataFrame({"age": age, "marker": marker, "noise": noise, "ill": ill})
    frame["level"] = signal + rng.normal(size=n)
    frame["days"] = rng.exponential(10 * np.exp(-signal / 2))
    frame["ordered"] = pd.Series(rng.choice(["high", "low"], n)).where(
        rng.random(n) < 0.2 + 0.7 * ill
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def run(command, name, table, *more):
    status, out, err = command(name, table, "--cv", 3, "--json", *more)
    assert status == 0, err
    return json.loads(out)


@pytest.mark.parametrize(
    ("target", "metrics"),
    [
        (["level"], ["rmse", "r2"]),
        (["ill"], ["log_loss", "brier", "auc"]),
        (["ill", "--followup", "days", "--horizon", 5], ["brier", "auc", "concordance"]),
        (["ill", "--followup", "days"], ["concordance"]),
    ],
    ids=["numbers", "classes", "horizon", "no horizon"],
)
def test_each_side_is_the_model_that_assess_gives(command, table, target, metrics):
    line = ["--target", *target]
    terms = ["--spline", "age,marker", "--interaction", "age:marker"]
    found = run(command, "compare", table, *line, "--features", "age", "--add", "Marker", *terms)
    assert [found["metric"], *found["others"]] == metrics
    assert found["best"] == "with" and "'marker' clearly improves" in found["verdict"]
    sides = {"with": ["age,marker", *terms], "without": ["age", "--spline", "age"]}
    for name, more in sides.items():
        alone = run(command, "assess", table, *line, "--metric", metrics[0], "--features", *more)
        assert found["assessments"][name]["score"] == pytest.approx(alone["score"])
    assert [*found["decision"]] == (["with", "without"] if "brier" in metrics else [])


def test_the_curves_are_net_benefits_and_are_printed_and_drawn(command, table, tmp_path):
    line = ["--target", "ill", "--features", "age", "--add", "marker", "--model", "unpenalised"]
    curves = run(command, "compare", table, *line)["decision"]
    frame = pd.read_csv(table)
    held = fw.assess(LogisticRegression(C=np.inf, tol=1e-9), frame[["age"]], frame.ill, cv=3)
    acted = held.predictions.y[held.predictions.probability_1 >= 0.3]
    expected = (acted.sum() - (1 - acted).sum() * 3 / 7) / len(frame)
    at = curves["without"]["threshold"].index(0.3)
    assert curves["without"]["net_benefit"][at] == pytest.approx(expected)
    _, out, _ = command("compare", table, *line, "--cv", 3, "--plot", tmp_path / "p.svg")
    assert f"{curves['with']['net_benefit'][at] - expected:.4f}" in out
    assert "Without marker" in (tmp_path / "p.svg").read_text("utf-8")


def test_gaps_that_predict_earn_a_worthless_marker_nothing(command, table):
    found = run(
        command, "compare", table, "--target", "ill", "--features", "age", "--add", "ordered"
    )
    assert found["n"] == pd.read_csv(table).ordered.count()
    assert "not shown to improve" in found["verdict"]
    assert any("with a gap in 'ordered'" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (["--add", "ill"], "take it out of --add"),
        (["--add", "markr"], "no column 'markr'"),
        (["--add", "age", "--features", "age"], "none to add them to"),
        (["--add", "age", "--models", "knn,lda"], "just one"),
    ],
)
def test_refusals(command, table, more, words):
    status, _, err = command("compare", table, "--target", "ill", *more)
    assert status == 2 and words in err


def test_a_clear_difference_can_be_too_small_to_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1))
    y = X[:, 0] + rng.normal(size=2000)
    found = fw.compare({"a": Ridge(1000), "b": Ridge(1000.1)}, X, y)
    assert not found.tied and found.between("b", "a").is_negligible
    assert "lead over 'b' is clear, but too small to matter" in found.verdict
    assert "clearly better than 'baseline'" in found.verdict
    found = fw.compare({"a": LinearRegression(), "b": Ridge(1000)}, X, y)
    assert "too small" not in found.verdict
