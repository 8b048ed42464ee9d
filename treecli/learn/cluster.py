"""Running a fit's tasks on a Dask cluster: a forest's trees, or boosters and their folds."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from treecli import __version__
from treecli.common.arrays import Array
from treecli.common.messages import Note, TreecliError, missing_package, spell
from treecli.common.threads import Result
from treecli.data.term_matrix import TermMatrix
from treecli.learn.monitor import Monitor

SharedData = TypeVar("SharedData")  # a dataclass, mostly of arrays

ATTEMPTS = 4
_PATIENCE = 4  # seconds to wait for the scheduler
_LONGEST_PAUSE = 3  # seconds, after which a worker's tasks go to others
_QUEUED = 1000  # tasks sent ahead of the one that is waited for


class _Parcel:
    """Arrays that arrive aligned, as the kernel needs. Dask would unpack bare ones at any byte offset."""

    def __init__(self, is_terms: bool, *arrays: Array) -> None:
        self._is_terms, self._arrays = is_terms, [np.require(array, requirements="A") for array in arrays]
        self.content = TermMatrix(*self._arrays) if is_terms else self._arrays[0]

    @staticmethod
    def of(content: Array | TermMatrix) -> "_Parcel":
        if isinstance(content, TermMatrix):
            return _Parcel(True, content.starts, content.indices, content.sources)
        return _Parcel(False, content)

    def __reduce__(self) -> tuple[type["_Parcel"], tuple[object, ...]]:
        return _Parcel, (self._is_terms, *self._arrays)

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in self._arrays)

    def __dask_tokenize__(self) -> str:
        return uuid4().hex  # or Dask would copy the array to hash it


class Cluster:
    def __init__(self, client: Any, address: str, note: Note) -> None:
        self.client, self.address, self._note = client, address, note
        self._sent: tuple[object, dict[str, Any]] | None = None  # the last table, and its arrays on the workers
        self._paused_since: dict[str, float] = {}
        self._wanted: list[Any] = []  # tasks that keep an adaptive cluster from having no worker
        self._had_workers = False

    def _workers_now(self) -> dict[str, Any]:
        """Those that run, or are paused but may soon go on. Dask itself would wait for a paused one for ever."""
        found, now = self.client.scheduler_info(n_workers=-1)["workers"], time.monotonic()
        idle = (worker for worker, facts in found.items() if facts["status"] != "running")
        self._paused_since = {worker: self._paused_since.get(worker, now) for worker in idle}
        return {one: facts for one, facts in found.items() if now - self._paused_since.get(one, now) < _LONGEST_PAUSE}

    def workers(self) -> dict[str, float]:
        """The bytes of memory of each worker that is running. It waits a while for one, and fails if none comes."""
        start, is_asked = time.monotonic(), False
        while not (running := (found := self._workers_now()).keys() - self._paused_since.keys()):
            if not is_asked:  # an adaptive cluster starts a worker only for a task
                self._wanted, is_asked = [*self._wanted, self.client.submit(int, pure=False)], True
                self._note(f"Waiting for a worker at {self.address}.")
            if time.monotonic() - start > _time_for_a_worker():
                raise TreecliError(f"The cluster at {self.address} {self._why_no_workers()}")
            time.sleep(0.1)
        self._had_workers = True
        return {worker: found[worker]["memory_limit"] or math.inf for worker in sorted(running)}

    def _why_no_workers(self) -> str:
        if self._paused_since:
            return "has paused all its workers, since their memory is nearly full. Restart them, or give them more."
        if self._had_workers:
            return "lost all its workers during the fit. They may have run out of memory."
        return f"has no workers. Start one with `dask worker {self.address}`."

    @property
    def least_memory(self) -> float:
        return min(self.workers().values())

    def keeps_dying(self) -> TreecliError:
        return self.failed("its workers keep dying. They may be running out of memory.")

    def failed(self, cause: object) -> TreecliError:
        return TreecliError(f"The cluster at {self.address} failed during the fit: {cause}")

    def submit(self, worker: str, task: Callable[..., Any], *arguments: Any) -> Any:
        """A task that no other worker may run."""
        return self.client.submit(task, *arguments, pure=False, workers=[worker])

    def result(self, future: Any, worker: str) -> Any:
        """Of a task that was submitted to that worker. None if that dies, leaves, or is long paused."""
        from distributed import KilledWorker

        try:
            return _awaited(future, lambda: worker in self._workers_now())
        except (CancelledError, KilledWorker):
            return None
        except OSError as error:
            raise self.failed(error) from None

    def map(self, tasks: Sequence[Callable[[SharedData, Monitor], Result]], table: SharedData) -> Iterator[Result]:
        """Each task's result on the table, in order. The table is sent to the workers only when it changes."""
        from distributed import KilledWorker

        done = 0
        for _ in range(ATTEMPTS):
            try:
                for result in self._results(tasks[done:], table):
                    done += 1
                    yield deepcopy(result)  # which aligns its arrays
                return
            except CancelledError:  # Dask cancels work when it loses its last copy of the table, which only we have
                self._sent = None
            except KilledWorker:
                break
            except OSError as error:
                raise self.failed(error) from None
        raise self.keeps_dying()

    def _results(self, tasks: Sequence[Callable[..., Any]], table: object) -> Iterator[Any]:
        workers = list(self.workers())
        if not self._sent or self._sent[0] is not table:
            arrays = {
                name: _Parcel.of(one) for name, one in vars(table).items() if isinstance(one, np.ndarray | TermMatrix)
            }
            sent = self.client.scatter(list(arrays.values()), workers=workers, broadcast=True, hash=False)
            self._sent = table, dict(zip(arrays, sent, strict=True))
        parcels, running = self._sent[1], deque[tuple[Any, Any]]()
        rebuild = partial(type(table), **{name: value for name, value in vars(table).items() if name not in parcels})
        submit = partial(self.client.submit, _run_remotely, rebuild=rebuild, pure=False, **parcels)
        for task in tasks:
            running.append((task, submit(task)))
            if len(running) > _QUEUED:
                yield self._first_result(running, submit)
        while running:
            yield self._first_result(running, submit)

    def _first_result(self, running: deque[tuple[Any, Any]], submit: Callable[[Any], Any]) -> Any:
        """Meanwhile any task that waits on a paused worker is submitted again, which gives it to one that runs."""

        def is_still_first() -> bool:
            first = running[0]
            self.workers()
            given_up = list(self._paused_since.keys() - self._workers_now().keys())
            stuck = {key for keys in self.client.processing(given_up).values() for key in keys} if given_up else ()
            for at, (task, future) in enumerate(list(running)):
                if future.key in stuck:
                    running[at] = task, submit(task)
            return running[0] is first

        result = None
        while result is None:
            result = _awaited(running[0][1], is_still_first)
        running.popleft()
        return result


