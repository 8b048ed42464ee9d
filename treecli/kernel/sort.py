"""Stable sorting of (rank, position) keys by rank."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.structs import Key


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_keys(
    keys: cython.pointer[Key], spare: cython.pointer[Key], count: cython.Py_ssize_t, low: cython.int, high: cython.int
) -> cython.pointer[Key]:
    """Sort keys whose ranks lie in low..high, and return whichever of the two buffers holds the result."""
    if count <= 64 and high - low < 1 << 25:
        _sort_by_counting_smaller(keys, spare, count, low)
        return spare
    bits: cython.int = 1
    while (high - low) >> bits:
        bits += 1
    widest: cython.int = 11 if count > 2048 else 9 if count > 192 else 7
    passes: cython.int = (bits + widest - 1) // widest
    width: cython.int = (bits + passes - 1) // passes
    digit: cython.int
    for digit in range(passes):
        _sort_by_digit(keys, spare, count, low, digit * width, width)
        keys, spare = spare, keys
    return keys


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_by_counting_smaller(
    keys: cython.pointer[Key], out: cython.pointer[Key], count: cython.Py_ssize_t, low: cython.int
) -> cython.void:
    """A key's place is the number of smaller keys. Quadratic, but it vectorises and has no branch to mispredict."""
    short = cython.declare(cython.int[72])
    places = cython.declare(cython.int[8])
    i: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    first: cython.Py_ssize_t
    for i in range(count):
        short[i] = (cython.cast(cython.int, keys[i] >> 32) - low) << 6 | cython.cast(cython.int, i)
    for lane in range(8):
        short[count + lane] = 0
    for first in range(0, count, 8):
        for lane in range(8):
            places[lane] = 0
        for i in range(count):
            for lane in range(8):
                places[lane] += short[i] < short[first + lane]
        for lane in range(min(8, count - first)):
            out[places[lane]] = keys[first + lane]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_by_digit(
    keys: cython.pointer[Key],
    out: cython.pointer[Key],
    count: cython.Py_ssize_t,
    low: cython.int,
    shift: cython.int,
    width: cython.int,
) -> cython.void:
    starts = cython.declare(cython.uint[2048])
    mask: Key = (1 << width) - 1
    base: Key = cython.cast(Key, low) << 32
    total: cython.uint = 0
    i: cython.Py_ssize_t
    digit: Key
    memset(starts, 0, cython.sizeof(cython.uint) << width)
    shift += 32
    for i in range(count):
        starts[(keys[i] - base) >> shift & mask] += 1
    for i in range(1 << width):
        starts[i], total = total, total + starts[i]
    for i in range(count):
        digit = (keys[i] - base) >> shift & mask
        out[starts[digit]] = keys[i]
        starts[digit] += 1
