"""Sorting (rank, position) keys. Equal ranks must come in with rising positions, and they leave that way."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.sort import FEW_KEYS, FEW_RANKS, find_places, short_key
from cython.cimports.treecli.kernel.structs import Key
from cython.cimports.treecli.kernel.vectors import Vectorised


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_keys(
    keys: cython.pointer[Key], spare: cython.pointer[Key], count: cython.Py_ssize_t, low: cython.int, high: cython.int
) -> cython.pointer[Key]:
    """Sort keys whose ranks lie in low..high, and return whichever of the two buffers holds the result."""
    if count <= FEW_KEYS and high - low < FEW_RANKS:
        _sort_few(keys, spare, count, low)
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
def _sort_few(
    keys: cython.pointer[Key], out: cython.pointer[Key], count: cython.Py_ssize_t, low: cython.int
) -> Vectorised:
    short = cython.declare(cython.int[72])
    places = cython.declare(cython.int[64])
    i: cython.Py_ssize_t
    for i in range(count):
        short[i] = short_key(cython.cast(cython.int, keys[i] >> 32) - low, i)
    find_places(short, count, places)
    for i in range(count):
        out[places[i]] = keys[i]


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
