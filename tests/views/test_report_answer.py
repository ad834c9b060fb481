"""The report's sentences against the intervals that stand beside them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.views.report import page, sections
from foldwise.views.report.answer import answer_of
from foldwise.views.report.decimals import with_interval


@pytest.fixture(scope="module")
def reports():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)).round(4), columns=["a", "b"])
    y = (0.45 * frame["a"] + rng.normal(size=300)).round(4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "svg_of", lambda *_: "<svg></svg>")
        return {
            "numbers": fw.report(frame.assign(y=y), "y", models="linear,knn", cv=3),
            "classes": fw.report(frame.assign(y=y > 0), "y", models="lda", cv=3),
        }


def with_ends(report, metric, low, high):
    headline = report.headline
    changed = replace(headline[metric], interval=replace(headline.interval, low=low, high=high))
    return replace(report, headline=replace(headline, others={**headline.others, metric: changed}))


def test_an_interval_that_holds_the_baseline_is_explained(reports):
    report = reports["numbers"]
    rmse, found = report.headline["rmse"], report.against_baseline
    assert report.verdict == "better"
    wide = " ".join(answer_of(with_ends(report, "rmse", 0.5, 2)))
    assert f"on the same rows: {with_interval(found.difference, found.interval)}" in wide
    narrow = with_ends(with_ends(report, "rmse", 0.5, rmse.baseline - 0.01), "r2", 0.05, 0.3)
    assert "on the same rows" not in " ".join(answer_of(narrow))
    assert "on the same rows" in " ".join(answer_of(replace(narrow, verdict="unclear")))


@pytest.mark.parametrize(
    ("verdict", "low", "words"),
    [
        ("better", 0.55, "The model predicts clearly better"),
        ("better", 0.45, "isn't shown to rank rows better than chance, but its log loss"),
        ("worse", 0.55, "ranks rows better than chance, but its log loss is clearly worse"),
        ("unclear", 0.55, "ranks rows better than chance, but these data don't show"),
    ],
)
def test_the_verdict_agrees_with_the_auc_beside_it(reports, verdict, low, words):
    report = replace(with_ends(reports["classes"], "auc", low, 0.8), verdict=verdict)
    assert words in answer_of(report)[0]


def test_an_open_end_is_put_in_words(reports):
    report = with_ends(with_ends(reports["numbers"], "rmse", 0.9, np.inf), "r2", -np.inf, 0.3)
    text = " ".join(map(str, [*answer_of(report), *sections.performance(report)]))
    assert "can't bound RMSE and R²" in text and " or more" in text and " or less" in text
    assert "inf" not in text


def test_a_choice_other_than_the_best_is_explained(reports):
    report = reports["numbers"]
    other = replace(report, choice={"model": report.comparison.ranking[1]})
    assert "The report's model is" in str(list(sections.models(other)))
    assert "The report's model is" not in str(list(sections.models(report)))


def test_an_end_is_never_rounded_to_zero():
    assert with_interval(5.0, fw.Interval(0.004, 10.0, 0.95, "", "")) == "5.0 (0.004 to 10.0)"
