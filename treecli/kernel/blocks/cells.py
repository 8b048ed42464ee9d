"""One block's share of an additive model's term."""

import cython
from cython import Py_ssize_t, double
from cython.cimports.treecli.kernel.boosting.structs import Sums, plus


def find_cells(
    by_column: cython.const[cython.uchar][:, ::1],
    columns: cython.const[cython.int][::1],
    places: cython.const[cython.int][:, ::1],
    cells: cython.int[::1],
) -> None:
    """A row's cell is the sum, over these columns, of its bin's place."""
    at: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for at in range(columns.shape[0]):
            bins: cython.const[cython.uchar][::1] = by_column[columns[at]]
            own: cython.const[cython.int][::1] = places[at]
            for i in range(cells.shape[0]):
                cells[i] = own[bins[i]] + (cells[i] if at else 0)


def add_effects(cells: cython.const[cython.int][::1], effects: cython.const[double][::1], scores: double[::1]) -> None:
    i: Py_ssize_t
    with cython.nogil:
        for i in range(cells.shape[0]):
            scores[i] += effects[cells[i]]


def add_amounts(cells: cython.const[cython.int][::1], amounts: cython.const[Sums][::1], sums: Sums[::1]) -> None:
    i: Py_ssize_t
    with cython.nogil:
        for i in range(cells.shape[0]):
            sums[cells[i]] = plus(sums[cells[i]], amounts[i])
