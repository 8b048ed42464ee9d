"""Sums that are the same in any order. They are arrays of limbs, as exact.pxd describes, and `+` joins them."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, double
from cython.cimports.treecli.kernel.blocks.exact import LIMBS, add_exactly


def no_sums(*shape: int) -> Any:
    return np.zeros((*shape, LIMBS), np.int64)


def add_by_group(
    sums: cython.longlong[:, ::1], values: cython.const[double][::1], groups: cython.const[cython.int][::1]
) -> None:
    i: Py_ssize_t
    with cython.nogil:
        for i in range(values.shape[0]):
            add_exactly(address(sums[groups[i], 0]), values[i])


def values_of(sums: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.ldexp(sums.astype(np.float64), 32 * np.arange(LIMBS) - 1075).sum(axis=-1)
