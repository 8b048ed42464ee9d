"""Growing a forest's trees on a Dask cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import deepcopy
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from treecli import __version__
from treecli.errors import TreecliError, missing_extra
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset
from treecli.model.tree import Tree
from treecli.options import spell

Member = Callable[[RankedDataset, Monitor], Tree]  # grows one tree

_PATIENCE = 4  # seconds to wait for the scheduler, and again for a first worker
_TIME_TO_RESTART = 15  # seconds that a cluster may be without workers during a fit
_ATTEMPTS = 4
_QUEUED = 1000  # trees sent ahead of the one that is waited for


class _Parcel:
    """An array that arrives aligned, as the kernel needs. Dask would unpack a bare one at any byte offset."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = np.require(array, requirements="A")

    def __reduce__(self) -> tuple[type["_Parcel"], tuple[NDArray[Any]]]:
        return _Parcel, (self.array,)

    def __sizeof__(self) -> int:
        return self.array.nbytes

    def __dask_tokenize__(self) -> str:
        return uuid4().hex  # or Dask would copy the array to hash it


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def grow(self, members: Sequence[Member], data: RankedDataset, monitor: Monitor) -> list[Tree]:
        from distributed import KilledWorker

        trees: list[Tree] = []
        for _ in range(_ATTEMPTS):
            try:
                for tree in self._grown(members[len(trees) :], data):
                    trees.append(deepcopy(tree))  # which aligns its arrays
                    monitor.advance(1)
                return trees
            except (OSError, CancelledError, KilledWorker) as error:
                fault = error
                # Dask cancels work when it loses its last copy of the table, which only we can send again.
                if not isinstance(error, CancelledError):
                    break
        cause = fault if isinstance(fault, OSError) else "its workers keep dying. They may be running out of memory."
        raise TreecliError(f"The cluster at {self._address} failed during the fit: {cause}")

    def _grown(self, members: Sequence[Member], data: RankedDataset) -> Iterator[Tree]:
        self._wait_for_a_worker()
        arrays = {name: _Parcel(array) for name, array in vars(data).items() if isinstance(array, np.ndarray)}
        sent = self._client.scatter(list(arrays.values()), broadcast=True, hash=False)
        parcels, running = dict(zip(arrays, sent, strict=True)), deque[Any]()
        for member in members:
            running.append(self._client.submit(_grow_remotely, member, data.classes, pure=False, **parcels))
            if len(running) > _QUEUED:
                yield self._result(running.popleft())
        while running:
            yield self._result(running.popleft())

    def _result(self, future: Any) -> Tree:
        """Dask itself would wait for ever on a cluster that has lost all its workers."""
        while True:
            try:
                tree: Tree = future.result(timeout=1)
                return tree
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


def _grow_remotely(member: Member, classes: Sequence[str], **parcels: _Parcel) -> Tree:
    arrays = {name: parcel.array for name, parcel in parcels.items()}
    return member(RankedDataset(classes=classes, **arrays), Monitor())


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
