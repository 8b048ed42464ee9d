"""The kernel's constants and arrays as Python sees them; structs.pxd is the C side."""

import mmap
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class SplitKind(IntEnum):
    LEAF = 0
    THRESHOLD = 1
    IS_MISSING = 2
    FEW_CATEGORIES = 3
    MANY_CATEGORIES = 4


COLUMN_KINDS = {"numeric": 0, "date": 1, "time": 1, "categorical": 2}  # a time is in microseconds too
MASK_BITS = 32

NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("feature", np.int32),
        ("no", np.int32),
        ("listed", np.uint32),
        ("kind", np.uint8),
        ("missing_yes", np.uint8),
        ("missing_seen", np.uint8),
    ],
    align=True,
)

MAX_BINS = 256
COLUMN = np.dtype([("start", np.int32), ("bins", np.int32), ("categorical", np.int32), ("feature", np.int32)])
GROWN = np.dtype(
    [
        ("node", NODE),
        ("value", np.float64),
        ("weight", np.float64),
        ("impurity", np.float64),
        ("rows", np.int32),
        ("cut", np.int32),
        ("yes_bins", np.uint8, 32),
    ],
    align=True,
)


class RankedFeatures(NamedTuple):
    """All that a split search reads of the features."""

    values: NDArray[np.float64]  # features by rows; only for thresholds
    ranks: NDArray[np.int32]  # features by rows: from 1 up by value, or a category's index plus one; 0 for missing
    bins: NDArray[np.uint8]  # coarser ranks, for numbers and dates
    row_bins: NDArray[np.uint8]  # the bins again, rows by features, if that would pay; or else empty
    distinct: NDArray[np.int32]  # for each feature, its highest rank
    kinds: NDArray[np.signedinteger[Any]]  # from COLUMN_KINDS
    frequent_counts: NDArray[np.signedinteger[Any]]  # how many of its categories a question may name


def passing_bytes(size: int) -> NDArray[np.uint8]:
    """Uninitialised. A large block comes straight from the system, so only its touched pages count, until it goes."""
    if size < 1 << 21:
        return np.empty(size, np.uint8)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
