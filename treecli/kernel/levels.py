"""Where values fall among ascending thresholds: level 0 for NaN, or else 1 plus the number of thresholds below."""

import cython


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_levels(
    values: cython.p_const_double,
    count: cython.Py_ssize_t,
    thresholds: cython.p_const_double,
    size: cython.Py_ssize_t,
    levels: cython.p_int,
) -> cython.void:
    """All the binary searches take a step in turn, since each step of one must wait for its last."""
    half: cython.int
    i: cython.Py_ssize_t
    for i in range(count):
        levels[i] = 0
    while size:
        half, size = (size + 1) >> 1, size >> 1
        for i in range(count):
            levels[i] += half & -cython.cast(cython.int, thresholds[levels[i] + half - 1] < values[i])
    for i in range(count):
        levels[i] += values[i] == values[i]


def write_bins(
    values: cython.const[cython.double][::1], thresholds: cython.const[cython.double][::1], bins: cython.uchar[::1]
) -> None:
    """For up to 254 thresholds, followed by infinity."""
    levels = cython.declare(cython.int[512])
    count: cython.Py_ssize_t
    first: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for first in range(0, values.shape[0], 512):
            count = min(values.shape[0] - first, 512)
            find_levels(
                cython.address(values[first]), count, cython.address(thresholds[0]), thresholds.shape[0], levels
            )
            for i in range(count):
                bins[first + i] = levels[i]
