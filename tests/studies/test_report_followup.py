"""The report for a time to an event, against independent estimates of risk."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from problems import followed
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

import foldwise as fw
from foldwise.studies.report.incidence import Incidence
from foldwise.views.report import page

ROLES = {"target": "status", "event": 1, "followup": "years", "models": "cox", "cv": 4}


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    monkeypatch.setattr(page, "svg_of", lambda *_: "<svg></svg>")


def cohort(n=240, competing=False, **more):
    X, y = followed(n, competing=competing)
    status = y["event"] + 2 * y["competing"] if competing else y["event"].astype(int)
    return pd.DataFrame(X).add_prefix("v").assign(years=y["followup"], status=status, **more)


def risk_by(time, rows, weights=None):
    rows = rows.assign(weight=1.0 if weights is None else weights)
    curve = CumIncidenceRight(rows["years"], rows["status"], freq_weights=rows["weight"])
    return np.r_[0, curve.cinc[0]][np.searchsorted(curve.times, time, side="right")]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.booleans(), st.booleans())
def test_the_risk_and_each_rows_influence_on_it(seed, ties, competing):
    _, y = followed(30, seed=seed, ties=ties, competing=competing)
    weights, time = np.random.default_rng(seed).uniform(0.5, 2, 30), np.median(y["followup"])
    status = y["event"] + 2 * y["competing"] if competing else y["event"].astype(int)
    rows = pd.DataFrame({"years": y["followup"], "status": status})
    found = Incidence(y["followup"], status == 1, status > 0, weights)
    assert found.by(time) == pytest.approx(risk_by(time, rows, weights))
    nudged = [
        Incidence(y["followup"], status == 1, status > 0, weights * (1 + 1e-6 * each)).by(time)
        for each in np.eye(30)
    ]
    slopes = (np.array(nudged) - found.by(time)) / 1e-6
    np.testing.assert_allclose(found._influence(time), slopes, atol=1e-6)


def test_copies_in_a_group_do_not_narrow_the_interval():
    _, y = followed(50)

    def bounds(rows):
        is_event = y["event"][rows]
        found = Incidence(y["followup"][rows], is_event, is_event, np.ones(len(rows)))
        return [found.bounds(time, rows, 0.95) for time in (0, 0.5)]

    np.testing.assert_allclose(bounds(np.repeat(np.arange(50), 3)), bounds(np.arange(50)))


def test_the_page_at_a_horizon_with_competing_events_and_weights():
    frame = cohort(competing=True, w=np.random.default_rng(1).uniform(0.5, 2, 240).round(2))
    report = fw.report(frame, **ROLES, competing=2, horizon=1, weight="w")
    found, (event, _) = report.risk_over_time, report.risk_over_time.curves
    np.testing.assert_allclose(event.risk, risk_by(found.times, frame, frame["w"]))
    assert event.at_risk.tolist() == [(frame["years"] >= each).sum() for each in found.times]
    assert report.classifier_curves[0].prevalence == pytest.approx(event.risk[found.place(1)])
    reverse = SurvfuncRight(frame["years"], frame["status"] == 0, freq_weights=frame["w"])
    assert report.followup.quartiles[1] == reverse.quantile(0.5)

    y = fw.survival(frame["years"], frame["status"], 1, 2)
    own = fw.assess(fw.Cox(), frame.iloc[:, :3], y, horizon=1, cv=4, sample_weight=frame["w"])
    assert report.headline.score == pytest.approx(own.score)
    groups, predicted = report.risk_groups, own.predictions["prediction"]
    for curve, (_, rows) in zip(groups.curves, frame.groupby(pd.qcut(predicted, 4)), strict=True):
        assert curve.risk[groups.place(1)] == pytest.approx(risk_by(1, rows, rows["w"]))
        assert curve.predicted == pytest.approx(np.average(predicted[rows.index], None, rows["w"]))
    for words in ("status = 1 by 1 year<", "Aalen-Johansen", "cause-specific", "about censoring"):
        assert words in report.html
    assert "class 1" not in report.html and "odds ratio" not in report.html
    texts = [each.get_text() for each in groups.plot(Figure().subplots()).texts]
    assert texts[:3] == ["At risk", "Lowest", "60"]
    assert not np.isin(frame["years"], found.times).any()


def test_without_a_horizon_it_ranks_and_gives_hazard_ratios(command, tmp_path):
    frame, file, output = cohort(), tmp_path / "cohort.csv", tmp_path / "page.html"
    frame.to_csv(file, index=False)
    options = "--target", "status", "--followup", "years", "--cv", "3", "--json"
    status, out, _ = command("report", str(file), *options, "--output", str(output))
    found, text = json.loads(out), output.read_text("utf-8")
    assert (status, found["headline"]["metric"]) == (0, "concordance")
    assert found["choice"]["model"] in ("cox", "ridge")
    assert "--horizon" in found["omitted"]["classifier_curves"]
    fit = PHReg(frame["years"], frame.iloc[:, :3], frame["status"], ties="efron").fit()
    np.testing.assert_allclose(found["coefficients"]["estimates"], fit.params, atol=1e-6)
    assert f">{np.exp(fit.params[0]):.2f}<" in text and "hazard ratio" in text
    early = [each["risk"][1] for each in found["risk_groups"]["curves"]]
    assert early[0] < early[-1]


def test_a_subgroup_has_its_own_censoring_and_no_score_beyond_its_follow_up():
    frame = cohort(300, arm=np.tile(["long", "thinned", "short"], 100))
    rng = np.random.default_rng(2)
    ends = np.select([frame["arm"] == "short", frame["arm"] == "thinned"], [0.3, 2], np.inf)
    ends = ends * rng.uniform(size=300)
    frame["status"] *= frame["years"] <= ends
    frame["years"] = np.minimum(frame["years"], ends)
    report = fw.report(frame, **ROLES, horizon=0.7, subgroups="arm", exclude="arm")
    found = {each.label: each for each in report.subgroups}
    assert [each.n for each in found.values()] == [100] * 3
    assert np.isnan(found["short"].scores["brier"].score)
    y = fw.survival(frame["years"], frame["status"])
    risks = fw.assess(fw.Cox(), frame.iloc[:, :3], y, horizon=0.7, cv=4).predictions["prediction"]
    rows = frame[frame["arm"] == "thinned"]
    curve = SurvfuncRight(rows["years"], 1 - rows["status"])
    places = np.searchsorted(curve.surv_times, np.minimum(rows["years"], 0.7))
    weights = ((rows["years"] > 0.7) | rows["status"]) / np.r_[1, curve.surv_prob][places]
    squares = ((rows["years"] <= 0.7) - risks[rows.index]) ** 2
    assert found["thinned"].scores["brier"].score == pytest.approx(np.mean(weights * squares))


def test_sites_are_audited_and_a_few_rows_form_no_groups():
    frame = cohort(centre=np.tile(["a", "b", "c"], 80))
    report = fw.report(frame, **ROLES, horizon=1, site="centre")
    assert [each.n for each in report.audit.sites] == [80] * 3
    small = fw.report(cohort(24), **ROLES, horizon=0.5)
    assert small.risk_groups is None and "too few events" in small.omitted["risk_groups"]
