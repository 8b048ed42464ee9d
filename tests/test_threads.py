import _thread
import signal
import threading
import time

import pytest

from treecli.common.threads import map_in_order, run_thread_team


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
        run_thread_team(work, after, range(9), 3, stop)
    signal.signal(signal.SIGINT, inherited)
    assert finished == [0, 1, 2]
