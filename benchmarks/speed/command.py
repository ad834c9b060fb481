"""Whole commands, against importing what any such program needs. 0.5× is twice as long."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.race import Race

ROOT = Path(__file__).parents[2]
HEART = ROOT.parent / "shared" / "data" / "heart_disease.csv"
ON_HEART = "--target num --event >0 --site site --categorical cp,restecg,slope,thal --na chol=0"


def python(*arguments):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [sys.executable, *arguments], cwd=folder, capture_output=True, check=True
            )
        return done.returncode

    return run


def race(work, times_as_long, *arguments):
    imports = {
        "importing sklearn.linear_model and pandas": python(
            "-c", "import sklearn.linear_model, pandas"
        )
    }
    return Race(work, python("-m", "foldwise", *arguments), imports, round(1 / times_as_long, 2))


def races():
    yield race("foldwise demo", 1.5, "demo")
    auto = ROOT / "examples" / "auto.csv"
    yield race("foldwise report, Auto", 10, "report", auto, "--target", "mpg", "--output", "r.html")
    if HEART.exists():
        yield race(
            "foldwise report, heart", 10, "report", HEART, *ON_HEART.split(), "--output", "r.html"
        )
