"""The command, as someone with a spreadsheet uses it."""

import json
import shlex
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from foldwise.cli.app import app
from foldwise.cli.options import MODEL_NAMES
from foldwise.common.spelling import for_the_command, keyword
from foldwise.families import NAMED as MODELS
from foldwise.models.encoder import TableEncoder


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    return pd.DataFrame(
        {
            "x": x,
            "town": rng.choice(["a", "b"], 60, p=[0.7, 0.3]),
            "w": rng.uniform(1, 3, 60),
            "y": x + rng.normal(size=60),
        }
    )


@pytest.fixture
def assess(command, tmp_path):
    def run(table, options="", study="assess"):
        table.to_csv(tmp_path / "t.csv", index=False)
        line = shlex.split(options if "--target" in options else f"--target y {options}")
        status, out, err = command(study, tmp_path / "t.csv", "--json", "--jobs", 1, *line)
        return (json.loads(out) if status == 0 else status), err

    return run


def test_gaps_and_a_level_that_occurs_once_are_handled_in_each_fold(assess, table):
    table.loc[3, "town"], table.loc[[5, 9], "x"] = "once", np.nan
    steps = make_column_transformer(
        (SimpleImputer(strategy="median"), ["x", "w"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["town"]),
    )
    model = make_pipeline(steps, StandardScaler(), LinearRegression())
    expected = cross_val_predict(model, table, table.y, cv=PredefinedSplit(np.arange(60) % 4))
    result, _ = assess(table.assign(part=np.arange(60) % 4), "--fold-column part")
    assert result["score"] == pytest.approx(np.mean((expected - table.y) ** 2), rel=1e-9)


def test_encoder_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 4, 50), rng.normal(size=50), rng.integers(0, 2, 50)]
    X[rng.random(X.shape) < 0.2], X[-1, 0] = np.nan, 7
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    theirs = make_column_transformer(
        (SimpleImputer(strategy="median"), [1]),
        (make_pipeline(SimpleImputer(strategy="constant", fill_value=-1), encode), [0, 2]),
    )
    ours = TableEncoder([0, 2]).fit(X[:30])
    np.testing.assert_array_equal(ours.transform(X), theirs.fit(X[:30]).transform(X))


def test_rows_with_no_target_are_left_out_and_counted(assess, table):
    result, err = assess(table.assign(y=table.y.mask(table.index < 4)))
    assert result["n"] == 56
    assert "Left out 4 rows with no target" in result["notes"][0]
    assert "60 rows (56 used)" in err


def test_each_run_says_how_it_read_each_column(assess, table):
    _, err = assess(table.assign(x=table.x.mask(table.index < 2), id=range(60)), "--weight w")
    assert "numbers x (2 missing) categories town (2 labels) left out id (identifier)" in err
    assert "weight w (" in err


