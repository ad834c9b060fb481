"""A study that is stopped midway does only the rest, and gives the same numbers."""

import pytest
from long_jobs import JOBS

from foldwise.engine.execution.checkpoint import Checkpoint
from foldwise.engine.tasks import Work


@pytest.mark.parametrize("name", JOBS)
def test_no_finished_task_is_done_again(name, tmp_path, monkeypatch):
    done, work, save = [], Work.__call__, Checkpoint.save

    def counted(self, task):
        if type(self.paths[task.path]).__module__ != "foldwise.engine.paths.baseline":
            done.append(task)
        return work(self, task)

    def save_and_stop(self, key, result):
        save(self, key, result)
        if len(done) >= whole // 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Work, "__call__", counted)
    expected, whole = JOBS[name](n_jobs=1), len(done)
    done.clear()
    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        stopping.setattr(Checkpoint, "save", save_and_stop)
        JOBS[name](n_jobs=1, checkpoint=tmp_path)
    assert 0 < len(done) < whole
    assert JOBS[name](n_jobs=1, checkpoint=tmp_path) == expected
    assert len(done) == whole
