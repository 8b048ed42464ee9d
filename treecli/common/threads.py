"""Running GIL-free work on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from threading import Event
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # imported when a thread is needed, since it brings in logging and slows `show`
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(jobs: int | None) -> int:
    """`jobs`, or else all the cores that this process may use, but no more than OMP_NUM_THREADS.

    joblib sets that variable in its workers, so that a parallel search does not start every core's thread in each.
    """
    if jobs:
        return jobs
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # later numbers are for nested threads
    return min(int(asked) or core_count(), core_count()) if asked.isdecimal() else core_count()


def core_count() -> int:
    """How many cores this process may use now."""
    return _cores_for(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None)


@cache
def _cores_for(affinity: int | None) -> int:
    """joblib also reads a container's quota, which takes too long to repeat while the affinity stays the same."""
    import joblib

    return int(joblib.cpu_count())


@contextmanager
def thread_pool(jobs: int | None, stop: Event | None) -> Iterator["ThreadPoolExecutor"]:
    """A pool that, after an error or Ctrl-C, sets `stop` before it waits for the running work."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count(jobs)) as pool:
        try:
            yield pool
        except BaseException:
            if stop:
                stop.set()
            pool.shutdown(cancel_futures=True)
            raise


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None, stop: Event | None = None, lead: int = 1
) -> Iterator[Result]:
    """Like `map`, on threads. Each runs only `lead` items ahead, so memory stays flat and Ctrl-C is prompt."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (threads := thread_count(jobs)) == 1:
        yield from map(work, chain(first, items))
        return
    running: deque[Future[Result]] = deque()
    with thread_pool(jobs, stop) as pool:
        for item in chain(first, items):
            running.append(pool.submit(copy_context().run, work, item))
            if len(running) > lead * threads:
                yield wait_for(running.popleft())
        while running:
            yield wait_for(running.popleft())


def wait_for(future: "Future[Result]") -> Result:
    from concurrent.futures import wait

    while not future.done():
        wait([future], timeout=0.1)  # an endless wait sleeps through a Ctrl-C that comes just as it starts
    return future.result()


def run_in_slices(work: Callable[[slice], None], count: int, size: int, jobs: int | None) -> None:
    """Call `work` on slices that cover 0..count, none longer than `size`, evenly shared among the threads."""
    pieces = -(-count // size)
    if pieces > 1:
        pieces = min(count, -(-pieces // thread_count(jobs)) * thread_count(jobs))
    slices = (slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces))
    deque(map_in_order(work, slices, jobs), maxlen=0)