def test_names_in_another_case_and_with_commas(assess, table):
    expected, _ = assess(table, "--features x,town --weight w")
    renamed = table.rename(columns={"x": "Dose, mg"})
    result, _ = assess(renamed, "--target Y --features 'dose, MG,TOWN' --weight W")
    assert result["score"] == expected["score"]


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("--cv 5 --seed 3 --level 0.8", {"cv": 5, "random_state": 3, "level": 0.8}),
        ("--cv 4 --repeats 2", {"cv": fw.folds(4, 2)}),
        ("--cv LOO --metric mae,r2", {"cv": LeaveOneOut(), "metric": ["mae", "r2"]}),
        ("--cv Holdout --repeats 3", {"cv": fw.holdout(repeats=3)}),
        ("--cv bootstrap", {"cv": fw.bootstrap(200)}),
        ("--cv bootstrap --repeats 7", {"cv": fw.bootstrap(7)}),
        ("--group k", {"groups": np.arange(60) // 3}),
        ("--time k", {"time": np.arange(60) // 3}),
        ("--weight k", {"sample_weight": np.arange(60) // 3}),
    ],
)
def test_options_mean_what_the_keywords_do(assess, table, options, keywords):
    result, _ = assess(table.assign(k=np.arange(60) // 3), f"--features x {options}")
    expected = fw.assess(LinearRegression(), table[["x"]], table.y, **keywords).to_dict()
    assert result["score"] == pytest.approx(expected["score"], rel=1e-9)
    for end in ("low", "high") if expected["interval"] else ():
        assert result["interval"][end] == pytest.approx(expected["interval"][end], rel=1e-9)


def test_checkpoint_reaches_the_study(assess, table, tmp_path):
    assess(table, f"--model sklearn.svm:SVR --checkpoint {tmp_path / 'kept'}")
    assert any((tmp_path / "kept").iterdir())


def test_weights_reach_only_the_score_of_a_model_that_takes_none(assess, table):
    result, _ = assess(table, "--features x --model knn --values 5 --weight w --cv loo", "curve")
    near = cross_val_predict(KNeighborsRegressor(5), table[["x"]], table.y, cv=LeaveOneOut())
    assert result["scores"][0] == pytest.approx(np.average((near - table.y) ** 2, weights=table.w))
    assert "--weight counts in the scores only" in result["notes"][0]
    result, _ = assess(table, "--event '>0' --model lda --weight w")
    assert any("scores only" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target yy", "did you mean 'y'"),
        ("--features twn", "did you mean 'town'"),
        ("--features y", "is the target"),
        ("--group y", "is the target"),
        ("--exclude x,town,w", "No column is left"),
        ("--metric rsme", "did you mean 'rmse'"),
        ("--model rigde", "did you mean 'ridge'"),
        ("--model ridge --param alpa --values 1", "did you mean 'alpha'"),
        ("--model ridge --values 3..a", "--values can't read"),
        ("--model no_such_module:Model", "can't be loaded"),
        ("--model logistic", 'as with --event ">'),
        ("--cv 100", "100 .* 60"),
        ("--cv 1", "--cv is 1"),
        ("--cv bootstap", "did you mean 'bootstrap'"),
        ("--cv loo --repeats 2", "drop --repeats"),
        ("--repeats 0", "--repeats is 0"),
        ("--cv 3 --fold-column town", "fixes the folds"),
        ("--level 95", "--level is 95"),
        ("--seed -1", "--seed is -1"),
        ("--na 0", "names no column"),
        ("--event '>99'", "holds for no row"),
        ("--event '>x'", "can't be compared"),
        ("--target town --event c", "no class of 'town'"),
        ("--target town --na town=b", "only one class"),
        ("--target town --metric sensitivity", "--event b"),
        ("--target town --threshold 0.3", "--threshold needs .* --event"),
        ("--target town --metric auc --cv loo", "--cv 10 or --cv 5 --repeats 10"),
        ("--threshold 0.3", "--event and --threshold apply"),
        ("--weight x", "is no weight"),
        ("--weight town", "row 2 of 'town'"),
        ("--time town", "is no time"),
        ("--time w --cv loo", "with --time"),
        ("--sheet 2", "not a workbook"),
        ("--decimal x", "no decimal mark"),
        ("--dates ydm", "no order"),
        ("--encoding rot13", "no encoding"),
        ("--plot no/such/folder.png", "can't be written"),
    ],
)
def test_bad_input_gets_one_sentence_and_status_2(assess, table, options, message):
    status, err = assess(table, options)
    assert status == 2
    assert pd.Series([err.partition("Error: ")[2]]).str.contains(message)[0], err
    assert ". " not in err.partition("Error: ")[2]


def test_files_that_cannot_be_used(command, assess, table, tmp_path):
    (tmp_path / "empty.csv").touch()
    for name, message in (("empty.csv", "is empty"), ("absent.csv", "No such"), (".", "directory")):
        status, out, err = command("assess", tmp_path / name, "--target", "y")
        assert (status, out) == (2, "")
        assert message in err
    status, err = assess(table.assign(x=table.x.mask(table.index == 5, np.inf)))
    assert status == 2
    assert "Row 7 of 'x' is infinite" in err


def test_users_text_stays_text(command, table, tmp_path):
    names = ["<script>", "[red]$x$", "=1+1", "\x1b[2Jy"]
    labels = {"a": "\x1b]0;title\x07", "b": "event=1"}
    table.replace(labels).set_axis(names, axis=1).to_csv(tmp_path / "t.csv", index=False)
    status, out, err = command("assess", tmp_path / "t.csv", "--target", names[3])
    assert status == 0
    assert all(name in err for name in [*names[:3], "\\x1b[2Jy"])
    _, _, refusal = command("assess", tmp_path / "t.csv", "--target", names[1], "--event", "c")
    assert "event=1" in refusal
    assert not {"\x1b", "\x07"} & set(out + err + refusal)


def test_formula_in_a_workbook_is_not_evaluated(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["y", "x"])
    book.active.append([1, "=1+1"])
    book.active["B2"].data_type = "s"
    book.save(tmp_path / "t.xlsx")
    assert fw.read_table(tmp_path / "t.xlsx").x[0] == "=1+1"


def test_a_setting_is_spelled_as_its_reader_types_it():
    assert keyword("event", "very high") == "event='very high'"
    with for_the_command():
        assert keyword("event", "very high") == '--event "very high"'
        assert keyword("n_jobs") == "--jobs"


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from foldwise.cli.app import run; "
        "run(['--help']); run(['assess', '--help']); print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "--sheet" in words
    assert not {"sklearn", "pandas", "scipy", "matplotlib"} & set(words)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_the_options(shell):
    assert "fold-column" in app.generate_completion(shell=shell)


def test_help_and_page_name_every_model_and_option(command):
    page = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    options = {
        word.rstrip(".") for word in command("assess", "--help")[1].split() if word.startswith("--")
    }
    assert len(options) > 20
    assert [name for name in (*options, *MODELS) if f"`{name}" not in page] == []
    assert [name for name in MODELS if name not in MODEL_NAMES] == []
