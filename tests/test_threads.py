import _thread
import os
import signal
import threading
import time

import pytest

from treecli.common.thread_teams import Crowding, run_thread_team
from treecli.common.threads import core_count, map_in_order, thread_count


def test_a_ctrl_c_that_wakes_no_wait_still_stops_the_threads():
    stop = threading.Event()

    def work(item):
        if item:
            time.sleep(0.2)
            _thread.interrupt_main()  # marks the signal as come, as when it lands just before a wait starts
        return stop.wait(20)

    told = []
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        list(map_in_order(lambda item: told.append(work(item)), [0, 1], 2, stop))
    signal.signal(signal.SIGINT, inherited)
    assert told == [True, True]


def test_a_ctrl_c_leaves_no_thread_of_a_team_waiting_for_the_others():
    stop, meeting, finished = threading.Event(), threading.Barrier(3), []

    def work(rank, item):
        if (rank, item) == (1, 2):
            _thread.interrupt_main()
            stop.wait(20)
        meeting.wait(20)

    def after(item, _):
        finished.append(item)
        if stop.is_set():
            raise InterruptedError

    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run_thread_team(print, work, after, range(9), 3, stop)
    signal.signal(signal.SIGINT, inherited)
    assert finished == [0, 1, 2]


@pytest.mark.parametrize(
    ("value", "expected"), [("1", 1), (" 3,2", 3), ("64", 8), ("0", 8), ("", 8), ("many", 8), ("-2", 8)]
)
def test_omp_num_threads_limits_the_threads_unless_jobs_are_given(value, expected, monkeypatch):
    monkeypatch.setattr("treecli.common.threads.core_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert (thread_count(None), thread_count(5)) == (expected, 5)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_the_threads_follow_a_changed_affinity(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores, before = os.sched_getaffinity(0), thread_count(None)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert thread_count(None) == 1
    finally:
        os.sched_setaffinity(0, cores)
    assert thread_count(None) == before


def test_the_workers_of_a_parallel_search_share_the_cores(monkeypatch):
    from joblib import Parallel, delayed

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert Parallel(n_jobs=-1)(delayed(thread_count)(None) for _ in range(core_count())) == [1] * core_count()


def test_a_crowded_team_shrinks_and_tries_again_ever_more_seldom():
    crowding = Crowding()
    crowding.record([1.0, 0.95, 1.0, 1.0], 0, 1)
    assert crowding.team_size(4, 1) == 4
    crowding.record([1.0, 0.5, 0.5, 0.6], 1, 2)
    assert (crowding.team_size(4, 2.5), crowding.team_size(4, 3)) == (2, 4)
    crowding.record([1.0, 0.5, 0.5, 0.6], 3, 4)
    crowding.record([1.0, 1.0], 4, 5)
    assert (crowding.team_size(4, 5.5), crowding.team_size(4, 6)) == (2, 4)
    crowding.record([1.0] * 4, 6, 7)
    crowding.record([1.0, 0.5, 0.5, 0.6], 7, 8)
    assert crowding.team_size(4, 9) == 4
