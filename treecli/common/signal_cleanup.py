"""What must be undone if a signal ends the program, which then skips every `finally`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_clean_ups: list[Callable[[], object]] = []


@contextmanager
def on_signal(clean_up: Callable[[], object]) -> Iterator[None]:
    """`clean_up` may run at any point in the block, so it must share no lock with it."""
    _clean_ups.append(clean_up)
    try:
        yield
    finally:
        _clean_ups.remove(clean_up)


def run_clean_ups() -> None:
    for clean_up in _clean_ups[::-1]:
        with suppress(Exception):  # as when the terminal has gone
            clean_up()
