"""Workers, progress, checkpoints and interruption."""

import errno
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from problems import linear
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.tree import ExtraTreeRegressor
from threadpoolctl import threadpool_info

import foldwise as fw
from foldwise.engine.execution import progress, workers

X, y = linear()
FITS = []


class Logged(Ridge):
    def fit(self, X, y):
        FITS.append(len(X))
        return super().fit(X, y)


class Reporter(RegressorMixin, BaseEstimator):
    """Predicts its process's number, or the native threads that it may use."""

    def __init__(self, what="process"):
        self.what = what

    def fit(self, X, y):
        threads = (
            max(pool["num_threads"] for pool in threadpool_info()) if self.what == "threads" else 0
        )
        self.found_ = threads or os.getpid()
        return self

    def predict(self, X):
        return np.full(len(X), self.found_)


@pytest.fixture
def eager_workers(monkeypatch):
    for name in ("COLD_START", "WARM_START", "WARM_UP"):
        monkeypatch.setattr(workers, name, 1e-9)


def test_workers_are_used_once_they_pay_and_keep_to_one_thread(eager_workers):
    assert set(fw.assess(Reporter(), X, y, n_jobs=2).predictions["prediction"]) - {os.getpid()}
    assert set(fw.assess(Reporter("threads"), X, y, n_jobs=2).predictions["prediction"]) == {1}
    assert set(fw.assess(Reporter(), X, y, n_jobs=1).predictions["prediction"]) == {os.getpid()}


def test_work_that_cannot_be_pickled_stays_here(eager_workers):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: X + lock.locked()), Reporter())
    assert set(fw.assess(model, X, y, n_jobs=2).predictions["prediction"]) == {os.getpid()}


def test_no_workers_while_they_would_not_pay(monkeypatch):
    monkeypatch.setattr(workers, "_start_up", lambda: 1e6)
    assert set(fw.assess(Reporter(), X, y, n_jobs=2).predictions["prediction"]) == {os.getpid()}


