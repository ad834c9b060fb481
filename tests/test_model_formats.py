"""Model files that earlier releases wrote open, and predict what those releases predicted.

The files in `saved_models` are never made again: a later release must read them as they are.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skops import io

import foldwise as fw

KEPT = Path(__file__).parent / "saved_models"
FILES = sorted(KEPT.glob("version_*/*.foldwise"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_kept_files_predict_as_they_did(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    found = fw.load_model(path).predict(path.with_name("new.csv"))
    pd.testing.assert_frame_equal(found.reset_index(drop=True), pd.DataFrame(expected), rtol=1e-9)


def test_kept_files_name_every_class_of_ours_that_version_1_could_hold():
    members = [each for each in FILES if each.match("version_1/skops_*")]
    names = set()
    for path in members:
        with np.load(path) as archive:
            record = json.loads(archive["model.json"])
            content = archive[record["foreign"]["content"]["$array"]].tobytes()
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
