"""Rows of one identifier, and copies of a row, stay in one fold without being asked."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold

import foldwise as fw
from foldwise.tables.problem.copies import originals
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles

PERSON = np.repeat(np.arange(40), 4)


def visits(**more):
    """Nothing predicts `y` in a new person, but `x` tells the people apart."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 40))[:, PERSON] + rng.normal(0, 0.001, (2, len(PERSON)))
    return pd.DataFrame({"patient_id": PERSON + 95, "x": x, "y": y}).assign(**more)


def copied():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3))[PERSON], columns=[*"aby"])


def groups(table, **roles):
    return problem_of(table, Roles("y", **roles)).descriptors.get("group")


def assert_same_groups(found, expected):
    np.testing.assert_array_equal(pd.factorize(found)[0], pd.factorize(expected)[0])


@pytest.fixture
def answer(command, tmp_path):
    def run(table, line):
        table.to_csv(tmp_path / "t.csv", index=False)
        name, *options = line.split()
        status, out, err = command(name, tmp_path / "t.csv", "--target=y", "--json", *options)
        assert status == 0, err
        return {key: value for key, value in json.loads(out).items() if key != "notes"}

    return run


@pytest.mark.parametrize(
    "line",
    [
        "assess",
        "assess --cv loo",
        "assess --cv holdout",
        "assess --cv rolling",
        "assess --cv bootstrap --repeats 9",
        "assess --exclude patient_id",
        "curve --model knn --cv 3",
        "compare --models linear --cv 3",
        "audit --site ward --cv 3",
    ],
)
def test_repeated_identifier_is_as_good_as_naming_it(answer, line):
    table = visits(ward=np.where(PERSON < 20, "east", "west"))
    found, named = answer(table, line), answer(table, f"{line} --group patient_id")
    assert found == named
    assert found != answer(table, f"{line} --group none")


@pytest.mark.parametrize("table", [visits(), copied()], ids=["identifier", "copies"])
def test_neighbours_no_longer_look_good_on_noise(answer, table):
    honest = answer(table, "assess --model knn --cv 5")
    assert honest["score"] > 0.8 * honest["baseline"]
    assert answer(table, "assess --model knn --cv 5 --group none")["score"] < honest["score"] / 2


@pytest.mark.parametrize("table", [visits(), copied()], ids=["identifier", "copies"])
@pytest.mark.parametrize("role", ["time", "fold_column"])
def test_users_splits_stand_with_an_open_point(table, role):
    problem = problem_of(table.assign(k=np.arange(len(table)) % 5), Roles("y", **{role: "k"}))
    assert "group" not in problem.descriptors
    assert {"--group patient_id", "--drop-duplicates"} & {e.option for e in problem.open_points}


def test_widest_of_nested_identifiers_is_taken_and_crossed_ones_are_asked_about():
    assert_same_groups(groups(visits(family_id=PERSON // 2)), PERSON // 2)
    crossed = visits(rater_id=np.arange(len(PERSON)) % 9)
    with pytest.raises(fw.FoldwiseError, match="--group patient_id or --group rater_id"):
        groups(crossed)
    assert_same_groups(groups(crossed, group="rater_id"), crossed.rater_id)


def test_rows_with_no_identifier_are_kept_and_stand_alone():
    table = visits(patient_id=np.where(PERSON < 2, np.nan, PERSON))
    assert_same_groups(groups(table), np.where(PERSON < 2, -1 - np.arange(len(PERSON)), PERSON))


def test_column_called_none():
    table = visits(none=PERSON // 4)
    assert_same_groups(groups(table, group="none"), PERSON // 4)
    assert groups(table, group="none", exclude=["none"]) is None
    assert groups(visits(), group="None") is None


def test_sites_that_number_their_own_patients():
    assert_same_groups(groups(visits(patient_id=PERSON % 20, at=PERSON // 20), site="at"), PERSON)


def test_audit_refuses_patients_who_are_at_every_site(command, tmp_path):
    table = visits(at=np.arange(len(PERSON)) % 2)
    assert_same_groups(groups(table, site="at"), PERSON)
    table.to_csv(tmp_path / "t.csv", index=False)
    status, _, err = command("audit", tmp_path / "t.csv", "--target=y", "--site=at")
    assert status == 2
    assert "are at different sites" in err


def test_copies_are_found_under_new_numbers_and_beside_few_features():
    assert_same_groups(groups(copied().assign(id=np.arange(len(PERSON)))), PERSON)
    coarse = copied().assign(y=PERSON % 3, c=PERSON % 2)
    assert_same_groups(groups(coarse, features=["c"]), PERSON)


def test_person_entered_twice_is_one_group():
    table = pd.concat([visits(), visits()[:4].assign(patient_id=7)])
    assert_same_groups(groups(table), np.append(PERSON, PERSON[:4]))


@pytest.mark.parametrize("seed", range(30))
def test_discrete_rows_that_agree_by_chance_are_not_copies(seed):
    rng = np.random.default_rng(seed)
    rows, columns, levels = rng.integers(200, 3000), rng.integers(2, 8), rng.integers(2, 5)
    latent = rng.normal(size=(rows, columns)) + seed % 3 * rng.normal(size=(rows, 1))
    table = pd.DataFrame((latent + levels / 2).clip(0, levels - 1).round())
    assert table.duplicated().any()
    np.testing.assert_array_equal(originals(table), np.arange(rows))


@pytest.mark.parametrize("seed", range(10))
def test_resampled_rows_are_traced_to_their_originals(seed):
    rng = np.random.default_rng(seed)
    cases = rng.normal(0, [12, 40, 20, 9, 0.5], (300, 5)).round()
    drawn = rng.integers(300, size=400)
    assert_same_groups(originals(pd.DataFrame(cases[drawn])), drawn)


@pytest.mark.parametrize(
    ("table", "keywords", "count", "words"),
    [
        (visits(), {"cv": 3}, 40, "were never split"),
        (copied(), {"cv": GroupKFold(3)}, 40, "Duplicate rows (120) were never split"),
        (visits(), {"cv": 3, "group": "none"}, None, "new rows like these"),
        (visits(), {"cv": KFold(3)}, None, "can be in training and in testing"),
    ],
)
def test_report_groups_and_says_so(table, keywords, count, words):
    report = fw.report(table, "y", models="linear", **keywords)
    assert report.data.groups == count
    assert words in report.html


def test_few_patterns_with_a_value_of_their_own_are_not_copies():
    pairs = np.random.default_rng(0).integers(2, size=(200, 2))
    table = pd.DataFrame(pairs).assign(difference=pairs[:, 0] - pairs[:, 1])
    np.testing.assert_array_equal(originals(table), np.arange(200))


def test_heart_disease_has_two_copies(reference_file):
    problem = problem_of(reference_file("heart_disease.csv"), Roles("num", event=">0", site="site"))
    assert problem.copies == 2
