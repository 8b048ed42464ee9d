"""Teams of threads that wait for each other by spinning, and that shrink while other programs want their cores.

A team goes at the pace of its slowest thread. So where one has to share a core, fewer threads are quicker.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import perf_counter, thread_time
from typing import TypeVar

from treecli.common.threads import thread_pool, wait_for

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SHARE = 0.7  # of its time that a thread with a core of its own spends running
_LEAST_SECONDS = 0.01  # a shorter run says too little
_MOST_PATIENCE = 32


class Crowding:
    """How many threads can have a core each, as far as the latest teams showed."""

    def __init__(self) -> None:
        self._cores, self._until, self._patience = 1, 0.0, 1

    def team_size(self, wanted: int, now: float) -> int:
        return min(wanted, self._cores) if now < self._until else wanted

    def record(self, running: list[float], start: float, end: float) -> None:
        """Take in how long each thread of a team ran. Each crowded run in a row doubles the wait for the next try."""
        seconds = end - start
        if len(running) == 1 or seconds < _LEAST_SECONDS:
            return
        if min(running) < _LEAST_SHARE * seconds:
            self._cores = min(max(int(sum(running) / seconds), 1), len(running) - 1)
            self._until, self._patience = end + self._patience * seconds, min(2 * self._patience, _MOST_PATIENCE)
        elif end >= self._until:
            self._patience = 1


CROWDING = Crowding()


def run_thread_team(
    share_out: Callable[[int], None],
    work: Callable[[int, Item], Result],
    after: Callable[[Item, Result], None],
    items: Iterable[Item],
    threads: int,
    stop: Event,
) -> None:
    """For each item, call `work` on up to so many threads at once, each with its rank. `after` gets rank 0's result.

    `share_out` is first told how many. None of them is the main one, which Ctrl-C could take out of the team.
    """

    def timed(rank: int, item: Item) -> tuple[Result, float]:
        start = thread_time()
        return work(rank, item), thread_time() - start

    def lead(pool: ThreadPoolExecutor) -> None:
        for item in items:
            start = perf_counter()
            size = CROWDING.team_size(threads, start)
            share_out(size)
            others = [pool.submit(timed, rank, item) for rank in range(1, size)]
            result, running = timed(0, item)
            CROWDING.record([running, *(other.result()[1] for other in others)], start, perf_counter())
            after(item, result)

    if threads == 1:
        for item in items:
            after(item, work(0, item))
        return
    with thread_pool(threads - 1, stop) as followers, thread_pool(1, stop) as leader:
        wait_for(leader.submit(lead, followers))
