"""Random draws from SplitMix64 (Steele, Lea and Flood 2014), which gives the same stream on every platform."""

from typing import Any

import cython
import numpy as np

INCREMENT = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
FIRST_MIX = cython.declare(cython.ulonglong, 0xBF58476D1CE4E5B9)
SECOND_MIX = cython.declare(cython.ulonglong, 0x94D049BB133111EB)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def draw_below(state: cython.p_ulonglong, limit: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """A whole number in 0..limit-1, for limit < 2**31."""
    state[0] += INCREMENT
    bits: cython.ulonglong = (state[0] ^ state[0] >> 30) * FIRST_MIX
    bits = (bits ^ bits >> 27) * SECOND_MIX
    return ((bits ^ bits >> 31) >> 31) * cython.cast(cython.ulonglong, limit) >> 33


def bootstrap(rows: cython.Py_ssize_t, seed: cython.ulonglong) -> Any:
    """How often each row comes up in `rows` draws with replacement."""
    result = np.zeros(rows, np.uint8)  # a count of 256 has a chance of about 1e-507
    counts: cython.uchar[::1] = result
    _draw: cython.Py_ssize_t
    with cython.nogil:
        for _draw in range(rows):
            counts[draw_below(cython.address(seed), rows)] += 1
    return result