def _awaited(future: Any, may_come: Callable[[], bool]) -> Any:
    """Its result, or None once that cannot come. One that is ready gets ever longer, since it may be slow to arrive."""
    seconds = 1
    while True:
        with suppress(TimeoutError):
            return future.result(timeout=seconds)
        if not may_come():
            return None
        seconds = 2 * seconds if future.done() else 1


def _time_for_a_worker() -> float:
    """Dask's own patience for a connection, which is 30 seconds unless its settings say otherwise."""
    from dask import config, utils

    return float(utils.parse_timedelta(config.get("distributed.comm.timeouts.connect")))


def _run_remotely(task: Callable[..., Any], rebuild: Callable[..., object], **parcels: _Parcel) -> Any:
    return task(rebuild(**{name: parcel.content for name, parcel in parcels.items()}), Monitor())


@contextmanager
def connect(address: str | None, note: Note) -> Iterator[Cluster | None]:
    """A cluster whose scheduler and workers all have this version of treecli; None for no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise TreecliError(missing_package("dask[distributed]", spell("scheduler"))) from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise TreecliError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        _check(cluster := Cluster(client, address, note))
        try:
            yield cluster
        except Exception:
            if client.status == "running":
                raise
            raise cluster.failed("its scheduler has gone.") from None  # which Dask reports in many ways


def _check(cluster: Cluster) -> None:
    def version() -> str:  # nested, so that it travels as code and runs where treecli is absent
        try:
            import treecli.learn.cluster
        except ImportError:
            return "no treecli"
        return f"treecli {treecli.__version__}"

    client, workers = cluster.client, list(cluster.workers())
    versions = {f"The worker at {worker}": found for worker, found in client.run(version, workers=workers).items()}
    for who, found in (versions | {"The scheduler": client.run_on_scheduler(version)}).items():
        if found != f"treecli {__version__}":
            raise TreecliError(f"{who} has {found}. Install treecli {__version__} on every machine of the cluster.")
