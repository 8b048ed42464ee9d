"""Where the work on a large table is done: here, unless remote.py puts it on a cluster's workers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import pairwise
from operator import add
from threading import Event
from typing import Any

from treecli.common.memory import trim_heap
from treecli.common.messages import Note
from treecli.common.threads import map_in_order, thread_count
from treecli.learn.monitor import Monitor

_KEPT_BYTES = 250e6  # of the memory limit: for the program, the rows in memory and the model
_BYTES_A_THREAD, _BYTES_A_READER = 40e6, 160e6


@dataclass(frozen=True)
class Host:
    """What a job is told of the machine that it runs on."""

    threads: int
    readers: int  # the threads that may read files at once
    advance: Callable[[int], None]  # by so many rows. It raises an error once the fit is given up
    note: Note
    stop: Event
    folder: str | None = None  # for files, if not the usual one
    resident_bytes: float = math.inf  # of those files, that may count as the process's memory
    kept: dict[str, object] = field(default_factory=dict)  # from one job to the next


Job = Callable[[Host], Any]
Reader = Callable[[range, Callable[[int], None], Note], Any]  # of some rows or files. Its results are joined by `+`


class Hosts(ABC):
    count: int

    @abstractmethod
    def run(self, jobs: Sequence[Job], instead: Callable[[int], Job] | None = None) -> list[Any]:
        """One job on each host. One that gives None has lost what it kept, and gets another job `instead`."""

    def read(self, reader: Reader, items: range) -> Any:
        """With the rows or files shared out, in order, among all the hosts' threads."""
        return reduce(add, self.run([partial(read_on_threads, reader, own) for own in shared_out(items, self.count)]))


class ThisMachine(Hosts):
    count = 1

    def __init__(self, jobs: int | None, memory: float, monitor: Monitor, note: Note) -> None:
        self._host = Host(*threads_within(thread_count(jobs), memory), monitor.advance, note, monitor.stop)

    def run(self, jobs: Sequence[Job], instead: Callable[[int], Job] | None = None) -> list[Any]:
        return [job(self._host) for job in jobs]


def threads_within(threads: int, memory: float) -> tuple[int, int]:
    """How many of them there is memory for: to go through blocks, and to read files."""
    room = memory - _KEPT_BYTES
    return max(int(min(threads, room / _BYTES_A_THREAD)), 1), max(int(min(threads, room / _BYTES_A_READER)), 1)


def shared_out(items: range, most: int) -> list[range]:
    """In about equal runs, of which none is empty."""
    count = max(min(most, len(items)), 1)
    return [items[start:end] for start, end in pairwise(len(items) * at // count for at in range(count + 1))]


def read_on_threads(reader: Reader, items: range, host: Host) -> Any:
    def read(own: range) -> Any:
        return reader(own, host.advance, host.note)

    found = reduce(add, map_in_order(read, shared_out(items, host.readers), host.readers, host.stop))
    trim_heap()
    return found
