"""Each check finds its fault, names the remedy, and keeps quiet on a sound table."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise import FoldwiseError
from foldwise.tables.checks.giveaway import _wrong_by_cuts
from foldwise.tables.problem.copies import duplicated
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles

N = 200


def sound(seed=0, n=N):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 100, n),
            "chol": rng.normal(240, 40, n).round(),
            "cigarettes": rng.poisson(8, n) * rng.integers(0, 2, n),
            "change": rng.normal(0, 3, n).round(),
            "sex": rng.choice(["female", "male"], n),
        }
    )
    return table.assign(y=(table.age + rng.normal(0, 20, n) > 65).astype(int))


def points(table, **roles):
    problem = problem_of(table, Roles(**{"target": "y", **roles}))
    return {each.check: each.option for each in problem.open_points}


@pytest.mark.parametrize("seed", range(15))
def test_sound_table_has_no_findings(seed):
    assert problem_of(sound(seed), Roles("y")).notes == ()


def changed(column, rows, value):
    table = sound()
    table.loc[table.index[:rows], column] = value
    return table


@pytest.mark.parametrize(
    ("table", "check", "remedy", "settled_by"),
    [
        (
            sound().assign(seen=pd.date_range("2020-01-01", periods=N)),
            "time order",
            "--time seen",
            {"time": "seen"},
        ),
        (
            sound().assign(y=np.arange(N) % 8 == 0),
            "few events",
            "--features",
            {"features": ["age,sex"]},
        ),
        (sound().assign(y=np.arange(N) % 4), "integer target", '--event ">0"', {"event": ">0"}),
        (sound().assign(fever=["x", ""] * (N // 2)), "ticks", None, {"exclude": ["fever"]}),
    ],
)
def test_check_names_the_option_that_settles_it(table, check, remedy, settled_by):
    assert points(table) == {check: remedy}
    assert points(table, **settled_by) == {}


def test_what_cannot_predict_is_left_out_unless_asked_for():
    others = {
        "Nr.": np.arange(N) + 1,
        "mrn": np.arange(N) * 7919 % 10007,
        "remark": [f"seen by {'ab'[row % 2] * row}" for row in range(N)],
        "born": pd.to_datetime(np.arange(N) * 7919 % 10007, unit="D"),
        "country": "CH",
        "blank": np.nan,
    }
    table = pd.DataFrame(others).join(sound())
    problem = problem_of(table, Roles("y"))
    reasons = ["identifier", "identifier", "text", "date", "constant", "empty"]
    assert problem.left_out == dict(zip(others, reasons, strict=True))
    assert all(any(repr(name) in note for note in problem.remarks) for name in others)
    asked = problem_of(table, Roles("y", features=["mrn,born"]))
    np.testing.assert_array_equal(asked.X[:, 0], asked.X[:, 1])


def test_several_missing_codes_and_one_that_matches_nothing():
    table = changed("chol", 2, [0, 999])
    problem = problem_of(table, Roles("y", na=["chol=0,999", "age=990"]))
    assert problem.frame.chol.isna().tolist() == [True] * 2 + [False] * (N - 2)
    assert problem.notes == ("No cell of 'age' is '990', so that --na changed nothing.",)


def test_unreadable_cell_stops_only_a_run_that_uses_its_column():
    table = sound().astype({"chol": object})
    table.loc[4, "chol"] = "<5"
    with pytest.raises(FoldwiseError, match="'<5' in row 5 of 'chol'"):
        points(table)
    assert points(table, exclude=["chol"]) == points(table, features=["age"]) == {}


@pytest.mark.parametrize(
    "column",
    [
        {"age": np.arange(1, N + 1)},
        {"Depth (cm)": np.arange(N)},
        {"Index": np.random.default_rng(0).integers(20, 60, N)},
        {"Index": np.random.default_rng(0).choice(np.arange(3000, 30000), N, replace=False)},
        {"Index": np.resize(list("ABCDEFGHIJ"), N)},
        {"NO": np.random.default_rng(0).poisson(30, N)},
        {"zip": [f"z956{row % 30:02}" for row in range(N)]},
    ],
)
def test_real_predictor_is_not_an_identifier(column):
    problem = problem_of(pd.DataFrame(column).join(sound().drop(columns="age")), Roles("y"))
    assert problem.left_out == {}
    assert problem.descriptors == {}


@pytest.mark.parametrize(
    "column",
    [
        {"HouseNum": np.arange(N)},
        {"Index": np.random.default_rng(0).permutation(N)},
        {"index": np.arange(N) ** 2},
        {"Chick": np.sort(np.random.default_rng(0).integers(40, size=N))},
    ],
)
def test_column_that_numbers_rows_is_an_identifier(column):
    problem = problem_of(pd.DataFrame(column).join(sound()), Roles("y"))
    assert problem.identifiers == tuple(column)


@pytest.mark.parametrize("value", [1.5, "left"])
def test_column_filled_only_where_the_target_is_not(value):
    table = sound().assign(side=[value, None] * (N // 2), y=lambda t: t.y.where(t.index % 2 == 1))
    (point,) = (
        each for each in problem_of(table, Roles("y")).open_points if "side" in each.columns
    )
    assert "filled only in rows that are left out" in point.sentence
    with pytest.raises(FoldwiseError, match="filled only in rows"):
        problem_of(table[["side", "y"]].assign(id=range(N))[["id", "side", "y"]], Roles("y"))


@pytest.mark.parametrize("parts", [["day"], ["day", "month"], ["month", "day", "year"]])
def test_part_of_a_date_that_comes_round_is_not_offered_as_time(parts):
    dates = pd.date_range("2019-09-01", periods=N)
    assert "time order" not in points(sound().assign(**{n: getattr(dates, n) for n in parts}))
    assert points(sound().assign(day=np.arange(N) // 9))["time order"] == "--time day"


@given(st.lists(st.lists(st.sampled_from([0.0, 1.0, np.nan]), min_size=3, max_size=3), min_size=1))
def test_duplicated_agrees_with_pandas(rows):
    np.testing.assert_array_equal(duplicated(pd.DataFrame(rows)), pd.DataFrame(rows).duplicated())


@pytest.mark.parametrize("n", [N, 5_000])
@pytest.mark.parametrize(
    "leak",
    [
        lambda y, noise: (2 * y - 1) * noise,
        lambda y, noise: np.where(y, "treated", "sent home"),
        lambda y, noise: np.where(y, noise, np.nan),
        lambda y, noise: np.where(y, 2, np.where(noise > 0.5, 1, 3)),
    ],
    ids=["sign", "label", "filled", "code"],
)
def test_giveaway_stops_the_run_until_it_is_settled(leak, n):
    table = sound(n=n)
    table["today"] = leak(table.y, np.random.default_rng(1).random(n))
    with pytest.raises(FoldwiseError, match=r"'today' alone gives .* --exclude today"):
        points(table)
    assert "giveaway" not in points(table, exclude=["today"])
    assert "giveaway" not in points(table, features=["today", "age"])


def test_chance_explains_a_giveaway_in_a_wide_table():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 500))).add_prefix("g")
    table["y"] = table.g7 > table.g7.median()
    assert "giveaway" not in points(table)
    narrow = pd.concat([table, table.assign(g7=table.g7 + 1e-9)])[["g1", "g7", "y"]]
    with pytest.raises(FoldwiseError, match="'g7' alone"):
        points(narrow)


def test_chance_is_counted_in_groups():
    person = np.arange(N) // 50
    table = sound().assign(person=person, y=person // 2, height=160 + person)
    assert "giveaway" not in points(table, group="person")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1)), min_size=2, max_size=12))
def test_cuts_never_beat_a_full_search_and_find_every_separation(rows):
    x, y = np.array(rows).T
    least = min(
        np.sum(np.where(x < cut, *order) != y)
        for cut, order in product(range(7), permutations([0, 1]))
    )
    assert _wrong_by_cuts(x, y) >= least
    assert least > 0 or _wrong_by_cuts(x, y) == 0


@pytest.mark.parametrize(
    ("event", "expected"),
    [("MILD", [0, 1, 0]), ("!=none", [0, 1, 1]), ("mild,severe", [0, 1, 1]), ("=none", [1, 0, 0])],
)
def test_events_among_labels(event, expected):
    table = pd.DataFrame({"x": range(6), "y": ["none", "mild", "severe"] * 2})
    assert problem_of(table, Roles("y", event=event)).y.tolist() == expected * 2
