"""A status and its follow-up are read as the time to an event, and checked as one."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort

import foldwise as fw
from foldwise.common.spelling import for_the_command
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles


def read(table, **roles):
    with for_the_command():
        return problem_of(table, Roles(**{"target": "status", "followup": "days", **roles}))


def stop(table, **roles):
    with pytest.raises(fw.FoldwiseError) as caught:
        read(table, **roles)
    return str(caught.value)


def points(table, **roles):
    return " ".join(each.sentence for each in read(table, **roles).open_points)


def test_the_problem_holds_what_the_library_would_make():
    table = cohort(competing=True)
    problem = read(table, event="RELAPSED", competing="Died", horizon=700)
    expected = fw.survival(table["days"], table["status"], "relapsed", "died")
    np.testing.assert_array_equal(problem.y, expected)
    assert list(problem.frame) == ["age", "marker", "arm"]
    assert problem.keywords == {"horizon": 700}
    assert (problem.outcome.horizon, problem.outcome.has_competing) == (700, True)
    assert problem.findings == ()


@pytest.mark.parametrize(
    ("no", "yes", "event"),
    [
        (["No", "NO"], ["yes", "Yes "], None),
        ([False], [True], None),
        ([1], [2], 2),
        ([0], [1, 2], ">0"),
        ([0], [1, 2], [1, 2]),
        (["alive", "Alive"], ["DEAD", "dead"], "Dead"),
    ],
)
def test_a_status_may_be_written_in_many_ways(no, yes, event):
    table = cohort()
    written = np.where(table["status"], *(np.resize(each, len(table)) for each in (yes, no)))
    found = read(table.assign(status=written), event=event)
    np.testing.assert_array_equal(found.y, read(table).y)


def test_several_statuses_are_censored_only_when_the_user_says_so():
    table = cohort(competing=True)
    message = stop(table, event="relapsed")
    assert "--competing died" in message
    assert "--censored alive,died" in message
    y = read(table, event="relapsed", censored="alive,died").y
    np.testing.assert_array_equal(y, fw.survival(table["days"], table["status"] == "relapsed"))
    assert "also holds 'died'" in stop(table, event="relapsed", censored="alive")


@pytest.mark.parametrize(
    ("change", "roles", "words"),
    [
        ({"days": lambda t: t.days.mask(t.index == 4, -2)}, {}, "negative in row 5"),
        ({"days": lambda t: t.days.where(t.status == 1)}, {}, "or else to the last contact"),
        ({"days": lambda t: pd.to_datetime(t.days, unit="D")}, {}, "holds dates; give --followup"),
        ({"days": lambda t: np.where(t.days > 300, "long", "short")}, {}, "holds text"),
        ({"status": lambda t: t.status + 1}, {}, "--event 1 or --event 2"),
        ({"status": 0}, {}, "No row has the event"),
        ({"alive": lambda t: 1 - t.status}, {"target": "alive"}, "--event 0 or --event 1"),
        ({}, {"target": "marker"}, "which is no status"),
        ({}, {"event": 3}, "--event 3 matches no row"),
        ({}, {"competing": 1}, "two meanings"),
        ({}, {"horizon": 0.5}, "No event comes by the horizon"),
        ({}, {"horizon": 5000}, "The latest horizon that works"),
        ({}, {"followup": None, "horizon": 5}, "with --followup, or drop --horizon"),
        ({}, {"followup": None, "competing": 2}, "with --followup, or drop --competing"),
        ({}, {"features": ["age,DAYS"]}, "is the follow-up; take it out of --features"),
        ({}, {"time": "days"}, "is the follow-up; give --time another column"),
        ({}, {"followup": "status"}, "is the target; give --followup another column"),
    ],
)
def test_bad_input_gets_its_remedy(change, roles, words):
    assert words in stop(cohort().assign(**change), **roles)


def later(table):
    return table.days + table.status * np.random.default_rng(1).integers(900, size=len(table))


LEAKS = {
    "x,death": {"x": later, "death": lambda t: t.status * (t.index % 3 > 0)},
    "death": {"death": lambda t: t.status * (t.index % 3 > 0)},
    "years": {"years": lambda t: (t.days / 365.25).round(1)},
    "os_months": {"os_months": lambda t: later(t) / 30.4},
    "cause": {"cause": lambda t: pd.Series(["heart", "lung"] * 200).where(t.status == 1)},
    "at_one_year": {"at_one_year": lambda t: np.sin(t.age).where(t.days > 365)},
    "early": {"early": lambda t: t.status * (t.days <= 700)},
    "a,b": {"a": lambda t: t.index * 37 % 1009 + 9000, "b": lambda t: t.a + t.days},
}


@pytest.mark.parametrize("names", LEAKS)
def test_a_predictor_from_the_follow_up_stops_the_run(names):
    table = cohort().assign(**LEAKS[names])
    assert f"--exclude {names}," in stop(table, horizon=700)
    assert read(table, horizon=700, exclude=[names]).frame.shape[1] == 3
    assert read(table, horizon=700, features=[names]).frame.shape[1] == len(LEAKS[names])


@pytest.mark.parametrize("seed", range(5))
def test_what_is_known_at_the_start_goes_on(seed):
    table = cohort(seed=seed)
    ill = 1 * (table.marker > 0)
    table = table.assign(
        heart_failure=ill,
        smoking_status=1 * (table.marker > 0.5),
        os=np.where(table.marker > -0.5, "iOS", "Android"),
        duration=(np.exp(table.marker) * 100).round(),
        term=np.where(table.days > 700, 2000, np.resize([700, 2000], len(table))),
    )
    assert "follow-up" not in points(table, horizon=500)


def test_copies_agree_in_their_follow_up_too():
    table = cohort()
    assert read(pd.concat([table, table[:40]])).copies == 40
    assert read(pd.concat([table, table[:40].assign(days=lambda t: t.days + 1)])).copies == 0


def test_rows_that_join_late_are_refused():
    table = cohort().assign(tstart=lambda t: t.days // 2 * (t.index % 2))
    assert "followed from time 0" in stop(table)


def test_open_points():
    table = cohort()
    assert "by the horizon" in points(table, horizon=10)
    assert "Too few events" in points(table[:30])
    assert "1 or yes is taken" in points(table.rename(columns={"status": "cens"}), target="cens")
    assert "--na days=9999" in points(table.assign(days=table.days.mask(table.index < 5, 9999)))
    rare = table.assign(arm=table.arm.mask((table.status == 0) & (table.index < 20), "pilot"))
    assert "For 'arm' ('pilot')" in points(rare)
    assert "For 'first'" in points(table.assign(first=0 + (table.status == 0) * (table.index < 30)))
    by_time = table.sort_values("days").rename(columns={"days": "time"})
    assert points(by_time, followup="time") == ""


def test_a_follow_up_in_another_role_points_to_its_option():
    table = cohort()
    assert "add --followup days and a --horizon" in stop(table, followup=None)
    assert "drop it and add --followup days" in points(table, followup=None, time="days")
    assert "--target status --followup days" in points(table, followup=None, target="days")
    assert "looks like a follow-up time" in points(table.assign(dtime=later), time="dtime")
    entered = table.drop(columns="days").assign(day=range(len(table)))
    assert "follow-up" not in points(entered, followup=None, time="day")
