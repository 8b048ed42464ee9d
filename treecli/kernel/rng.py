"""A forest's samples. The generator itself is in rng.pxd, so that it can be inlined."""

from typing import Any

import cython
import numpy as np
from cython.cimports.treecli.kernel.rng import draw_below


def bootstrap(rows: cython.Py_ssize_t, seed: cython.ulonglong) -> Any:
    """How often each row comes up in `rows` draws with replacement."""
    result = np.zeros(rows, np.uint8)  # a count of 256 has a chance of about 1e-507
    counts: cython.uchar[::1] = result
    _draw: cython.Py_ssize_t
    with cython.nogil:
        for _draw in range(rows):
            counts[draw_below(cython.address(seed), rows)] += 1
    return result
