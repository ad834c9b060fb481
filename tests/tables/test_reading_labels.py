"""Reading keeps whatever tells two values apart, in every format."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldwise as fw
from foldwise.tables.parse.column import equals, positions_among
from foldwise.tables.parse.table import Table
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.roles import Roles
from foldwise.tables.read.load import load

N = 60
WRITERS = {
    "csv": lambda t, path: t.to_csv(path, index=False),
    "xlsx": lambda t, path: t.to_excel(path, index=False, engine="openpyxl"),
    "parquet": lambda t, path: t.to_parquet(path),
}


def table_of(cells, name="x", n=N):
    noise = np.random.default_rng(0).normal(size=(2, n)).round(2)
    return pd.DataFrame({"y": noise[0], "z": noise[1], name: (list(cells) * n)[:n]})


@pytest.fixture
def saved(tmp_path):
    def save(table, format="csv"):
        WRITERS[format](table, tmp_path / "table")
        return tmp_path / "table"

    return save


@pytest.fixture
def read(saved):
    def run(cells, name="x", format="csv", **options):
        column = fw.read_table(saved(table_of(cells, name), format), "y", **options)[name]
        return [None if pd.isna(cell) else cell for cell in column[: len(cells)]]

    return run


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["AA", "Aa", "aa"]),
        ("x", ["AaBb", "AABB", "aabb", "unknown"]),
        ("x", ["AB", "Ab", "aB", "ab"]),
        ("x", ["A", "a", "B", "b"]),
        ("x", ["k3Xq", "K3xQ", "p7Lm"]),
        ("x", ["EU", "NA", "AS"]),
        ("x", ["CR", "NA", None, "PD"]),
        ("country", ["DE", "NA", "US"]),
        ("x", ["00123", "123", "0124"]),
        ("patient", ["007", "008", None]),
        ("x", [str(2**62), str(2**62 + 1), None]),
        ("x", ["20-", "30-", "40-", "50-"]),
    ],
)
def test_labels_that_nobody_named_stay_apart(name, cells, format, read):
    assert read(cells, name, format) == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Male", "Male", "male", "MALE"], ["Male"] * 4),
        (["M", "M", "m", "F", "F", "f"], [*"MMMFFF"]),
        (["I", "II", "II", "ii", "III"], ["I", "II", "II", "II", "III"]),
        (["McKay", "McKay", "mckay"], ["McKay"] * 3),
        (["CR", "PD", "NA"], ["CR", "PD", None]),
        (["07", "7", "12"], [7, 7, 12]),
        (["12.50-", "80.25", "3"], [-12.5, 80.25, 3]),
    ],
)
def test_spellings_of_one_value_are_one(cells, expected, read):
    assert read(cells) == expected


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    "cells", [["250.0", "250.00", "250.1", "250.10"], ["1,10", "1,1", "1"], ["01", "1"], ["1.50"]]
)
def test_categories_are_not_numbers(cells, format, read):
    assert read(cells, format=format, categorical=["x"]) == cells


def test_na_among_codes_is_a_site_but_no_class(saved):
    path = saved(table_of(["US", "NA", "GB"]))
    assert len(problem_of(path, Roles("y", site="x")).y) == N
    assert problem_of(path, Roles("x", categorical=["x"])).outcome.classes.tolist() == ["GB", "US"]


def test_whole_codes_may_be_written_as_floats(read):
    assert read(["1", "1.0", "2"], categorical=["x"]) == [1, 1, 2]


@given(st.lists(st.from_regex(r"[0-9]{1,20}(\.[0-9]?[1-9]0?)?", fullmatch=True), min_size=2))
def test_as_many_groups_as_spellings(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "groups.csv"
    table_of(cells).to_csv(path, index=False)
    groups = problem_of(path, Roles("y", group="x")).descriptors["group"]
    assert pd.factorize(groups)[0].tolist() == pd.factorize(table_of(cells).x)[0].tolist()


def test_identifiers_differ_only_far_down_a_long_file(saved):
    table = table_of(map(str, range(100, 200)), "subject", n=30_000)
    table.loc[29_999, "subject"] = "00123"
    assert fw.read_table(saved(table), "y").subject.nunique() == 101


def test_long_identifiers_with_a_gap_in_typed_tables(saved):
    ids = [2**62, None, 2**62 + 1]
    frame = pl.DataFrame({"y": [1.0, 2, 3], "x": ids})
    frame.write_parquet(path := saved(table_of("a")))
    for data in (path, frame, frame.to_pandas(use_pyarrow_extension_array=True)):
        assert fw.read_table(data).x.dropna().tolist() == [str(ids[0]), str(ids[2])]


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    "cells", [["Male", "male", "NA", "?", None], ["1.1", "1.10"], ["none", "5", "12"], ["02", "3"]]
)
def test_verbatim_takes_cells_as_written(cells, format, read):
    assert read(cells, format=format, verbatim=["X"]) == cells


def test_verbatim_keeps_amounts_and_needs_a_real_column(read):
    assert read(["1.5", "-200", None], verbatim="x") == [1.5, -200, None]
    with pytest.raises(fw.FoldwiseError, match="no column 'xx'"):
        read(["a"], verbatim=["xx"])


def test_options_mean_the_label_that_is_spelled_so(read):
    column = pd.Series(["AA", "Aa", "aa"])
    assert equals(column, "Aa").tolist() == [False, True, False]
    assert read(["AA", "Aa", "aa"], na=["x=aa"]) == ["AA", "Aa", None]
    assert positions_among(pd.Series(["aa", "AA", "aA"]), column.tolist()).tolist() == [2, 0, -1]


def test_a_saved_models_labels_decide_what_a_cell_is(saved):
    def labels(cells, levels):
        table = Table.of(
            load(saved(table_of(cells))), kinds={"x": "category"}, levels={"x": levels}
        )
        return table.frame.x.fillna("gap").tolist()[: len(cells)]

    assert labels(["NA"], ["EU", "NA"]) == ["NA"]
    assert labels(["EU", "NA"], ["AS", "EU"]) == ["EU", "gap"]
    assert labels(["250.0"], ["250", "250.0"]) == ["250.0"]
    assert labels(["AB", "ab"], ["AB", "aB", "ab"]) == ["AB", "ab"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["none", *map(str, range(20))], "'none' in row .*--na x=none"),
        ([*map(str, range(20)), "50-"], "'50-' in row"),
        (["1", "2", "1,10", "2,3"], "'1,10' in row .*--categorical x"),
    ],
)
@pytest.mark.parametrize("format", WRITERS)
def test_a_cell_with_two_meanings_stops_the_run(cells, message, format, read):
    with pytest.raises(fw.FoldwiseError, match=message):
        read(cells, format=format)


def test_classes_that_are_one_number_are_asked_about(saved):
    path = saved(table_of(["1.1", "1.10", "1.2"]))
    with pytest.raises(fw.FoldwiseError, match=r"one number or two classes.*--categorical x"):
        problem_of(path, Roles("x"))
    assert problem_of(path, Roles("x", categorical=["x"])).outcome.classes.tolist() == [
        "1.1",
        "1.10",
        "1.2",
    ]


def test_pounds_in_a_code_page_are_read_or_asked_about(tmp_path):
    table_of(["£12", "£300"]).to_csv(path := tmp_path / "t.csv", index=False, encoding="cp1252")
    with pytest.raises(fw.FoldwiseError, match="--encoding cp1252"):
        fw.read_table(path)
    assert fw.read_table(path, encoding="cp1252").x[:2].tolist() == [12, 300]


@given(st.lists(st.decimals(-999, 999, places=3), min_size=1, max_size=20))
def test_four_byte_numbers_are_those_that_were_typed(typed):
    values = [float(each) for each in typed]
    assert load(pd.DataFrame({"x": values}, dtype="float32")).frame.x.tolist() == values


def test_four_byte_numbers_in_each_format(tmp_path):
    table = pd.DataFrame({"x": [5.7, 0.1, 123.45]}, dtype="float32")
    table.to_stata(tmp_path / "t.dta", write_index=False)
    table.to_parquet(tmp_path / "t.parquet")
    others = pl.from_pandas(table), table.astype("Float32"), table.astype("float32[pyarrow]")
    for data in (tmp_path / "t.dta", tmp_path / "t.parquet", *others):
        assert fw.read_table(data).x.tolist() == [5.7, 0.1, 123.45]


def test_declared_categories_stay_labels(tmp_path):
    codes = ["1", "2", "10"]
    pd.DataFrame({"x": pd.Categorical([1, 2, 10])}).to_parquet(tmp_path / "pandas")
    (enum := pl.DataFrame({"x": codes}, {"x": pl.Enum(codes)})).write_parquet(tmp_path / "polars")
    arrow = pa.table({"x": pa.array(codes).dictionary_encode()}).to_pandas(
        types_mapper=pd.ArrowDtype
    )
    for data in (tmp_path / "pandas", tmp_path / "polars", enum, enum.cast(pl.Categorical), arrow):
        assert fw.read_table(data).x.tolist() == codes


@pytest.mark.parametrize("kind", [pa.date32(), pa.date64(), pa.timestamp("s", "UTC")])
def test_arrow_dates(kind):
    days = pa.array([datetime.datetime(2024, 3, 1), None]).cast(kind)
    column = fw.read_table(pa.table({"x": days}).to_pandas(types_mapper=pd.ArrowDtype)).x
    assert column.tolist() == [pd.Timestamp("2024-03-01"), pd.NaT]


def test_serial_numbers_are_dates_under_such_a_name_or_among_dates(read):
    days = [pd.Timestamp("2023-07-16"), pd.Timestamp("2024-01-01 12:00")]
    assert read([45123, 45292.5], "visit_date") == days
    assert read(["45123", "2024-01-01 12:00"]) == days
    assert read([45123, 45292.5], "sales_to_date") == read([45123, 45292.5]) == [45123, 45292.5]
    assert read([2019, 2020], "date") == [2019, 2020]
