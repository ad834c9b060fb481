"""A run stops for predictors that hold the outcome, and not for those that only predict it well."""

import numpy as np
import pandas as pd
import pytest

from foldwise import FoldwiseError
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles

N = 240


def measured(seed=0, n=N, others=3):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, others))).add_prefix("other")
    return table.assign(a=rng.normal(75, 12, n), b=rng.normal(1.7, 0.1, n), c=rng.normal(0, 9, n))


def stop(table, target="y", **roles):
    try:
        problem_of(table, Roles(target, **roles))
    except FoldwiseError as error:
        return str(error)
    return ""


FORMULAS = {
    "a": [lambda t: t.a * 2.2, lambda t: np.log(t.a), lambda t: np.tanh(t.a / 20 - 4) * 50],
    "a,c": [lambda t: t.a + t.c, lambda t: (t.a - t.c) / 2, lambda t: t.a * t.c],
    "a,b": [lambda t: t.a / t.b**2, lambda t: t.a * t.b],
    "a,b,c": [lambda t: t.a + t.b + t.c],
}


@pytest.mark.parametrize("decimals", [2, 12])
@pytest.mark.parametrize("others", [3, 400])
@pytest.mark.parametrize(("parts", "formula"), [(k, f) for k, fs in FORMULAS.items() for f in fs])
def test_restated_target_stops_the_run(parts, formula, others, decimals):
    table = measured(others=others).assign(y=formula).round(decimals)
    assert f"--exclude {parts}," in stop(table)
    assert stop(table, exclude=[parts]) == stop(table, features=[parts, "other0"]) == ""


@pytest.mark.parametrize("seed", range(5))
def test_formula_is_found_despite_coarse_rounding_gaps_and_slips(seed):
    table = measured(seed).assign(y=lambda t: t.a / t.b**2).round({"a": 0, "b": 2, "y": 1})
    table.loc[:2, "y"] *= 10
    table.loc[5:9, "a"] = table.loc[50:200, "c"] = np.nan
    assert "--exclude a,b," in stop(table)


def test_total_of_many_items():
    items = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (N, 30))).add_prefix("q")
    assert f"--exclude {','.join(items)}," in stop(
        measured().join(items).assign(y=items.sum(axis=1))
    )


def test_band_cut_from_the_target_stops_but_groups_that_differ_do_not():
    table = measured().assign(y=lambda t: t.pop("a"), low=lambda t: 1 * (t.y < 70))
    assert "--exclude low," in stop(table)
    assert stop(table.assign(y=table.y - 100 * table.low)) == ""


@pytest.mark.parametrize("seed", range(20))
def test_close_fit_with_noise_goes_on(seed):
    rng = np.random.default_rng(seed)
    table = measured(seed, rng.integers(25, 900), rng.choice([1, 20, 300])).round({"a": 0})
    slope, other = rng.choice([1, 2, 5, 10]), seed % 2 * 3 * table.c
    assert stop(table.assign(y=slope * table.a + other + rng.normal(size=len(table)))) == ""


def test_two_series_that_grow_are_only_an_open_point():
    grown = np.random.default_rng(0).exponential(size=(40, 2)).cumsum(axis=0)
    problem = problem_of(measured(n=40).assign(people=grown[:, 0], y=grown[:, 1]), Roles("y"))
    assert [each.option for each in problem.open_points] == ["--exclude people"]


def followed(time, status, labels=(0, 1)):
    event, end = np.random.default_rng(1).uniform([[0], [800]], 2000, (2, N)).round()
    ended = np.array(labels)[1 * (event < end)]
    return measured().assign(**{time: np.minimum(event, end), status: ended})


@pytest.mark.parametrize(
    ("time", "status", "labels"),
    [
        ("days", "event", (0, 1)),
        ("edrel", "rel", (0, 1)),
        ("time", "status", (1, 2)),
        ("months", "y", ("alive", "died")),
        ("Follow-up (years)", "stroke", ("no", "yes")),
        ("cvd_days", "cvd", (0, 1)),
        ("OS.time", "OS", (0, 1)),
        ("duration", "censored", (1, 0)),
    ],
)
def test_follow_up_time_stops_the_run(time, status, labels):
    table = followed(time, status, labels)
    assert f"{time!r} looks like the follow-up time" in stop(table, status)
    assert stop(table, status, exclude=[time]) == stop(table, status, features=[time, "a"]) == ""


@pytest.mark.parametrize(
    ("time", "status"),
    [
        ("age_years", "died"),
        ("years_employed", "loan_status"),
        ("time", "male"),
        ("length", "died"),
    ],
)
def test_other_lengths_of_time_go_on(time, status):
    assert stop(followed(time, status), status) == ""


@pytest.mark.parametrize(
    ("name", "status", "time"),
    [("gbsg", "event", "days"), ("rotterdam", "event", "days"), ("mgus2", "status", "months")],
)
def test_public_cohorts(reference_file, name, status, time):
    assert f"--exclude {time}," in stop(reference_file(f"{name}.csv"), status)
