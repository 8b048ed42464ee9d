"""Where values fall among ascending thresholds: level 0 for NaN, or else 1 plus the number of thresholds below."""

import cython
from cython import Py_ssize_t, address, cast, declare, double


def find_levels(
    values: cython.p_const_double,
    count: Py_ssize_t,
    thresholds: cython.p_const_double,
    size: Py_ssize_t,
    levels: cython.p_int,
) -> cython.void:
    """Binary-search all the values side by side, since each step of one search must wait for its last."""
    half: cython.int
    i: Py_ssize_t
    for i in range(count):
        levels[i] = 0
    while size:
        half, size = (size + 1) >> 1, size >> 1
        for i in range(count):
            levels[i] += half & -cast(cython.int, thresholds[levels[i] + half - 1] < values[i])
    for i in range(count):
        levels[i] += values[i] == values[i]


def write_bins(
    values: cython.const[double][::1], thresholds: cython.const[double][::1], bins: cython.uchar[::1]
) -> None:
    """Write each value's level as a byte. There may be up to 254 thresholds, followed by infinity."""
    levels = declare(cython.int[512])
    first: Py_ssize_t
    i: Py_ssize_t
    with cython.nogil:
        for first in range(0, values.shape[0], 512):
            count: Py_ssize_t = min(values.shape[0] - first, 512)
            find_levels(address(values[first]), count, address(thresholds[0]), thresholds.shape[0], levels)
            for i in range(count):
                bins[first + i] = levels[i]
