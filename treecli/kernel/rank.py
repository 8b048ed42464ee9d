"""Ranks: all that a split search needs to know of a column's values."""

import cython


def write_ranks(
    values: cython.const[cython.double][:, ::1], order: cython.Py_ssize_t[:, ::1], ranks: cython.int[:, ::1]
) -> None:
    """For each column, rank the rows listed in ascending `order`: equal values share a rank from 1 up; NaN is 0."""
    column: cython.Py_ssize_t
    i: cython.Py_ssize_t
    rank: cython.int
    value: cython.double
    previous: cython.double
    with cython.nogil:
        for column in range(values.shape[0]):
            rank, previous = 0, 0
            for i in range(values.shape[1]):
                value = values[column, order[column, i]]
                if value != value:
                    ranks[column, order[column, i]] = 0
                    continue
                rank += (value != previous) | (rank == 0)
                ranks[column, order[column, i]], previous = rank, value
