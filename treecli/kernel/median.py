"""The weighted median, by quickselect."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.treecli.kernel.rng import draw_below
from cython.cimports.treecli.kernel.structs import Sample


def median(values: Any, weights: Any) -> float:
    samples: cython.double[:, ::1] = np.stack([weights, values], axis=1)
    return weighted_median(cython.cast(cython.pointer[Sample], cython.address(samples[0, 0])), samples.shape[0])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weighted_median(samples: cython.pointer[Sample], count: cython.Py_ssize_t) -> cython.double:
    """Midway, where a gap has half on each side. It reorders the samples."""
    half: cython.double = 0
    seed: cython.ulonglong = 0
    next_above: cython.double = INFINITY
    i: cython.Py_ssize_t
    for i in range(count):
        half += samples[i].weight / 2
    slack: cython.double = 1e-12 * half
    while True:
        pivot: cython.double = samples[draw_below(cython.address(seed), count)].target
        below: cython.double = 0
        equal: cython.double = 0
        low: cython.Py_ssize_t = 0
        high: cython.Py_ssize_t = count
        i = 0
        while i < high:
            sample: Sample = samples[i]
            if sample.target < pivot:
                samples[i], samples[low] = samples[low], sample
                below, low, i = below + sample.weight, low + 1, i + 1
            elif sample.target > pivot:
                high -= 1
                samples[i], samples[high] = samples[high], sample
            else:
                equal, i = equal + sample.weight, i + 1
        if low and below >= half - slack:
            count, next_above = low, pivot
        elif high < count and below + equal < half - slack:
            samples, count, half = samples + high, count - high, half - below - equal
        else:
            for i in range(high, count):
                next_above = min(next_above, samples[i].target)
            return pivot if below + equal > half + slack or next_above == INFINITY else pivot / 2 + next_above / 2
