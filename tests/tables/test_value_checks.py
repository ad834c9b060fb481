"""Codes for gaps and for categories, and misspelt labels, are found; honest values are not."""

import numpy as np
import pandas as pd
import pytest

from foldwise import FoldwiseError
from foldwise.tables.checks.codes import codes_in
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.tables.read.cells import Reading

N = 200
CHECKS = {"missing codes", "integer codes", "misspelt label", "missing at a site"}


def changed(column="age", rows=0, value=0):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 100, N),
            "chol": rng.normal(240, 30, N).round(),
            "cigarettes": rng.poisson(8, N) * rng.integers(0, 2, N),
            "change": rng.normal(0, 3, N).round(),
            "sex": rng.choice(["female", "male"], N),
            "y": rng.normal(5, 1, N),
        }
    )
    table.loc[table.index[:rows], column] = value
    return table


def points(table, target="y", verbatim=(), **roles):
    problem = problem_of(table, Roles(target, **roles), reading=Reading(verbatim=verbatim))
    return {each.check: each.option for each in problem.open_points if each.check in CHECKS}


@pytest.mark.parametrize(
    ("table", "check", "remedy", "settled_by"),
    [
        (changed("chol", 20, 0), "missing codes", "--na chol=0", {"na": ["chol=0"]}),
        (changed("age", 1, 999), "missing codes", "--na age=999", {"na": ["AGE=999"]}),
        (changed("age", 5, 555), "missing codes", "--na age=555", {"verbatim": ["age"]}),
        (changed("cigarettes", 3, -9), "missing codes", "--na cigarettes=-9", {"na": ["*=-9"]}),
        (
            changed("change", 6, [-200, 998, 999] * 2),
            "missing codes",
            "--na change=-200 --na change=998 --na change=999",
            {"na": ["change=-200", "change=998", "change=999"]},
        ),
        (
            changed().assign(**{"pain type": np.arange(N) % 4}),
            "integer codes",
            '--categorical "pain type"',
            {"categorical": ["Pain_Type"]},
        ),
        (
            changed("chol", 50, np.nan).assign(hospital=np.repeat(list("abcd"), 50)),
            "missing at a site",
            "--exclude chol",
            {"exclude": ["chol"]},
        ),
        (changed("sex", 40, "M"), "misspelt label", None, {"exclude": ["sex"]}),
        (changed("sex", 1, "femal"), "misspelt label", None, {"na": ["sex=femal"]}),
    ],
)
def test_check_names_the_option_that_settles_it(table, check, remedy, settled_by):
    assert points(table) == {check: remedy}
    assert points(table, **settled_by) == {}


@pytest.mark.parametrize(
    ("name", "code"),
    [("y", -200), ("y", -1), ("y", 99.9), ("y", 500), ("chol", 0), ("change", -99), ("age", 9999)],
)
def test_a_code_in_the_target_stops_the_run(name, code):
    table = changed(name, 12, code)
    with pytest.raises(FoldwiseError, match=f"--na {name}={code},.*--verbatim {name}"):
        points(table, name)
    assert len(problem_of(table, Roles(name, na=[f"{name}={code}"])).y) == N - 12
    assert points(table, name, verbatim=[name]) == {}


def test_a_code_is_not_counted_as_no_event():
    with pytest.raises(FoldwiseError, match="--na y=9"):
        points(changed().assign(y=np.resize([0, 1, 0, 1, 9], N)), event="1")


def test_verbatim_on_the_command_line(command, tmp_path):
    changed("y", 12, -200).to_csv(path := tmp_path / "t.csv", index=False)
    assert command("assess", path, "--target", "y")[0] == 2
    assert command("assess", path, "--target", "y", "--verbatim", "sex,y")[0] == 0


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(6, 2, n).round(),
        lambda rng, n: rng.pareto(1, n).round(),
        lambda rng, n: rng.poisson(1.5, n),
        lambda rng, n: rng.negative_binomial(1, 0.2, n),
        lambda rng, n: rng.standard_t(2, n).round(),
        lambda rng, n: rng.gamma(2, 400, n) * (rng.random(n) < 0.9),
        lambda rng, n: rng.normal(40, 4, n).round() * (rng.random(n) < 0.6),
        lambda rng, n: np.minimum(rng.normal(80, 20, n).round(), 99),
        lambda rng, n: rng.choice([0, 1, 2, 5, 10, 50, 100], n),
    ],
)
def test_skewed_capped_and_zero_inflated_values_stop_nothing(draw):
    for seed in range(40):
        values = draw(np.random.default_rng(seed), 100 + 20 * seed).astype(float)
        assert not any(codes_in(values).values()), seed
