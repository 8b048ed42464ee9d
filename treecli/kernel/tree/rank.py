"""Ranks and bins: all that a split search needs to know of a column's values."""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double
from cython.cimports.libc.math import NAN
from cython.cimports.treecli.kernel.common.structs import prefetch


def write_ranks(
    values: cython.const[double][:, ::1],
    ranks: cython.int[:, ::1],
    bins: cython.uchar[:, ::1],
    distinct: cython.int[::1],
) -> None:
    """In each column, equal values share a rank, from 1 to `distinct`; NaN is 0.

    Bins are the ranks if those fit a byte, and otherwise 255 runs of ranks with about as many rows each.
    """
    rows: Py_ssize_t = values.shape[1]
    order: Py_ssize_t[:, ::1] = np.fmin(values, np.inf).argsort(axis=1)  # NumPy sorts far more slowly past a NaN
    ends: cython.int[::1] = np.zeros(rows + 1, np.int32)  # for each rank, how many rows have up to that
    bin_of: cython.uchar[::1] = np.zeros(rows + 1, np.uint8)
    last: double
    rank: cython.int
    present: cython.int
    column: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for column in range(values.shape[0]):
            last, rank, present = NAN, 0, 0
            for i in range(rows):
                prefetch(address(values[column, order[column, min(i + 16, rows - 1)]]))
                prefetch(address(ranks[column, order[column, min(i + 16, rows - 1)]]))
                value: double = values[column, order[column, i]]
                if value == value:
                    last, rank, present = value, rank + (value != last), present + 1
                    ends[rank] = present
                ranks[column, order[column, i]] = rank if value == value else 0
            distinct[column] = rank
            scale: double = 254.9 / (2.0 * max(present, 1))
            for i in range(1, rank + 1):
                bin_of[i] = i if rank <= 255 else 1 + cast(cython.int, (1.0 * ends[i - 1] + ends[i]) * scale)
            for i in range(rows):
                bins[column, i] = bin_of[ranks[column, i]]
