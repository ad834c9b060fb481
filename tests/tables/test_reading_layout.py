"""The header is found or missed aloud, and a row is left out only on evidence."""

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.tables.parse.table import Table
from foldwise.tables.read.load import load


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("50,31,77\n40,6,52\n61,45,38\n33,90,64\n", "6"),
        ("50,31,77\n40,26,52\n61,45,88\n", "31"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n", "setosa"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n", "species"),
        ("Ann,34,170\nBo,51,182\nCy,29,165\n", None),
        ("red,flat,yes\nred,bell,no\nblue,flat,yes\n", "edible"),
    ],
)
def test_a_file_with_no_header_is_told_so(text, target, saved):
    with pytest.raises(fw.FoldwiseError, match=r"Row 1 .* add a header row"):
        fw.read_table(saved(text), target)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("0,1,2\n1,0,2\n2,2,1\n0,1,1\n", "2"),
        ("400,410,435\n0.1,0.2,0.3\n0.2,0.1,0.5\n", "435"),
        ("land,2000,2001,2002\nA,10,20,30\nB,9000,9100,9200\n", None),
        ("y,n\ny,1\nn,2\n", "y"),
    ],
)
def test_names_may_be_numbers_or_recur_as_labels(text, target, saved):
    assert ",".join(fw.read_table(saved(text), target)) == text.partition("\n")[0]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y\n$,,-\n1,2,3\n2,5,1\n3,1,8\n",
        "a, b, y\n1,2,3\n2,5,1\na, b, y\n3,1,8\n",
        'a,b,y\n1,ok,3\n2,"Seen.\nfever, cough, rash\nRest",1\n3,ok,8\n',
        'a,b,c,y\n1,ok,5,3\n2,"hot, red\nsore, dry, thin",6,1\n3,ok,7,8\n',
    ],
)
def test_valid_layouts(text, saved):
    assert fw.read_table(saved(text), "y").y.tolist() == [3, 1, 8]


def people(*last):
    rng = np.random.default_rng(0)
    names = [f"Kim {letter}" for letter in "abcdefghijklmnopqrst"] + list(last)
    return pd.DataFrame({"name": names, "age": rng.integers(20, 80, len(names))}).assign(
        y=rng.integers(0, 2, len(names))
    )


@pytest.mark.parametrize("last", [["Min", "Max"], ["Max"], ["Total"], ["Media", "Count", "Sum"]])
@pytest.mark.parametrize("columns", [["name", "age", "y"], ["name", "y"]])
def test_people_are_not_statistics(last, columns, saved):
    table = people(*last)[columns]
    assert fw.read_table(saved(table.to_csv(index=False))).name.tolist() == table.name.tolist()


@pytest.mark.parametrize("statistics", [["sum"], ["min", "max"], ["mean", "std", "median"]])
def test_statistics_under_a_person_called_max_are_left_out(statistics, saved):
    table = people("Max")
    footer = table[["age", "y"]].agg(statistics).round(2).reset_index(names="name")
    path = saved(pd.concat([table, footer]).to_csv(index=False))
    with pytest.warns(UserWarning, match="rows? 23"):
        assert fw.read_table(path).name.tolist() == table.name.tolist()
    assert len(Table.of(load(path), every_row=True).frame) == len(table) + len(footer)


def test_an_operation_called_total_is_no_subtotal(saved):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"op": rng.choice(["total knee", "partial"], 80), "y": rng.poisson(1, 80)})
    assert len(fw.read_table(saved(table.to_csv(index=False)))) == 80