@pytest.mark.parametrize(
    "model",
    [
        ExtraTreeRegressor(),
        LGBMRegressor(n_estimators=4, subsample=0.7, subsample_freq=1, verbose=-1),
    ],
)
def test_same_numbers_for_any_n_jobs(model, eager_workers):
    frame, grid = pl.DataFrame(X), {"max_depth": [2, 2, 4]}
    one, two = (fw.curve(model, frame, y, grid, cv=3, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.fold_scores, two.fold_scores)
    np.testing.assert_array_equal(*one.fold_scores[:2])  # candidates share their split's seed


def test_progress_goes_to_standard_error_only_when_asked(capsys):
    fw.assess(Ridge(), X, y)
    assert capsys.readouterr() == ("", "")
    fw.assess(Ridge(), X, y, progress=True)
    out, err = capsys.readouterr()
    assert not out and "100%" in err


def test_slow_leave_one_out_says_how_long_it_will_take(capsys, monkeypatch):
    clock = iter(range(0, 10**6, 10))
    monkeypatch.setattr(progress, "perf_counter", lambda: next(clock))
    fw.assess(Logged(), X, y, cv="loo", n_jobs=1)
    assert capsys.readouterr().err.count("minutes. Leave-one-out has no shortcut") == 1


@pytest.mark.parametrize("cv", [10, "loo"])
def test_memory_mapped_single_precision_is_not_copied(cv, tmp_path):
    X, y = linear(200_000, 60)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    fw.curve(Ridge(), mapped, y, {"alpha": np.geomspace(1, 1e4, 30)}, cv=cv, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 2


def test_oversized_work_is_refused_before_it_starts():
    wide, y = linear(2_000, 100)
    with pytest.raises(fw.FoldwiseError, match="of polynomial features, past the limit"):
        fw.assess(make_pipeline(PolynomialFeatures(5), Ridge()), wide, y)
    with pytest.raises(fw.FoldwiseError, match="separate fits, past the limit"):
        fw.curve(Logged(), wide, y, {"alpha": range(6_000)}, cv="loo")


def run_logged(folder, X=X, model=None, **keywords):
    FITS.clear()
    keywords = {"cv": 4, "n_jobs": 1, "checkpoint": folder, "train": False} | keywords
    return fw.assess(model or Logged(), X, y, interval=None, **keywords).score, len(FITS)


def test_checkpoint_is_found_only_by_the_same_work(tmp_path):
    score, fits = run_logged(tmp_path)
    assert fits == 4 and run_logged(tmp_path, X.copy(), n_jobs=2) == (score, 1)  # one is redone
    changed = X.copy()
    changed[7, 1] += 1e-9
    assert run_logged(tmp_path, changed)[1] == 4
    assert run_logged(tmp_path, model=Logged(alpha=2))[1] == 4
    assert run_logged(tmp_path, random_state=1)[1] == 4


def test_checkpoint_notices_the_users_code(tmp_path):
    def model(source):
        names = {"__name__": "__main__"}
        exec(source, names)
        return make_pipeline(FunctionTransformer(names["f"]), Logged())

    sources = [
        "K = 2\ndef f(x): return x * K",
        "K = 3\ndef f(x): return x * K",
        "K = 2\ndef f(x): return x + K",
    ]
    assert [run_logged(tmp_path, model=model(each))[1] for each in sources * 2] == [4] * 3 + [1] * 3


class Shifted(Logged):
    def predict(self, X):
        return super().predict(X) + (float(os.environ["SHIFT"]) if self.alpha > 1 else 0)


def test_checkpoint_notices_what_no_code_shows(tmp_path, monkeypatch):
    def fits_and_scores(shift):
        monkeypatch.setenv("SHIFT", shift)
        FITS.clear()
        keywords = {"cv": 4, "train": False, "n_jobs": 1}
        kept = fw.curve(Shifted(), X, y, {"alpha": [1, 2]}, checkpoint=tmp_path, **keywords)
        fits, anew = len(FITS), fw.curve(Shifted(), X, y, {"alpha": [1, 2]}, **keywords)
        np.testing.assert_array_equal(kept.scores, anew.scores)
        return fits

    assert [*map(fits_and_scores, "0505")] == [8, 5, 2, 2]


def test_damaged_entries_are_recomputed(tmp_path):
    score, _ = run_logged(tmp_path)
    entries = [*max(tmp_path.iterdir(), key=lambda each: len([*each.iterdir()])).iterdir()]
    entries[0].write_bytes(entries[0].read_bytes()[:-9])
    entries[1].write_bytes(entries[2].read_bytes())
    assert run_logged(tmp_path) == (score, 3)


def test_nested_work_is_kept(tmp_path):
    tuned = fw.Tuned(Logged(), {"alpha": [1, 2]}, cv=2)
    assert [run_logged(tmp_path, model=tuned)[1] for _ in range(2)] == [20, 5]


def test_full_disk_costs_neither_the_result_nor_a_stray_file(tmp_path, monkeypatch):
    def fill(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    result = fw.assess(Ridge(), X, y, checkpoint=tmp_path)
    assert result.score == fw.assess(Ridge(), X, y).score
    assert sum("No space left" in note for note in result.notes) == 1
    assert not [each for each in tmp_path.rglob("*") if each.is_file()]


SCRIPT = """
import os, sys, time
import numpy as np
from sklearn.linear_model import Ridge
import foldwise as fw

FITS = []

class Stalling(Ridge):
    def fit(self, X, y):
        FITS.append(1)
        if len(FITS) == 4 and "stall" in sys.argv:
            print("stalled", flush=True)
            time.sleep(600)
        return super().fit(X, y)

X = np.random.default_rng(0).normal(size=(50, 3))
curve = fw.curve(Stalling(), X, X.sum(axis=1), {}, n_jobs=1, train=False, checkpoint="kept")
print(len(FITS), curve.scores[0])
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_stopped_runs_resume_and_may_share_a_folder(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    command = [sys.executable, "study.py"]
    for stop in (signal.SIGKILL, signal.SIGINT):
        with subprocess.Popen(
            [*command, "stall"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as study:
            assert study.stdout.readline() == b"stalled\n"
            study.send_signal(stop)
            assert study.wait(60) != 0
    assert len([*tmp_path.glob("kept/*/*")]) == 4
    with ThreadPoolExecutor() as pool:
        outputs = [
            *pool.map(lambda _: subprocess.check_output(command, cwd=tmp_path).split(), "ab")
        ]
    assert max(int(fits) for fits, _ in outputs) <= 6 and outputs[0][1] == outputs[1][1]
    assert len([*tmp_path.glob("kept/*/*")]) == 9


def test_fits_that_a_shortcut_hands_back_become_tasks_of_their_own(tmp_path):
    far, grid = X + 1e9, {"alpha": [1, 2]}
    first, again = (fw.curve(Ridge(), far, y, grid, cv=3, checkpoint=tmp_path) for _ in range(2))
    assert first.plan.fits == 8 and len([*tmp_path.glob("*/*")]) == 1 + 4
    np.testing.assert_array_equal(
        again.scores, fw.curve(Ridge(), far, y, grid, cv=3, shortcuts=False).scores
    )
