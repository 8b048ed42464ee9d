import _thread
import signal
import threading
import time

import pytest

from treecli.threads import map_in_order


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
