"""Drawing a forest's bootstrap samples. The generator itself is in rng.pxd, so that it can be inlined."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address
from cython.cimports.treecli.kernel.common.rng import draw_below


def bootstrap(rows: Py_ssize_t, seed: cython.ulonglong) -> Any:
    """How often each row comes up in `rows` draws with replacement."""
    result = np.zeros(rows, np.uint8)  # a count of 256 has a chance of about 1e-507
    counts: cython.uchar[::1] = result
    _draw: Py_ssize_t
    with cython.nogil:
        for _draw in range(rows):
            counts[draw_below(address(seed), rows)] += 1
    return result
