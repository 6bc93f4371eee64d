import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

import algebra
from algebra.runtime import forks
from benchmarks.problems import cyclic, katsura

linux = pytest.mark.skipif(sys.platform != "linux", reason="forks on Linux only")


@pytest.fixture
def eager(monkeypatch):
    """Fork after the first item, whatever threads other tests have left, and leave no process behind."""
    processes, fork = [], os.fork
    monkeypatch.setattr(forks, "_SECONDS_FOR_A_COPY", 0)
    monkeypatch.setattr(forks, "can_share", lambda: True)
    monkeypatch.setattr(os, "fork", lambda: processes.append(fork()) or processes[-1])
    yield
    assert processes and not any(os.path.exists(f"/proc/{process}") for process in processes)


def shared(function, items, **options):
    return algebra.Job(workers=3, **options).map(function, items)


@linux
@pytest.mark.parametrize("count", [4, 5, 6, 100])
def test_copies_keep_the_order(eager, count):
    squares, processes = zip(*shared(lambda k: (k * k, os.getpid()), range(count)))
    assert squares == tuple(k * k for k in range(count)) and len(set(processes)) == 3


@linux
def test_an_endless_supply_stops_when_it_is_closed(eager):
    with closing(shared(str, itertools.count())) as texts:
        assert list(itertools.islice(texts, 5000)) == list(map(str, range(5000)))


@linux
@pytest.mark.parametrize("mishap", [lambda: os._exit(1), lambda: time.sleep(600)])
def test_the_work_of_a_dead_or_silent_copy_is_done_anyway(eager, monkeypatch, mishap):
    monkeypatch.setattr(forks, "_PATIENCE_SECONDS", 0.1)
    original = os.getpid()

    def negated(k):
        time.sleep(0.004)
        if k > 20 and os.getpid() != original:
            mishap()
        return -k

    assert list(shared(negated, range(40))) == [-k for k in range(40)]


@linux
def test_an_error_in_a_copy_reaches_the_caller(eager):
    with pytest.raises(ZeroDivisionError):
        list(shared(lambda k: 1 / (k - 2), range(9)))


@linux
def test_a_timeout_stops_the_copies(eager):
    with pytest.raises(algebra.TimeLimitReached):
        list(shared(lambda k: time.sleep(20 * (k == 2)), range(9), timeout=0.2))


@linux
def test_a_program_forks_only_while_it_has_no_other_thread_at_work():
    code = """
import threading
from algebra.runtime.forks import can_share
alone, done = can_share(), threading.Event()
threading.Thread(target=done.wait).start()
print(alone, can_share())
done.set()
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True False\n"


def test_threads_that_ran_ahead_stop_when_they_are_not_wanted():
    job, before = algebra.Job(workers=2), set(threading.enumerate())

    def endless_after_three(k):
        while k >= 3:
            job.checkpoint()
        return k

    with closing(job.map(endless_after_three, itertools.count(), algebra.Work.KERNELS)) as results:
        assert list(itertools.islice(results, 3)) == [0, 1, 2]
    assert set(threading.enumerate()) <= before


@linux
@pytest.mark.parametrize("threaded_work", [0, 10**12])
@pytest.mark.parametrize("equations", [katsura(5), cyclic(5), [*katsura(4)[:-1], "u0*u1 - 2^(1/3)*u2 + u3^2 = 1/7"]])
def test_the_answer_does_not_depend_on_the_workers(eager, monkeypatch, equations, threaded_work):
    monkeypatch.setattr("algebra.modular.images._MOSTLY_KERNELS", threaded_work)
    monkeypatch.setattr("algebra.bases.table._SMALL_BEZOUT_NUMBER", 0)
    answers = []
    for workers in 1, 3:
        result = algebra.solve(equations, workers=workers, seed=4, memory=algebra.Memory())
        answers.append([result.eliminant(result.unknowns[0]), *(solution.as_json() for solution in result)])
    assert answers[0] == answers[1]
