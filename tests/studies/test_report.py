"""The report's figures against plain loops, what it withholds, and the command."""

import html
import json
import re
import shlex
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_squared_error, roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from statsmodels.formula.api import logit

import foldwise as fw
from foldwise.calls.study import Study
from foldwise.studies.importance import importance_of
from foldwise.studies.report.residuals import residuals_of
from foldwise.studies.table.named_models import recipe_for
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.views.report import page


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    """Drawing is most of a small report's time, and the browser's tests cover it."""
    monkeypatch.setattr(page, "svg_of", lambda *_: "<svg></svg>")


def table(n=90, columns=2, classes=0, **more):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, columns)).round(4)).add_prefix("v")
    y = (1.5 * frame["v0"] + rng.normal(size=n)).round(4)
    if classes:
        y = np.array(["no", "yes", "maybe"])[pd.qcut(y, classes, labels=False)]
    return frame.assign(y=y, **more)


def words(report):
    body = report.html.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"</?(span|b)\b[^>]*>", "", body)).split())


def test_the_headline_repeats_the_choice_in_every_split():
    frame = table(fold=np.arange(90) % 3)
    frame["y"] += 0.7 * frame["v1"] ** 2
    report = fw.report(frame, "y", fold_column="fold", models="ridge,knn")
    problem = problem_of(frame, Roles("y", fold_column="fold"))
    X, y, fold = problem.X, problem.y, frame["fold"].to_numpy()
    candidates = [
        (name, clone(recipe.estimator).set_params(**{recipe.knob: value}))
        for name in ("ridge", "knn")
        for recipe in [recipe_for(name, problem)]
        for value in recipe.values
    ]

    def squares(model, train, test):
        return np.sum((model.fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2)

    total, picked = 0, []
    for outer in range(3):
        a, b = (fold == each for each in {0, 1, 2} - {outer})
        name, best = min(candidates, key=lambda c: squares(c[1], a, b) + squares(c[1], b, a))
        total += squares(best, a | b, fold == outer)
        picked.append(name)
    assert set(picked) == {"ridge", "knn"}
    assert [each["model"] for each in report.headline.chosen] == picked
    assert report.headline.score == pytest.approx(total / 90, rel=1e-8)
    assert report.headline.score != pytest.approx(report.comparison.assessments["ridge"].score)


def test_noise_is_not_called_better_than_the_baseline():
    report = fw.report(table(columns=8).drop(columns="v0"), "y", cv=3)
    assert report.verdict == "unclear"
    assert "don't show that the model beats" in repr(report)


def test_subgroups_and_odds_ratios_agree_with_other_libraries():
    frame = table(150, classes=2, sex=np.tile(["f", "f", "m"], 50), arm=np.arange(150) % 5 // 2)
    report = fw.report(frame, "y", event="yes", categorical="arm", models="lda", cv="holdout")
    X = pd.get_dummies(frame.drop(columns="y"), columns=["sex", "arm"], dtype=float)
    held_out = fw.assess(
        recipe_for("lda", problem_of(frame, Roles("y"))).estimator[-1], X, frame["y"], cv="holdout"
    ).predictions
    men = held_out[frame["sex"].to_numpy()[held_out["row"]] == "m"]
    (found,) = (each for each in report.subgroups if each.label == "m")
    assert (found.n, found.events) == (len(men), (men["y"] == "yes").sum())
    assert found.scores["auc"].score == pytest.approx(
        roc_auc_score(men["y"], men["probability_yes"])
    )
    fit = logit("e ~ v0 + v1 + sex + C(arm)", frame.assign(e=frame["y"].eq("yes") * 1)).fit(disp=0)
    ours = dict(zip(report.coefficients.terms, report.coefficients.estimates, strict=True))
    assert ours["sex: m vs f"] == pytest.approx(fit.params["sex[T.m]"], abs=1e-6)
    assert ours["arm: 2 vs 0"] == pytest.approx(fit.params["C(arm)[T.2]"], abs=1e-6)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_importance_is_the_loss_from_shuffling(container):
    """Shuffling an independent term b x of variance one adds 2 b² to the squared error."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = X @ [1, 0, 2] + rng.normal(size=3000)
    found = importance_of(Study.of(LinearRegression(), container(X), y, {"cv": 3}), list("abc"))
    assert found.columns == ["c", "a", "b"]
    assert found.worsens == pytest.approx([8, 2, 0], rel=0.08, abs=0.01)


def test_importance_gives_memorised_noise_no_credit():
    rng = np.random.default_rng(0)
    study = Study.of(KNeighborsRegressor(1), rng.normal(size=(900, 2)), rng.normal(size=900), {})
    assert np.abs(importance_of(study, ["a", "b"]).worsens).max() < 0.3  # 2 on the training rows


def test_residual_bands_hold_ten_rows_however_often_each_was_tested():
    frame = table(35)
    held_out = fw.assess(Ridge(), frame[["v0"]], frame["y"], cv=fw.folds(5, 4)).predictions
    bands = residuals_of(held_out)
    assert sorted(bands.rows) == [11, 12, 12]
    squares = bands.spread**2 + (bands.observed - bands.predicted) ** 2
    assert np.average(squares, weights=bands.rows) == pytest.approx(
        mean_squared_error(held_out["y"], held_out["prediction"])
    )


def test_no_row_is_given_away():
    frame = table(
        93,
        patient_id=[f"P{7000 + i}" for i in range(93)],
        site=["north", "south"] * 46 + ["annex"],
        job=["clerk", "nurse", "clerk"] * 30 + ["clerk", "nurce", "astronaut"],
    )
    frame.loc[92, ["y", "v1"]] = 7.7771, 6.6661
    report = fw.report(frame, "y", site="site", models="linear", cv="loo", subgroups="site,job")
    shown = words(report) + json.dumps(report.to_dict(), allow_nan=False)
    for secret in ("P70", "astronaut", "7.777", "6.666", "in row"):
        assert secret not in shown
    assert [each.site for each in report.audit.sites] == ["north", "south"]
    assert {each.label for each in report.subgroups} == {"north", "south", "clerk", "nurse"}
    assert "job: nurse vs clerk" in report.coefficients.terms

    def longest(value):
        if not isinstance(value, dict | list):
            return 0
        parts = list(value.values()) if isinstance(value, dict) else value
        return max([len(parts), *map(longest, parts)])

    assert longest(report.to_dict()) < 40
    assert report.headline.predictions is None


def test_a_roc_curve_has_no_step_for_each_row():
    (curves,) = fw.report(table(40, classes=2), "y", models="lda").classifier_curves
    assert len(curves.roc.sensitivity) <= 40 / 4
    assert curves.calibration.rows.min() >= 10


OWN = make_pipeline(make_column_transformer(("passthrough", ["v0"])), Ridge())
ROWS = np.arange(90)
KINDS = {
    "several classes": (table(classes=3), {"cv": 3}, "Each class is set against the rest"),
    "groups": (table(pid=ROWS // 3), {"group": "pid", "cv": 3}, "same 'pid' were never split"),
    "time": (
        table(day=pd.date_range("2020", periods=90), site=ROWS % 2),
        {"time": "day", "site": "site"},
        "can't keep training before testing",
    ),
    "weights": (
        table(classes=2, w=ROWS % 4),
        {"weight": "w", "cv": 3},
        "entered the fits and the scores",
    ),
    "weights that a model refuses": (
        table(w=ROWS % 4),
        {"weight": "w", "models": "knn", "cv": 3},
        "entered the scores, but not the fits",
    ),
    "leave-one-out": (table(24, classes=2), {"cv": "loo"}, "leave-one-out"),
    "bootstrap": (table(), {"cv": fw.bootstrap(5), "models": "ridge"}, ".632+"),
    "tiny": (table(6, 1), {}, "too few to show without revealing them"),
    "wide": (table(24, 320), {"cv": 3}, "boosting: not included. There are too few rows"),
    "large": (table(10_000), {}, "a validation set of 20%"),
    "sites as folds": (
        table(site=ROWS % 3),
        {"site": "site", "fold_column": "site", "models": "linear"},
        "whole sites are held out",
    ),
    "one site": (table(site="a"), {"site": "site", "models": "linear"}, "only one site"),
    "no probabilities": (
        table(classes=2),
        {"models": [LinearSVC(), "lda"], "cv": 3},
        "chosen by error rate",
    ),
    "own columns": (table(), {"models": {"mine": OWN, "knn": "knn"}, "cv": 3}, "model is 'mine'"),
    "a model that fails": (
        table(),
        {"models": ["linear", Ridge(-1)], "cv": 3},
        "'Ridge': not included. It could not be fitted",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gets_a_report(kind):
    frame, keywords, expected = KINDS[kind]
    report = fw.report(frame, "y", n_jobs=1, **keywords)
    assert expected in words(report)
    assert np.isfinite(report.headline.score)
    assert not [reason for reason in report.omitted.values() if reason.startswith("It failed")]
    assert not re.search(r"\b(nan|None|Pipeline\()", words(report))
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["data"]["n"] == len(frame)


def test_a_section_that_fails_says_why_and_the_rest_goes_on(monkeypatch):
    monkeypatch.setattr("foldwise.studies.report.study.size_curve", lambda *_, **__: 1 / 0)
    report = fw.report(table(), "y", models="linear")
    assert "The learning curve: not included. It failed (ZeroDivisionError" in words(report)
    assert report.size_curve is None
    assert report.coefficients is not None


def test_the_printed_command_repeats_the_report(command, tmp_path, monkeypatch):
    folder = tmp_path / "private folder"
    folder.mkdir()
    table(classes=2, **{"dose, mg": ROWS % 7}).to_csv(folder / "my data.csv", index=False)
    options = ["--target", "y", "--event", "yes", "--na", "dose, mg=6", "--cv", 3, "--seed", 4]
    status, out, _ = command(
        "report", folder / "my data.csv", *options, "--output", folder / "a.html", "--json",
        "--checkpoint", folder / "kept", "--subgroups", "v0", "--threshold", 0.3,
    )  # fmt: skip
    first, found = (folder / "a.html").read_text("utf-8"), json.loads(out)
    assert status == 0
    assert "private folder" not in first + out
    assert found["data"]["checksum"] == sha256((folder / "my data.csv").read_bytes()).hexdigest()
    (folder / "a.html").unlink()
    monkeypatch.chdir(folder)
    assert command(*shlex.split(found["command"])[1:])[0] == 0
    assert (folder / "a.html").read_text("utf-8") == first


def test_the_printed_call_repeats_the_report(tmp_path, monkeypatch):
    table().to_csv(tmp_path / "t.csv", index=False)
    keywords = {"cv": fw.folds(3), "random_state": None, "models": ["ridge"], "metric": "mae"}
    first = fw.report(tmp_path / "t.csv", "y", tmp_path / "out.html", **keywords)
    monkeypatch.chdir(tmp_path)
    assert eval(first.command).html == first.html == (tmp_path / "out.html").read_text("utf-8")
    assert html.unescape(re.search('srcdoc="([^"]*)"', first._repr_html_())[1]) == first.html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "t.csv"], "is an input"),
        (["--output", "r.pdf"], "end its name with .html"),
        (["--output", "absent/r.html"], "can't be written"),
        (["--output", "r.svg", "--plot", "r.svg"], "the same file"),
        (["--output", "r.html", "--models", "ridge,rigde"], "did you mean 'ridge'"),
        (["--output", "r.html", "--subgroups", "y"], "can't form subgroups"),
        (["--output", "r.html", "--cv", "500"], "500"),
    ],
)
def test_bad_input_writes_nothing(command, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    table().to_csv("t.csv", index=False)
    status, _, err = command("report", "t.csv", "--target", "y", *options)
    assert status == 2
    assert message in err.partition("Error:")[2]
    assert [each.name for each in tmp_path.iterdir()] == ["t.csv"]
    assert pd.read_csv("t.csv").shape == (90, 3)


def test_forgotten_options_stand_beside_the_headline(reference_file):
    heart = reference_file("heart_disease.csv")
    report = fw.report(heart, "num", event=">0", site="site", models="lda", cv=3)
    answer = words(report).partition("</section>")[0]
    assert "--na chol=0" in answer
    assert re.search("--categorical cp,restecg,slope,", answer)
    assert "'site' is not a predictor and the sites are pooled" in answer


def test_showing_auc_does_not_change_the_choice():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 6))).add_prefix("x")
    table["y"] = 1 * (table.x0 + rng.normal(size=120) > 0)
    usual, by_auc = (
        fw.report(table, "y", models="logistic", cv=3, metric=m) for m in (None, "auc")
    )
    assert by_auc.choice == usual.choice
    assert "chosen by log loss" in by_auc.html


def test_a_missing_label_is_a_level_in_the_methods_and_the_coefficients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": ["a", "a", "b", None] * 30})
    table["y"] = 9 * table.kind.isna() + rng.normal(size=120)
    report = fw.report(table, "y", models="linear", cv=3)
    found = dict(zip(report.coefficients.terms, report.coefficients.estimates, strict=True))
    expected = table.y[table.kind.isna()].mean() - table.y[table.kind == "a"].mean()
    assert found["kind: (missing) vs a"] == pytest.approx(expected)
    assert "a level of its own" in report.html
    assert "replaced by the median" not in report.html
