"""The report states the equation of the model that `fit` saves, and gives no rows away."""

import json

import pytest


@pytest.fixture
def options(auto, tmp_path):
    maker = ["<b>big</b>"] * 250 + ["small"] * 139 + ["Secret"] * 3
    auto[["mpg", "weight"]].assign(maker=maker).to_csv(tmp_path / "t.csv", index=False)
    return [tmp_path / "t.csv", "--target", "mpg", "--jobs", 1, "--cv", 3]


def test_the_report_and_fit_have_one_equation_but_for_rare_labels(command, options, tmp_path):
    options += ["--model", "ridge", "--log", "weight"]
    report = json.loads(command("report", *options, "--json", "--output", tmp_path / "r.html")[1])
    command("fit", *options, "--output", tmp_path / "m")
    whole = json.loads(command("show", tmp_path / "m", "--json")[1])["equation"]
    shown, page = report["equation"], (tmp_path / "r.html").read_text("utf-8")
    names = ["intercept", "log(weight)", "[maker = small]"]
    assert shown["statement"]["terms"] == [t for t in whole["terms"] if t["name"] in names]
    assert shown["hidden"] == 1 and "Secret" not in json.dumps(shown)
    assert repr(whole["terms"][1]["coefficients"][0]) in page
    assert "against &lt;b&gt;big" in page and "maker = Secret" not in page
