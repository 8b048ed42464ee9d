"""A `TermMatrix` as the kernel reads it."""

from typing import Any

import cython
from cython import NULL, Py_ssize_t, address
from cython.cimports.treecli.kernel.common.terms import Terms


def terms_of(matrix: Any) -> Terms:
    """The caller must keep the matrix, whose memory this points into."""
    if not matrix.count:
        return Terms(0, NULL, NULL, NULL, 0)
    starts: cython.const[cython.longlong][::1] = matrix.starts
    indices: cython.const[cython.int][::1] = matrix.indices
    bitmap: cython.const[cython.ulonglong][:, ::1] = matrix.bitmap
    first: cython.p_const_int = address(indices[0]) if indices.shape[0] else NULL
    return Terms(bitmap.shape[0], address(starts[0]), first, address(bitmap[0, 0]), bitmap.shape[1])


def write_bitmap(
    starts: cython.const[cython.longlong][::1], indices: cython.const[cython.int][::1], bitmap: cython.ulonglong[:, ::1]
) -> None:
    row: Py_ssize_t
    entry: Py_ssize_t
    with cython.nogil:
        for row in range(starts.shape[0] - 1):
            for entry in range(starts[row], starts[row + 1]):
                bitmap[indices[entry], row >> 6] |= cython.cast(cython.ulonglong, 1) << (row & 63)
