"""Ranks and bins: all that a split search needs to know of a column's values."""

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.treecli.kernel.structs import prefetch


def write_ranks(
    values: cython.const[cython.double][:, ::1],
    order: cython.longlong[:, ::1],
    ranks: cython.int[:, ::1],
    bins: cython.uchar[:, ::1],
    distinct: cython.int[::1],
) -> None:
    """For each column, given its `values` ascending, with NaN anywhere, and their rows in that `order`:

    Equal values share a rank, from 1 to `distinct`; NaN is 0. Bins are the ranks if those fit a byte, and otherwise
    255 runs of ranks with about as many rows each.
    """
    rows: cython.Py_ssize_t = values.shape[1]
    ends: cython.int[::1] = np.zeros(rows + 1, np.int32)  # how many rows have up to each rank
    bin_of: cython.uchar[::1] = np.zeros(rows + 1, np.uint8)
    column: cython.Py_ssize_t
    i: cython.Py_ssize_t
    rank: cython.int
    present: cython.int
    value: cython.double
    previous: cython.double
    scale: cython.double
    with cython.nogil:
        for column in range(values.shape[0]):
            rank, present, previous = 0, 0, NAN
            for i in range(rows):
                if i + 16 < rows:
                    prefetch(cython.address(ranks[column, order[column, i + 16]]))
                value = values[column, i]
                if value != value:
                    ranks[column, order[column, i]] = 0
                    continue
                rank, present, previous = rank + (value != previous), present + 1, value
                ranks[column, order[column, i]], ends[rank] = rank, present
            distinct[column], scale = rank, 254.9 / (2.0 * max(present, 1))
            for i in range(1, rank + 1):
                bin_of[i] = i if rank <= 255 else 1 + cython.cast(cython.int, (1.0 * ends[i - 1] + ends[i]) * scale)
            for i in range(rows):
                bins[column, i] = bin_of[ranks[column, i]]
