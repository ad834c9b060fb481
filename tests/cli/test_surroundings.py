"""The command ends with a sentence, or carries on, where the computer lets it down."""

import errno
import io
import shlex
import sys

import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError
from numba.core import caching

from foldwise import cli
from foldwise.cli.job import Job
from foldwise.linalg.compiled import kernel


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def test_redirected_output_is_utf_8_whatever_the_code_page(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(cli.gc, "freeze", lambda: None)
    monkeypatch.setattr(cli.app, "run", lambda: print("Łukasz", end=""))
    cli.main()
    assert stream.buffer.getvalue() == "Łukasz".encode()


@pytest.mark.parametrize(
    "error", [MemoryError(), OSError(errno.ENOMEM, "no"), TerminatedWorkerError("SIGKILL")]
)
def test_running_out_of_memory(command, auto_csv, monkeypatch, error):
    monkeypatch.setattr(Job, "recipe", failing(error))
    status, _, err = command("assess", auto_csv, "--target", "mpg")
    assert status == 1 and "memory" in err and "--jobs 1" in err


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (caching.CacheImpl, "__init__", RuntimeError("no locator available")),
        (caching.IndexDataCacheFile, "load", PermissionError()),
    ],
)
def test_kernels_run_without_their_cache(monkeypatch, owner, name, error):
    monkeypatch.setattr(owner, name, failing(error))
    monkeypatch.setattr(caching.IndexDataCacheFile, "save", failing(OSError(errno.ENOSPC, "full")))
    assert kernel(lambda x: x + 1)(1) == 2


def test_a_plot_format_that_needs_latex_is_refused_first(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, err = command("assess", "absent.csv", "--target", "y", "--plot", tmp_path / "p.pgf")
    assert status == 2 and ".pgf file can't be drawn here" in err


def test_the_hint_installs_into_the_running_environment(command, auto_csv, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    _, _, err = command("assess", auto_csv, "--target", "mpg", "--scheduler", "unused")
    words = shlex.split(err.partition("; run ")[2], posix=sys.platform != "win32")
    assert words == [sys.executable, "-m", "pip", "install", "distributed"]
