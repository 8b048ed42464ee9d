"""The weighted median, by quickselect."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, double, pointer
from cython.cimports.libc.math import INFINITY
from cython.cimports.treecli.kernel.common.rng import draw_below
from cython.cimports.treecli.kernel.common.structs import Sample


def median(values: Any, weights: Any) -> float:
    samples: double[:, ::1] = np.stack([weights, values], axis=1)
    return weighted_median(cast(pointer[Sample], address(samples[0, 0])), samples.shape[0])


def weighted_median(samples: pointer[Sample], count: Py_ssize_t) -> double:
    """The median target, or midway between two if half the weight is on each side. It reorders the samples."""
    half: double = 0
    seed: cython.ulonglong = 0
    next_above: double = INFINITY
    i: Py_ssize_t
    for i in range(count):
        half += samples[i].weight / 2
    slack: double = 1e-12 * half
    while True:
        pivot: double = samples[draw_below(address(seed), count)].target
        below: double = 0
        equal: double = 0
        low: Py_ssize_t = 0
        high: Py_ssize_t = count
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
