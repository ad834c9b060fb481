"""Table 1: its split by outcome, and the order of its labels."""

import numpy as np
import pandas as pd
import pytest

from foldwise.studies.report.description import description_of
from foldwise.studies.report.levels import by_meaning
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles

ORDERS = [
    "<=20|20-50|>50",
    "<5|5|6 to 10|10+|unknown",
    "under 18|18-64|65 or more",
    "< -5|-5 to 0|0 to 5|> 5",
    "(-inf, 2]|(2, 10]|(10, inf]",
    "[0,5)|[5,100)|[100,200)",
    "$900|$5,000|$20,000",
    "Low|Medium|High|Very_High|Other",
    "none|mild|moderate|severe",
    "never|former|current",
    "Stage I|Stage IIa|Stage IIb|Stage IV|Stage V|Stage IX",
    "none|dose 2|dose 10",
    "apple|Banana|cherry",
]


@pytest.mark.parametrize("order", ORDERS)
def test_labels_run_in_their_natural_order(order):
    labels, rng = order.split("|"), np.random.default_rng(0)
    assert all(by_meaning(rng.permutation(labels).tolist()) == labels for _ in range(5))


def described(frame, **roles):
    data = description_of(problem_of(frame, Roles("y", **roles)))
    return data, {each.name: each for each in data.characteristics}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=90), "size": rng.choice(["low", "high", "medium"], 90)}
    return pd.DataFrame(columns).assign(y=rng.choice(["no", "yes"], 90))


def test_each_outcome_is_described(frame):
    data, found = described(frame.astype({"size": "category"}))
    assert data.outcomes == frame["y"].value_counts().to_dict()
    assert found["size"].labels == ("low", "medium", "high")
    for place, (_, rows) in enumerate(frame.groupby("y"), 1):
        assert found["x"].spreads[place].quartiles[1] == pytest.approx(rows["x"].median())
        assert found["size"].spreads[place].counts[0] == (rows["size"] == "low").sum()


def test_a_declared_order_is_kept(frame):
    order = ("medium", "low", "high")
    frame["size"] = pd.Categorical(frame["size"], order)
    assert described(frame)[1]["size"].labels == order


def test_a_follow_up_is_split_by_how_it_ended(frame):
    frame = frame.assign(y=np.resize([0, 0, 0, 1, 1, 2], 90), days=frame["x"].abs() + 1)
    data, _ = described(frame.drop(columns="x"), followup="days", event=1, competing=2)
    assert data.outcomes == {"Event": 30, "Competing event": 15, "Censored": 45}


def test_a_few_rows_are_not_described_or_given_away_by_the_rest(frame):
    assert described(frame.assign(y=["yes"] * 9 + ["no"] * 81))[0].outcomes == {}
    frame.loc[frame.index[frame["y"] == "yes"][4:], "size"] = None
    total, *parts = described(frame)[1]["size"].spreads
    assert total.counts and [each.counts for each in parts] == [None, None]
