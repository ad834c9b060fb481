from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from foldwise.cli import app

ROOT = Path(__file__).parent.parent
REFERENCE_DATA = ROOT.parent / "shared" / "data"

matplotlib.use("agg")
_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=40, **_COMMON)
settings.register_profile("thorough", max_examples=1500, **_COMMON)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def auto_csv():
    return ROOT / "examples" / "auto.csv"


@pytest.fixture
def auto(auto_csv):
    return pd.read_csv(auto_csv)


@pytest.fixture(scope="session")
def reference_file():
    """Find a public data set that the project may not redistribute, or skip the test."""

    def find(name):
        if not (REFERENCE_DATA / name).exists():
            pytest.skip(f"{name} is not part of the project")
        return REFERENCE_DATA / name

    return find


@pytest.fixture
def command(capsys):
    """Run the command in this process; return its exit status, output and error output."""

    def run(*arguments):
        status = 0
        try:
            app.run([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, " ".join(err.split())

    return run
