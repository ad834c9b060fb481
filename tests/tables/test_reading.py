"""However a table is saved, it reads as the clean file does, or the message names the cause."""

import csv
import gzip
import hashlib
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldwise as fw
from foldwise.tables.parse.numbers import number_in
from foldwise.tables.read import source
from foldwise.tables.read.load import load


@pytest.fixture
def read(tmp_path):
    def run(content, target="y", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return fw.read_table(path, target, **options)

    return run


@pytest.fixture(params=["auto", "heart"])
def clean(request, auto, reference_file):
    if request.param == "auto":
        return auto, "mpg"
    return pd.read_csv(reference_file("heart_disease.csv")), "num"


def same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_exact=True)


def text(table, **options):
    return table.to_csv(**{"index": False, **options})


def grouped(table, thousands, mark):
    def spelled(value):
        return f"{value:,}".translate(str.maketrans({",": thousands, ".": mark}))

    numbers = table.select_dtypes("number")
    return table.assign(**{n: numbers[n].map(spelled, na_action="ignore") for n in numbers})


def with_line(content, position, line):
    lines = content.splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


SAVED_AS = {
    "plain": text,
    "Windows": lambda t: text(t, lineterminator="\r\n").encode("utf-8-sig"),
    "old Mac": lambda t: text(t, lineterminator="\r"),
    "Unicode text": lambda t: text(t, sep="\t").encode("utf-16"),
    "bars": lambda t: text(t, sep="|"),
    "decimal commas": lambda t: text(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: text(t, decimal=","),
    "thousands commas": lambda t: text(grouped(t, ",", ".")),
    "thousands points": lambda t: text(grouped(t, ".", ","), sep=";"),
    "thousands spaces": lambda t: text(grouped(t, "\xa0", ","), sep=";"),
    "thousands apostrophes": lambda t: text(grouped(t, "'", "."), sep=";"),
    "padded quotes": lambda t: text(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padding": lambda t: text(t).replace(",", " , "),
    "title": lambda t: "Study data, final\n\nExported;today\n" + text(t),
    "separator line": lambda t: "sep=;\n" + text(t, sep=";"),
    "units": lambda t: with_line(text(t), 1, ",".join(["mm Hg"] * t.shape[1])),
    "empty rows": lambda t: with_line(text(t), 9, "  \n" + "," * (t.shape[1] - 1)) + "\n\n,,\n",
    "empty columns": lambda t: "".join(f",{line},,\n" for line in text(t).splitlines()),
    "header again": lambda t: with_line(text(t), 50, ",".join(t.columns)),
    "index": lambda t: t.to_csv(),
    "index saved twice": lambda t: t.reset_index(names="Unnamed: 0").to_csv(),
    "R": lambda t: t.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "question marks": lambda t: text(t, na_rep="?"),
    "spreadsheet errors": lambda t: text(t, na_rep="#DIV/0!"),
    "gzip": lambda t: gzip.compress(text(t).encode()),
    "Parquet": lambda t: t.to_parquet(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_ways_of_saving_give_the_clean_table(way, clean, read):
    table, target = clean
    same(read(SAVED_AS[way](table), target), table)


@pytest.mark.parametrize("way", ["title", "decimal commas", "units", "index", "R"])
def test_header_is_found_without_a_target(way, auto, read):
    same(read(SAVED_AS[way](auto), None), auto)


@pytest.mark.parametrize("label", ["Total", "Mean", None])
@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_totals_row_is_left_out_with_a_warning(label, statistic, clean, read):
    table, target = clean
    totals = table.select_dtypes("number").agg(statistic).round(2).to_dict()
    totals[table.select_dtypes("str").columns[0]] = label
    with pytest.warns(UserWarning, match=f"row {len(table) + 2}"):
        same(read(text(pd.concat([table, pd.DataFrame([totals])])), target), table)


def test_subtotals_are_left_out_but_a_label_with_that_word_is_not(read):
    rows = "a,1,2\na,2,5\na Total,3,7\ntotal knee,4,1\nb,5,1\nb Total,9,2\nc,1,1\n"
    with pytest.warns(UserWarning, match="rows 4 and 7"):
        assert read("site,y,x\n" + rows).y.tolist() == [1, 2, 4, 5, 1]


def test_footnote_is_left_out(auto, read):
    with pytest.warns(UserWarning, match="row 395"):
        same(read(text(auto) + "\nSource: StatLib, 1983\n", "mpg"), auto)


def write_xls(table, path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(table), *table.to_numpy(object).tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(str(path))


def write_ods(table, path):
    pytest.importorskip("odf")
    table.to_excel(path, index=False, engine="odf")


@pytest.mark.parametrize(
    "write",
    [
        lambda t, path: t.to_excel(path, startrow=2, startcol=1, engine="openpyxl"),
        lambda t, path: t.to_stata(path, write_index=False),
        lambda t, path: t.to_stata(path, write_index=False, version=118),
        lambda t, path: pyreadstat.write_sav(t, str(path)),
        write_xls,
        write_ods,
    ],
    ids=["xlsx", "Stata 114", "Stata 118", "SPSS", "xls", "ods"],
)
def test_formats_are_known_by_their_content(write, auto, tmp_path):
    write(auto[:40], tmp_path / "table")
    same(fw.read_table(tmp_path / "table", target="mpg"), auto[:40])


def test_value_labels_name_codes_but_not_the_ends_of_a_scale(tmp_path):
    table = pd.DataFrame({"sex": [1, 2, 1], "pain": [0, 5, 10]})
    labels = {"sex": {1: "male", 2: "female"}, "pain": {0: "none", 10: "worst"}}
    pyreadstat.write_sav(table, str(tmp_path / "t.sav"), variable_value_labels=labels)
    same(fw.read_table(tmp_path / "t.sav"), table.assign(sex=["male", "female", "male"]))


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_sheet_is_found_by_its_columns_or_chosen(read):
    first, second = [["x", "y"], [1, 2]], [["x", "y"], [3, 4]]
    codebook = [["column", "meaning"], ["x", "dose"], ["y", "response"]]
    assert read(workbook(About=codebook, Data=first)).y.tolist() == [2]
    both = workbook(First=first, Second=second)
    with pytest.raises(fw.FoldwiseError, match="'First' and 'Second'; choose one with --sheet"):
        read(both)
    assert read(both, sheet="second").y.tolist() == [4]
    with pytest.raises(fw.FoldwiseError, match="did you mean 'Second'"):
        read(both, sheet="secnd")


def test_workbook_cells_may_be_merged_or_stored_as_text(read):
    day = pd.Timestamp("2024-03-01")
    rows = [["site", "y", "seen"], ["A", 1.5, day], [None, "2,5", "2024-03-01"], ["B", 3, day]]
    expected = pd.DataFrame({"site": ["A", "A", "B"], "y": [1.5, 2.5, 3], "seen": [day] * 3})
    same(read(workbook(["A2:A3"], Data=rows)), expected)


def test_standard_input_and_checksum(auto, auto_csv, monkeypatch):
    packed = gzip.compress(auto_csv.read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    cells = load("-")
    same(cells.frame.reset_index(drop=True), auto)
    assert cells.source.checksum == hashlib.sha256(packed).hexdigest()


@pytest.mark.parametrize(
    ("name", "label", "encoding"),
    [("Größe", "Zürich", "cp1252"), ("возраст", "Москва", "cp1251"), ("年齢", "東京です", "cp932")],
)
def test_encodings(name, label, encoding, read):
    table = read((f"{name};site\n" + f"1;{label}\n" * 30).encode(encoding), name)
    assert table.site[0] == label


def test_encoding_can_be_given(read):
    assert read("y,n\n1,Łódź\n".encode("cp852"), encoding="cp852").n[0] == "Łódź"


def test_spellings_of_a_label_are_one_label(read):
    cells = ["Male", "Male", " male ", "MALE.", "Zu\u0308rich", "Zürich", "None", " ", "n/a"]
    labels = read("y,x\n" + "".join(f"1,{cell}\n" for cell in cells)).x
    assert labels.fillna("gap").tolist() == [*["Male"] * 4, *["Zürich"] * 2, "None", "gap", "gap"]


def test_target_is_spelled_as_it_was_asked_for(read):
    assert list(read("Blood Pressure,X\n1,2\n", "blood_pressure")) == ["blood_pressure", "X"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200.50", "$3", "($4)"], [1200.5, 3, -4]),
        (["12,5 €", "1.300,0 €"], [12.5, 1300]),
        (["5%", "12.5 %"], [0.05, 0.125]),
        (["−3", "４.５", "2-", "1e3", "-"], [-3, 4.5, -2, 1000, np.nan]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        ([f"{n} kg" for n in range(60, 75)], list(range(60, 75))),
    ],
)
def test_written_numbers(cells, expected, read):
    table = read("y\tx\n" + "".join(f"1\t{cell}\n" for cell in cells))
    np.testing.assert_array_equal(table.x, expected)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (",", ",")]),
)
def test_every_float_is_read_exactly(tmp_path_factory, values, style):
    table = pd.DataFrame({"y": [0.5, *values], "x": "a"})
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    table.to_csv(path, index=False, sep=style[0], decimal=style[1])
    assert fw.read_table(path, "y").y.tolist() == table.y.tolist()


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_agree_with_decimal(value, marks):
    written = f"{value:,}".translate(str.maketrans(",.", marks))
    assert number_in(written).under(marks[1]) == float(value)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y %I:%M %p"),
        *("%d-%b-%y", "%B %d, %Y", "%d %B %Y", "%d%b%Y", "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%SZ"),
    ],
)
def test_dates_agree_with_strftime(form, read):
    days = pd.Series(pd.date_range("1965-01-01", "2030-01-01", freq="997D"))
    assert (read(text(pd.DataFrame({"y": 1, "x": days.dt.strftime(form)}))).x == days).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,x\n1,7\n2,<5\n3,8\n", r"'<5' in row 3 of 'x'.*--na \"x=<5\""),
        ("t\n\ny,x\n1,7\n\n2,1O\n3,8\n", r"'1O' in row 6 of 'x'"),
        ("y,x\n1,5%\n2,6%\n3,0.5\n", r"'0.5' in row 4"),
        ("y;x\n1,234;1\n2,345;2\n", "'1,234' in row 2.*--decimal"),
        ("y;x\n1.234;1\n2.345;2\n", "'1.234' in row 2.*--decimal"),
        ('y,x\n"1,234",1.5\n"2,345",2\n"12,34",2\n', "correct '12,34' in row 4"),
        ("y,x\n1,01/02/2024\n2,03/04/2024\n", "'01/02/2024' in row 2.*--dates"),
        ("y,x\n1,13/02/2024\n2,14/02/2024\n3,02/15/2024\n", "'02/15/2024' in row 4"),
        ("y,x\n1,2\n3,4,5\n", "Row 3 .* 3 cells under 2"),
        ("y,x\n" + "1,2\n" * 30_000 + "3,4,5\n", "Row 30002 .* 3 cells under 2"),
        ('y,x,n\n1,2,"a\n3,4,b\n', "quote.* row 2"),
        ('y,n,x,z\n1,"a,2,2\n3,b",4,4\n', "quote.* row 2"),
        ("y,x,y\n1,2,3\n", "Several columns are named 'y'"),
        ("1,2\n3,4\n", "add a header row"),
        ("yy,x\n1,2\n", "did you mean 'yy'"),
        ("y,x\n", "no rows"),
        (" \n", "is empty"),
        ('[{"y": 1}]', "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1", "not a table"),
        (b"PK\3\4broken", "damaged"),
        (b"PAR1broken", "damaged"),
        (b"$FL2broken", "damaged"),
        (gzip.compress(b"y,x\n1,2\n", mtime=0)[:-6], "damaged"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_ambiguous_or_broken_is_named(content, message, read):
    with pytest.raises(fw.FoldwiseError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert read("y;x\n1.234;1\n", decimal="comma").y[0] == 1234
    assert read("y;x\n1.234;1\n", decimal=".").y[0] == 1.234
    assert read("y,x\n1,01/02/2024\n", dates="dmy").x[0].month == 2
    assert read("y,x\n1,01/02/2024\n", dates="mdy").x[0].month == 1
    assert read("y,x,z\n1,01/02/2024,01/30/2024\n").x[0].month == 1
    stray = "y,x\n1,7\n2,<5\n3,8\n"
    np.testing.assert_array_equal(read(stray, na=["x=<5"]).x, [7, np.nan, 8])
    assert read(stray, categorical=["x"]).x.tolist() == ["7", "<5", "8"]


def test_short_row_is_pointed_out(read):
    with pytest.warns(UserWarning, match="fewer cells .* row 3"):
        read("y,x,z\n1,2,3\n3,4\n5,6,7\n")


def test_long_file_is_read_as_a_short_one(read):
    n = 300_000  # past pandas' pieces, and past the rows that are looked at first
    times = pd.Series(pd.date_range("2020-01-01", periods=n, freq="min"))
    table = pd.DataFrame({"y": 1, "code": "007", "seen": times, "x": "1"})
    table.loc[n - 1, ["code", "x"]] = "A07", "<5"
    with pytest.raises(fw.FoldwiseError, match=f"'<5' in row {n + 1}"):
        read(content := text(table), exclude=["code"])
    table = read(content, categorical=["code"], exclude=["x"])
    assert set(table.code) == {"007", "A07"}
    assert (table.seen == times).all()


def test_files_past_the_limits_are_refused(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(source.MOST_BYTES + 1)
    with pytest.raises(fw.FoldwiseError, match="limit of 2 GB"):
        fw.read_table(tmp_path / "huge.csv")
    with pytest.raises(fw.FoldwiseError, match="100,000 columns"):
        read("y" + ",x" * source.MOST_COLUMNS + "\n1\n")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.getinfo("sheet.xml").file_size = source.MOST_UNPACKED_BYTES + 1
    with pytest.raises(fw.FoldwiseError, match="unpacked, is larger"):
        read(stream.getvalue())
    monkeypatch.setattr(source, "MOST_UNPACKED_BYTES", 10_000)
    with pytest.raises(fw.FoldwiseError, match="unpacked, is larger"):
        read(gzip.compress(b"y,x\n" * 2_000) * 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.text('y,;\t"\n\r 1.-/e%a\0é', max_size=40))
def test_no_text_crashes_the_reader(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"y,{content}".encode())
    try:
        assert "y" in fw.read_table(path, "y")
    except fw.FoldwiseError as error:
        assert str(error).endswith((".", "?"))


def test_csv_route_loads_no_other_format(auto_csv):
    code = "import sys, foldwise; foldwise.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, auto_csv], text=True).split()
    assert "pandas" in loaded
    assert not {"python_calamine", "pyreadstat", "pyarrow.parquet", "sklearn"} & set(loaded)
