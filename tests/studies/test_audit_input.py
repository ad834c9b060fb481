"""Awkward sites and bad input, and what an audit prints and draws."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise as fw
from foldwise.views.plots import figure_of


def rows(sizes=(40, 40, 40), classes=0, seed=0):
    rng = np.random.default_rng(seed)
    sites = np.repeat(list("abcdefgh")[: len(sizes)], sizes).astype(object)
    X = rng.normal(size=(len(sites), 2))
    y = X[:, 0] + rng.normal(size=len(X))
    return X, np.digitize(y, np.linspace(-1.5, 1.5, classes + 1)[1:-1]) if classes else y, sites


def audited(model, *given, **keywords):
    return fw.audit(model, *given, **{"cv": 3, "n_jobs": 1} | keywords)


def test_padding_is_ignored_and_rows_without_a_site_are_left_out():
    X, y, sites = rows()
    folds, kept, messy = np.arange(120) % 4, np.arange(4, 120), sites.copy()
    messy[:7] = [None, "", "  ", np.nan, " a", "a\t", "a\u00a0"]
    found = audited(Ridge(), X, y, messy, cv=fw.given(folds))
    tidy = audited(Ridge(), X[kept], y[kept], sites[kept], cv=fw.given(folds[kept]))
    pd.testing.assert_frame_equal(found.to_frame(), tidy.to_frame())
    assert [(each.site, each.n) for each in found.sites] == [("a", 36), ("b", 40), ("c", 40)]
    assert found.notes == ("4 rows have no site and were left out.",)


@pytest.mark.parametrize("kind", ["float", "Int64", "category"])
def test_numbered_sites_keep_their_order(kind):
    X, y, _ = rows()
    sites = pd.Series([None, *[10] * 39, *[2] * 40, *[1] * 40]).astype(kind)
    assert [each.site for each in audited(Ridge(), X, y, sites).sites] == [1, 2, 10]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"sites": None}, "needs each row's site"),
        ({"sites": "site"}, "one for each row"),
        ({"sites": ["a"] * 119}, "120 rows but sites has 119"),
        ({"sites": ["a", "a "] * 60}, "only one site, 'a'"),
        ({"sites": [""] * 120}, "No row has a site"),
        ({"sites": np.arange(120)}, "just one row"),
        ({"groups": np.arange(120) // 40}, "Every site is one group"),
        ({"groups": np.arange(120) % 20}, "are at different sites"),
        ({"shared_groups": "first"}, "choose from one-site and separate"),
        ({"cv": fw.given(np.arange(120) // 40)}, "can't split any site"),
        ({"time": np.arange(120)}, "drop time"),
        ({"material": 25}, "between 0 and 1"),
        ({"metric": lambda y, guess: 0}, "high or a low"),
        ({"interval": "wilson"}, "its own interval rules"),
    ],
)
def test_refusals(keywords, words):
    X, y, sites = rows()
    with pytest.raises(fw.FoldwiseError, match=words):
        audited(Ridge(), X, y, **{"sites": sites} | keywords)


def test_the_site_as_a_predictor():
    X, y, sites = rows()
    with pytest.raises(fw.FoldwiseError, match="'where' is the site itself"):
        audited(Ridge(), pd.DataFrame({"x": X[:, 0], "where": sites}), y, sites)
    codes = np.arange(120) // 40
    with pytest.raises(fw.FoldwiseError, match="'x2' is the site itself"):
        audited(Ridge(), np.c_[X, codes], y, codes)
    (note,) = audited(Ridge(), np.c_[X, codes], y, sites).notes
    assert "'x2' never varies within a site" in note


def test_sites_that_cannot_be_estimated_say_so_and_the_rest_goes_on():
    X, y, sites = rows((60, 60, 60, 30, 3), classes=2)
    y[sites == "d"] = 1
    audit = audited(fw.Tuned(LogisticRegression(), {"C": [0.1, 1]}), X, y, sites)
    assert [each.averaged for each in audit.sites] == [True, True, True, False, False]
    assert np.isnan(audit.sites[3].score)
    assert "only one class" in audit.notes[0] and "fewer than 10 rows" in audit.notes[1]
    scores = [each.score for each in audit.sites[:3]]
    assert audit.scenarios["leave_site_out"].score == pytest.approx(np.mean(scores))
    assert all(each.interval for each in audit.scenarios.values())


@pytest.mark.parametrize("small", [2, 3, 9])
@pytest.mark.parametrize("classes", [0, 2])
def test_one_usable_site_gives_no_verdict(small, classes):
    model = LogisticRegression() if classes else Ridge(1e-6)
    audit = audited(model, *rows((150, small), classes))
    assert (audit.verdict, audit.calibration or "inconclusive") == ("inconclusive",) * 2
    assert "takes two sites" in audit.conclusion


def test_classes_that_follow_the_sites_are_refused():
    X, _, sites = rows()
    with pytest.raises(fw.FoldwiseError, match="Every site has only one class"):
        audited(LogisticRegression(), X, sites == "a", sites)


def test_a_model_that_fails_at_one_site_keeps_the_others():
    X, y, sites = rows((60, 60, 60, 12))
    audit = audited(KNeighborsRegressor(15), X, y, sites)
    assert audit.transfer.isna().sum(axis=1).tolist() == [0, 0, 0, 4]
    assert any("n_neighbors" in each for each in audit.notes)
    frame = pd.DataFrame({"x": X[:, 0], "kind": ["p", "q"] * 90 + ["r"] * 12})
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    audit = audited(make_pipeline(encoder, Ridge()), frame, y, sites)
    assert np.isfinite(audit.transfer.to_numpy()[:3, :3]).all()
    assert [each.averaged for each in audit.sites] == [True, True, True, False]


def test_a_model_that_always_fails_raises():
    X, y, sites = rows()
    X[::7, 0] = np.nan
    with pytest.raises(fw.FoldwiseError, match="imputer"):
        audited(Ridge(), X, y, sites)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csr_matrix, pl.DataFrame])
def test_containers(container):
    X, y, sites = rows()
    found, usual = (audited(Ridge(), each, y, sites) for each in (container(X), X))
    np.testing.assert_allclose(found.transfer, usual.transfer, rtol=1e-6)
    np.testing.assert_allclose(found.differences.shift, usual.differences.shift)


def test_a_search_that_cannot_see_the_sites_gets_a_note():
    assert "RidgeCV splits" in audited(RidgeCV(), *rows()).notes[0]
    assert "cv of its own" in audited(fw.Tuned(Ridge(), {"alpha": [1]}, cv=2), *rows()).notes[0]


def test_a_rerun_resumes_from_its_checkpoint(tmp_path):
    first = audited(Ridge(), *rows(), checkpoint=tmp_path)
    written = {each: each.stat().st_mtime_ns for each in tmp_path.glob("*/*")}
    assert audited(Ridge(), *rows(), checkpoint=tmp_path).to_dict() == first.to_dict()
    assert written and written == {each: each.stat().st_mtime_ns for each in tmp_path.glob("*/*")}


TASKS = [
    (Ridge(), 0, ["rmse", "r2"]),
    (LogisticRegression(), 2, ["auc", "ppv", "average_precision"]),
    (LogisticRegression(), 3, ["log_loss", "auc", "balanced_accuracy"]),
    (RidgeClassifier(), 2, None),
]


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([1, 2, 3, 6, 11, 30]), min_size=1, max_size=4),
    st.sampled_from(TASKS),
    st.sampled_from([None, 2, fw.folds(2, 2), fw.holdout(), fw.bootstrap(3)]),
    st.integers(0, 99),
)
def test_any_sizes_give_a_sound_result(sizes, task, cv, seed):
    model, classes, metric = task
    audit = audited(model, *rows((24, *sizes), classes, seed), metric=metric, cv=cv)
    assert json.loads(json.dumps(audit.to_dict(), allow_nan=False))["verdict"] in str(audit)
    for each in audit.each_metric():
        for record in (*each.scenarios.values(), *each.sites):
            if record.interval is not None:
                assert record.interval.low - 1e-9 <= record.score <= record.interval.high + 1e-9


def test_results_pickle_and_keep_users_text_as_text():
    X, y, sites = rows(classes=2)
    names = {"a": "$\\broken{$", "b": "_<b>hidden", "c": "\x1b[31mred"}
    audit = audited(LogisticRegression(), X, y, [names[each] for each in sites])
    audit = pickle.loads(pickle.dumps(audit))
    assert "\x1b" not in str(audit) and "<b>" not in audit._repr_html_()
    figure = figure_of(audit)
    figure.savefig(io.BytesIO(), format="svg")
    assert "AUC" in [each.get_title("left") for each in figure.axes]
    assert "_<b>hidden" in [each.get_text() for each in figure.axes[3].get_legend().get_texts()]
    for name in audit.parts:
        ax = Figure().subplots()
        assert audit.plot(ax, part=name) is ax and ax.has_data()


def test_the_command(command, auto_csv):
    options = [auto_csv, "--target", "mpg", "--site", "origin"]
    status, out, _ = command("audit", *options, "--material", "0.5")
    assert status == 0 and "Audit of 3 sites, 392 rows" in out and "displacement" in out
    status, _, err = command("audit", *options, "--features", "origin,weight")
    assert status == 2 and "'origin' is the site" in err
