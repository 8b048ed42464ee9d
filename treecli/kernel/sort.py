"""Sorting (rank, position) keys. Equal ranks must come in with rising positions, and they leave that way."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.structs import Key
from cython.cimports.treecli.kernel.vectors import Vectorised


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_keys(
    keys: cython.pointer[Key], spare: cython.pointer[Key], count: cython.Py_ssize_t, low: cython.int, high: cython.int
) -> cython.pointer[Key]:
    """Sort keys whose ranks lie in low..high, and return whichever of the two buffers holds the result.

    Both must have room for eight keys at least.
    """
    if count <= 8:
        _sort_by_network(keys, count)
        return keys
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
) -> Vectorised:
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _order(keys: cython.pointer[Key], first: cython.int, second: cython.int) -> cython.void:
    keys[first], keys[second] = min(keys[first], keys[second]), max(keys[first], keys[second])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _order_four(keys: cython.pointer[Key]) -> cython.void:
    _order(keys, 0, 1)
    _order(keys, 2, 3)
    _order(keys, 0, 2)
    _order(keys, 1, 3)
    _order(keys, 1, 2)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort_by_network(keys: cython.pointer[Key], count: cython.Py_ssize_t) -> cython.void:
    """Batcher's network for four or eight keys, padded: a fixed run of comparisons, with no loop to mispredict."""
    own = cython.declare(Key[8])
    i: cython.int
    for i in range(4):
        own[i] = keys[i] | -cython.cast(Key, i >= count)
    _order_four(own)
    if count > 4:
        for i in range(4, 8):
            own[i] = keys[i] | -cython.cast(Key, i >= count)
        _order_four(cython.address(own[4]))
        for i in range(4):
            _order(own, i, i + 4)
        for i in range(2, 4):
            _order(own, i, i + 2)
        for i in range(1, 7, 2):
            _order(own, i, i + 1)
        for i in range(4, 8):
            keys[i] = own[i]
    for i in range(4):
        keys[i] = own[i]
