"""Running a fit's tasks on a Dask cluster: a forest's trees, or boosters and their folds."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from treecli import __version__
from treecli.common.arrays import Array
from treecli.common.messages import TreecliError, missing_extra, spell
from treecli.common.threads import Result
from treecli.data.term_matrix import TermMatrix
from treecli.learn.monitor import Monitor

SharedData = TypeVar("SharedData")  # a dataclass, mostly of arrays

_PATIENCE = 4  # seconds to wait for the scheduler, and again for a first worker
_TIME_TO_RESTART = 15  # seconds that a cluster may be without workers during a fit
_ATTEMPTS = 4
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
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._sent: tuple[object, dict[str, Any]] | None = None  # the last table, and its arrays on the workers

    def map(self, tasks: Sequence[Callable[[SharedData, Monitor], Result]], table: SharedData) -> Iterator[Result]:
        """Each task's result on the table, in order. The table is sent to the workers only when it changes."""
        from distributed import KilledWorker

        done = 0
        for _ in range(_ATTEMPTS):
            try:
                for result in self._results(tasks[done:], table):
                    done += 1
                    yield deepcopy(result)  # which aligns its arrays
                return
            except (OSError, CancelledError, KilledWorker) as error:
                fault, self._sent = error, None
                # Dask cancels work when it loses its last copy of the table, which only we can send again.
                if not isinstance(error, CancelledError):
                    break
        cause = fault if isinstance(fault, OSError) else "its workers keep dying. They may be running out of memory."
        raise TreecliError(f"The cluster at {self._address} failed during the fit: {cause}")

    def _results(self, tasks: Sequence[Callable[..., Any]], table: object) -> Iterator[Any]:
        self._wait_for_a_worker()
        if not self._sent or self._sent[0] is not table:
            arrays = {
                name: _Parcel.of(one) for name, one in vars(table).items() if isinstance(one, np.ndarray | TermMatrix)
            }
            sent = self._client.scatter(list(arrays.values()), broadcast=True, hash=False)
            self._sent = table, dict(zip(arrays, sent, strict=True))
        parcels, running = self._sent[1], deque[Any]()
        rebuild = partial(type(table), **{name: value for name, value in vars(table).items() if name not in parcels})
        for task in tasks:
            running.append(self._client.submit(_run_remotely, task, rebuild, pure=False, **parcels))
            if len(running) > _QUEUED:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _result(self, future: Any) -> Any:
        """Wait for a task, but fail if the cluster has lost all its workers, where Dask would wait for ever."""
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        if not _has_workers(self._client, _TIME_TO_RESTART):
            raise TreecliError(
                f"The cluster at {self._address} lost all its workers during the fit. They may have run out of memory."
            )


def _has_workers(client: Any, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not (found := bool(client.nthreads())) and time.monotonic() < deadline:
        time.sleep(0.1)
    return found


def _run_remotely(task: Callable[..., Any], rebuild: Callable[..., object], **parcels: _Parcel) -> Any:
    return task(rebuild(**{name: parcel.content for name, parcel in parcels.items()}), Monitor())


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """A cluster whose scheduler and workers all have this version of treecli; None for no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise TreecliError(missing_extra("dask", spell("scheduler"))) from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise TreecliError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        _check(client, address)
        yield Cluster(client, address)


def _check(client: Any, address: str) -> None:
    def version() -> str:  # nested, so that it travels as code and runs where treecli is absent
        try:
            import treecli.learn.cluster
        except ImportError:
            return "no treecli"
        return f"treecli {treecli.__version__}"

    if not _has_workers(client, _PATIENCE):
        raise TreecliError(f"The cluster at {address} has no workers. Start one with `dask worker {address}`.")
    versions = {f"The worker at {worker}": found for worker, found in client.run(version).items()}
    for who, found in (versions | {"The scheduler": client.run_on_scheduler(version)}).items():
        if found != f"treecli {__version__}":
            raise TreecliError(f"{who} has {found}. Install treecli {__version__} on every machine of the cluster.")
