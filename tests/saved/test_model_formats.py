"""Model files that earlier releases wrote open, and predict what those releases predicted.

The files in `kept` are never made again: a later release must read them as they are.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from skops import io

import foldwise as fw
from foldwise.saved import archive

KEPT = Path(__file__).parent / "kept"
FILES = sorted(KEPT.glob("version_*/*.foldwise"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_kept_files_predict_as_they_did(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    found = fw.load_model(path).predict(path.with_name("new.csv"))
    pd.testing.assert_frame_equal(found.reset_index(drop=True), pd.DataFrame(expected), rtol=1e-9)


def test_the_current_version_has_kept_files():
    records = [json.loads(ZipFile(each).read("model.json")) for each in FILES]
    assert {each["version"] for each in records} == set(range(1, archive.VERSION + 1))


def test_a_version_1_model_refuses_nothing_new_and_can_be_saved_again(tmp_path):
    old, again = (KEPT / f"version_{n}" / "gaps_linear.foldwise" for n in (1, 2))
    strange = pd.read_csv(old.with_name("new.csv")).assign(dose="3 g", ward="annex")
    fw.load_model(old).save(tmp_path / "m")
    pd.testing.assert_frame_equal(
        fw.load_model(tmp_path / "m").predict(strange), fw.load_model(old).predict(strange)
    )
    with pytest.raises(fw.FoldwiseError, match="'dose' is in g, but was in mg"):
        fw.load_model(again).predict(strange)


def test_none_among_numbers_is_a_gap_only_for_version_1():
    old, new = (fw.load_model(KEPT / f"version_{n}" / "gaps_linear.foldwise") for n in (1, 2))
    rows = pd.read_csv(KEPT / "version_1" / "new.csv", dtype=str)
    worded, blank = (rows.assign(dose=[gap, *rows["dose"][1:]]) for gap in ("none", None))
    pd.testing.assert_frame_equal(old.predict(worded), old.predict(blank))
    with pytest.raises(fw.FoldwiseError, match="'none'"):
        new.predict(worded)


def test_kept_files_name_every_class_of_ours_that_version_1_could_hold():
    members = [each for each in FILES if each.match("version_1/skops_*")]
    names = set()
    for path in members:
        with np.load(path) as parts:
            record = json.loads(parts["model.json"])
            content = parts[record["foreign"]["content"]["$array"]].tobytes()
        names.update(io.get_untrusted_types(data=content))
    assert {name.removeprefix("foldwise.") for name in names if name.startswith("foldwise.")} == {
        "linalg.arnoldi.PolynomialBasis",
        "linalg.posterior.Posterior",
        "linalg.spline.Splines",
        "models.bayesian.BayesianLinear",
        "models.encoder.TableEncoder",
        "models.polynomial.OrthogonalPolynomial",
        "models.spline.SmoothingSpline",
        "models.subsets.BestSubset",
        "models.subsets.Stepwise",
    }
