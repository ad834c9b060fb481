"""Studies on a real Dask cluster, on loopback."""

import os
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from long_jobs import JOBS
from problems import linear
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

pytestmark = pytest.mark.xdist_group("cluster")
X, y = linear(300, 10)
GRID = {"alpha": [0.1, 10, 1000]}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


STUDIES = {
    "curve": partial(fw.curve, Ridge(), X, y, GRID, cv="loo"),
    "refit": partial(fw.assess, ExtraTreeRegressor(), X, y, cv=4),
    "nested": partial(fw.assess, fw.Tuned(Ridge(), GRID), X, y, cv=3),
    "bootstrap": partial(fw.assess, Ridge(), X, y, cv=fw.bootstrap(5)),
    "compare": partial(fw.compare, {"a": Ridge(), "b": ExtraTreeRegressor()}, X, y, cv=3),
    "size_curve": partial(fw.size_curve, Ridge(), X, y, cv=3),
    "chance_test": partial(fw.chance_test, ExtraTreeRegressor(), X, y, draws=9, cv=2),
    "chance_test at once": partial(fw.chance_test, Ridge(), X, y, draws=19),
    "audit": partial(fw.audit, Ridge(), X, y, sites=np.arange(300) % 3, cv=3),
    "coefficients": partial(fw.coefficients, Ridge(), X, y, method="bootstrap", draws=100),
    "bias_variance": partial(fw.bias_variance, Ridge(), fw.simulate.smooth(), GRID, repeats=5),
    "compare_designs": partial(fw.compare_designs, Ridge(), fw.simulate.smooth(), GRID, repeats=5),
}


@pytest.mark.parametrize("name", STUDIES)
def test_same_numbers_as_a_local_run(name, client):
    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = STUDIES[name]()
    assert tasks_done(client) != before
    assert remote.to_dict() == STUDIES[name]().to_dict()


@pytest.mark.parametrize("name", STUDIES)
def test_a_checkpoint_leaves_the_cluster_nothing_to_do(name, client, tmp_path):
    first = STUDIES[name](checkpoint=tmp_path)
    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        assert STUDIES[name](checkpoint=tmp_path).to_dict() == first.to_dict()
    assert tasks_done(client) == before


@pytest.mark.parametrize("name", ["several targets", "time to an event", "race", "encoded"])
def test_other_outcomes_and_paths_give_the_same_numbers(name, client):
    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = JOBS[name]()
    assert tasks_done(client) != before
    assert remote == JOBS[name]()


def test_data_is_sent_once_until_it_changes(client, monkeypatch):
    table, scatter, sent = X + 1, client.scatter, []

    def counting(value, **keywords):
        sent.append(isinstance(value, list) and value[0] is table)
        assert sent[-1] or len(value) < table.nbytes
        return scatter(value, **keywords)

    monkeypatch.setattr(client, "scatter", counting)
    with joblib.parallel_config(backend="dask"):
        first = [fw.assess(model, table, y).score for model in (ExtraTreeRegressor(), Ridge())]
        assert sum(sent) == 1
        table[:, 0] = 0
        assert fw.assess(Ridge(), table, y).score > first[1] and sum(sent) == 2


def test_command_takes_a_scheduler(client, command, auto_csv):
    arguments = ["assess", auto_csv, "--target", "mpg", "--json"]
    assert command(*arguments, "--scheduler", client.scheduler.address) == command(*arguments)


def test_a_worker_that_dies_during_a_nested_race_loses_nothing(client, tmp_path):
    fuse = str(tmp_path / "fuse")

    class Fatal(Ridge):
        def fit(self, X, y):
            with open(fuse, "ab", buffering=0) as fits:
                fits.write(b".")
                if fits.tell() == 12:
                    os._exit(9)
            return super().fit(X, y)

    with joblib.parallel_config(backend="dask"), client.as_current():
        remote = fw.assess(fw.Tuned(Fatal(), GRID, race=True), X, y, cv=5)
    assert Path(fuse).stat().st_size > 12
    local = fw.assess(fw.Tuned(Ridge(), GRID, race=True), X, y, cv=5, shortcuts=False)
    np.testing.assert_allclose(remote.fold_scores, local.fold_scores)
