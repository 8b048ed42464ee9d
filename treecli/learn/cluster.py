"""Growing a forest's trees on a Dask cluster."""

import time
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
_ATTEMPTS = 4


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
        raise TreecliError(f"The cluster at {self._address} failed during the fit: {fault}")

    def _grown(self, members: Sequence[Member], data: RankedDataset) -> Iterator[Tree]:
        from joblib import Parallel, delayed, parallel_config

        # joblib sends a value to every worker, once, only if it is in `scatter` and is an argument by itself.
        parcels = {name: _Parcel(array) for name, array in vars(data).items() if isinstance(array, np.ndarray)}
        with parallel_config(backend="dask", client=self._client, scatter=list(parcels.values())) as config:
            # Told of a single thread, joblib would grow the trees here instead.
            config["backend"].effective_n_jobs = lambda _: max(sum(self._client.nthreads().values()), 2)
            tasks = (delayed(_grow_remotely)(member, data.classes, **parcels) for member in members)
            yield from Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)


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

    deadline = time.monotonic() + _PATIENCE
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise TreecliError(f"The cluster at {address} has no workers. Start one with `dask worker {address}`.")
        time.sleep(0.1)
    versions = {f"The worker at {worker}": found for worker, found in client.run(version).items()}
    for who, found in (versions | {"The scheduler": client.run_on_scheduler(version)}).items():
        if found != f"treecli {__version__}":
            raise TreecliError(f"{who} has {found}. Install treecli {__version__} on every machine of the cluster.")
