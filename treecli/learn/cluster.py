"""Growing a forest's trees on a Dask cluster."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import deepcopy
from typing import Any
from uuid import uuid4

import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray

from treecli import __version__
from treecli.arrays import Floats
from treecli.errors import TreecliError, missing_extra
from treecli.learn.forest import Seeds, grow_member
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked
from treecli.learn.watch import Watch
from treecli.model.tree import Tree
from treecli.options import spell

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


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a cluster whose scheduler and workers all have this version of treecli."""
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
        yield client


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


def grow_on_cluster(
    client: Any, data: Ranked, weights: Floats, options: Options, seeds: list[Seeds], watch: Watch
) -> list[Tree]:
    from distributed import KilledWorker

    trees: list[Tree] = []
    for _ in range(_ATTEMPTS):
        try:
            for tree in _grown(client, data, weights, options, seeds[len(trees) :]):
                trees.append(deepcopy(tree))  # which aligns its arrays
                watch.advance(1)
            return trees
        except (OSError, CancelledError, KilledWorker) as error:
            fault = error
            # Dask cancels work when it loses its last copy of the table, which only we can send again.
            if not isinstance(error, CancelledError):
                break
    raise TreecliError(f"The cluster at {options.scheduler} failed during the fit: {fault}")


def _grown(client: Any, data: Ranked, weights: Floats, options: Options, seeds: list[Seeds]) -> Iterator[Tree]:
    # joblib sends a value to every worker, once, only if it is in `scatter` and is an argument by itself.
    arrays = vars(data) | {"weights": weights}
    table = {name: _Parcel(array) for name, array in arrays.items() if name != "class_count"}
    with parallel_config(backend="dask", client=client, scatter=list(table.values())) as config:
        # Told of a single thread, joblib would grow the trees here instead.
        config["backend"].effective_n_jobs = lambda _: max(sum(client.nthreads().values()), 2)
        tasks = (delayed(_grow_remotely)(data.class_count, options, pair, **table) for pair in seeds)
        yield from Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)


def _grow_remotely(class_count: int, options: Options, seeds: Seeds, weights: _Parcel, **table: _Parcel) -> Tree:
    arrays = {name: parcel.array for name, parcel in table.items()}
    return grow_member(Ranked(**arrays, class_count=class_count), weights.array, options, seeds, Watch())
