"""A large table's shards on a Dask cluster: one on each worker, which reads its own rows from the files.

Each job is a Dask task that is tied to its shard's worker, since the shard is on that worker's disk. Dask does not
hold the shard as data, or it would spill it or copy it about. It holds a token, and the shard lasts as long as that.
"""

import math
import os
import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from threading import Event, Lock, Thread
from typing import Any, NamedTuple
from uuid import uuid4

from treecli.common.memory import lower_malloc_thresholds
from treecli.common.messages import Note, Spelling, current_spelling, spelling
from treecli.learn.cluster import ATTEMPTS, Cluster
from treecli.learn.monitor import Monitor
from treecli.learn.out_of_core.hosts import Host, Hosts, Job, threads_within

_TOPIC = "treecli-progress"
_REPORT_EVERY = 0.3  # seconds
_RUNNING_SHARE, _RESIDENT_SHARE = 0.7, 0.1  # of a worker's memory. Dask counts mapped pages too, and pauses it at 0.8
_TIME_FOR_A_SPARE = 6  # seconds to wait for a lost worker's successor, before another takes on a second shard


class _Message(NamedTuple):
    job: Job
    spelling: Spelling
    fit: str  # its name, by which the client knows reports of its own progress
    token: str  # its key


class Workers(Hosts):
    def __init__(self, cluster: Cluster, monitor: Monitor, note: Note) -> None:
        self._cluster, self._note, self._name = cluster, note, uuid4().hex
        self._workers = sorted(cluster.workers())
        self.count = len(self._workers)
        self._tokens = [cluster.submit(worker, int) for worker in self._workers]

        def advance(event: tuple[float, Any]) -> None:
            if event[1][0] == self._name and not monitor.stop.is_set():
                monitor.advance(event[1][1])

        cluster.client.subscribe_topic(_TOPIC, advance)

    @staticmethod
    def can_read(cluster: Cluster, paths: Sequence[str]) -> bool:
        """Whether every worker has these very files."""
        found = cluster.client.run(_sizes, list(paths), workers=list(cluster.workers()))
        return bool(paths) and all(list(sizes) == _sizes(paths) for sizes in found.values())

    def run(self, jobs: Sequence[Job], instead: Callable[[int], Job] | None = None) -> list[Any]:
        todo, results = dict(enumerate(jobs)), dict[int, Any]()
        for _ in range(2 * ATTEMPTS):
            futures = {at: self._submit(at, job) for at, job in todo.items()}
            for at, future in futures.items():
                if (reply := self._cluster.result(future, self._workers[at])) is None:
                    self._move(at)
                    continue
                results[at], notes = pickle.loads(reply)
                for text in notes:
                    self._note(text)
            todo = {at: job for at, job in todo.items() if results.get(at) is None}
            if not todo:
                return [results[at] for at in range(len(jobs))]
            todo = {at: instead(at) for at in todo} if instead else todo
        raise self._cluster.keeps_dying()

    def _submit(self, at: int, job: Job) -> Any:
        """As bytes, in which arrays stay aligned and Dask has nothing to look through."""
        token = self._tokens[at]
        message = _Message(job, current_spelling(), self._name, token.key)
        return self._cluster.submit(self._workers[at], _run_job, pickle.dumps(message), token)

    def _move(self, at: int) -> None:
        """To the worker with the fewest shards."""
        others, deadline = self._workers[:at] + self._workers[at + 1 :], time.monotonic() + _TIME_FOR_A_SPARE
        while set(self._cluster.workers()) <= set(others) and time.monotonic() < deadline:
            time.sleep(0.2)
        worker = min(sorted(self._cluster.workers()), key=others.count)
        self._workers[at], self._tokens[at] = worker, self._cluster.submit(worker, int)


def _sizes(paths: Sequence[str]) -> list[int]:
    return [os.path.getsize(path) if os.path.isfile(path) and os.access(path, os.R_OK) else -1 for path in paths]


class _Lease:
    """What a worker keeps for one shard, until the client lets go of its token or is gone."""

    def __init__(self, worker: Any, key: str) -> None:
        self.kept: dict[str, object] = {}
        self.lock, self.ended = Lock(), Event()
        Thread(target=self._watch, args=(worker, key), daemon=True).start()

    def _watch(self, worker: Any, key: str) -> None:
        while key in worker.data:
            time.sleep(_REPORT_EVERY)
        self.ended.set()
        del _leases[key]


_leases: dict[str, _Lease] = {}
_leasing = Lock()


def _run_job(pickled: bytes, _token: int) -> bytes:
    """The token is an argument, so that Dask has it on this worker by now."""
    from distributed import get_worker

    message: _Message = pickle.loads(pickled)
    worker, stop, notes = get_worker(), Event(), list[str]()
    with _leasing:
        if not (lease := _leases.get(message.token)):
            lower_malloc_thresholds()
            lease = _leases[message.token] = _Lease(worker, message.token)
    unreported, reported_at = 0, time.monotonic()

    def advance(rows: int) -> None:
        nonlocal unreported, reported_at
        if lease.ended.is_set() or stop.is_set():
            raise CancelledError
        if (unreported := unreported + rows) and time.monotonic() > reported_at + _REPORT_EVERY:
            worker.log_event(_TOPIC, [message.fit, unreported])
            unreported, reported_at = 0, time.monotonic()

    memory = worker.memory_manager.memory_limit or math.inf
    threads = threads_within(worker.state.nthreads, _RUNNING_SHARE * memory)
    host = Host(*threads, advance, notes.append, stop, worker.local_directory, _RESIDENT_SHARE * memory, lease.kept)
    with lease.lock, spelling(message.spelling):
        return pickle.dumps((message.job(host), notes))
