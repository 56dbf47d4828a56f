import sys
import threading
import time

import pytest

import neurotour as nt
from neurotour._run import Run
from neurotour.core.errors import with_flags


class NotebookStream:
    __module__ = "ipykernel.iostream"

    def __init__(self, stream):
        self.write, self.flush, self.isatty = stream.write, stream.flush, stream.isatty


def slow_steps():
    for done in range(5):
        time.sleep(0.1)
        yield nt.Step(done / 4, 1234.5, lambda: None)


@pytest.mark.parametrize(("progress", "notebook"), [(True, True), (True, False), (False, True)])
def test_the_bar_shows_in_a_notebook_but_not_in_a_log_and_never_stops_the_run(
    capsys, monkeypatch, progress, notebook
):
    if notebook:
        monkeypatch.setattr(sys, "stderr", NotebookStream(sys.stderr))
    with nt.Run(progress=progress) as run:
        assert run.drive("stage", slow_steps()).fraction == 1 and run.stop_reason is None
    shown = capsys.readouterr().err
    assert ("stage" in shown and "1,234.5" in shown) if progress and notebook else shown == ""


def test_only_the_run_sets_its_stop_reason():
    run = nt.Run()
    with pytest.raises(AttributeError):
        run.stop_reason = "optimal"
    run.stop("optimal")
    assert run.stop_reason == "optimal" and run.stopping()


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_shared_tasks_run_once_each_and_come_back_in_order(threads):
    done = []
    with Run(threads=threads) as run:
        squares = run.share(lambda item: done.append(item) or item**2, range(200))
        assert list(squares) == [item**2 for item in range(200)]
        with pytest.raises(ZeroDivisionError):
            list(run.share(lambda item: 1 / item, [2, 1, 0]))
    assert sorted(done) == list(range(200))


def test_the_caller_takes_shared_tasks_while_the_other_thread_is_busy():
    release = threading.Event()
    with Run(threads=2) as run:
        blocked = run.share(release.wait, [30])
        assert set(run.share(lambda _: threading.current_thread(), range(3))) == {threading.current_thread()}
        release.set()
        assert list(blocked) == [True]


def test_shared_tasks_that_a_stop_has_dropped_still_give_their_results():
    with Run(threads=2) as run:
        naps = run.share(lambda seconds: time.sleep(seconds) or seconds, [0.02, 0, 0])
        run.stop("target")
        run.resume()
        assert list(naps) == [0.02, 0, 0]


def test_keywords_become_flags():
    message = 'Use `time_limit=5`, `decimal=","`, `cost=`, `bound=True` or `refine=False`.'
    assert with_flags(message) == "Use --time-limit 5, --decimal ,, --cost, --bound or --no-refine."
