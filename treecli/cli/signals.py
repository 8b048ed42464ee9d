"""Ending the program at Ctrl-C, a kill or a hang-up, wherever it is."""

import os
import signal
import sys
import threading
import time

from treecli.common.signal_cleanup import run_clean_ups

_UNNAMED_DESCRIPTOR = 32  # past those that scripts use, so that a mistaken /dev/fd/4 is still an error


def exit_on_signals() -> None:
    for ending in signal.Signals:
        # nohup, or a shell's background, may have asked for one to be ignored.
        if ending.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _exit_at_once)
    _interrupt_waits_after_a_signal()


def _exit_at_once(number: int, _: object) -> None:
    """Clean up and exit, with no exception, since pandas and NumPy drop some and turn others into a TypeError."""
    run_clean_ups()
    os._exit(128 + number)


def _interrupt_waits_after_a_signal() -> None:
    """Python runs a handler between bytecodes, so a read that starts just after the signal would sleep through it."""
    if sys.platform == "win32":  # where no signal interrupts a wait
        return
    import fcntl

    def moved(descriptor: int) -> int:
        with open(descriptor, "rb", buffering=0):
            return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _UNNAMED_DESCRIPTOR)

    arrivals, announcer = map(moved, os.pipe())
    os.set_blocking(announcer, False)
    signal.set_wakeup_fd(announcer, warn_on_full_buffer=False)
    signal.signal(signal.SIGURG, lambda *_: None)
    main = threading.get_ident()

    def interrupt() -> None:
        os.read(arrivals, 1)
        while True:
            time.sleep(0.05)
            signal.pthread_kill(main, signal.SIGURG)

    threading.Thread(target=interrupt, daemon=True).start()
