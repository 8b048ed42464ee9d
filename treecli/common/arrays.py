"""Names for the types of arrays and of a class's label, and small helpers for arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Label = bool | int | float | str

OUTPUTS_AT_A_TIME = 1 << 23  # rows times classes: 64 MB


def sums_by(codes: Array, values: Array, count: int = 0) -> Floats:
    """The total of the values that have each code, for at least so many codes."""
    return np.bincount(codes, values, count).astype(np.float64, copy=False)


def row_slices(rows: int, output_count: int, most_outputs: int | None = None) -> Iterator[slice]:
    """All the rows, in as few runs as keep one run's outputs small. There is always a first."""
    size = max((most_outputs or OUTPUTS_AT_A_TIME) // output_count, 1)
    return (slice(first, min(first + size, rows)) for first in range(0, max(rows, 1), size))


def sampled_rows(rows: int, most: int) -> Ints:
    """All the rows, or so many at random, ascending. They are the same ones every time."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def centred_ranks(values: Floats) -> Floats:
    """Each value's rank, scaled to -0.5..0.5. Equal values share one."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = ((counts.cumsum() - counts / 2) / len(values) - 0.5)[places]
    return ranks


def distinct(numbers: Ints) -> Ints:
    """The different numbers, ascending. None may be negative. `np.unique` hashes them, at ten times the cost."""
    ordered = np.sort(numbers)
    return ordered[np.diff(ordered, prepend=-1) > 0]
