"""A stable radix sort of (rank, position) keys. Equal ranks must come in with rising positions."""

import cython
from cython import Py_ssize_t, cast, declare, pointer, sizeof
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.common.structs import Key
from cython.cimports.treecli.kernel.common.vectors import Vectorised

FEW_KEYS = declare(cython.int, 64)  # these two are what a short key has room for
FEW_RANKS = declare(cython.int, (1 << 25) - 1)


def sort_keys(
    keys: pointer[Key], spare: pointer[Key], count: Py_ssize_t, low: cython.int, high: cython.int
) -> pointer[Key]:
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
def _sort_few(keys: pointer[Key], out: pointer[Key], count: Py_ssize_t, low: cython.int) -> Vectorised:
    """A key's place is the number of smaller ones. That is quadratic, but it vectorises and never branches on a key."""
    short = declare(cython.int[72])  # a rank and a position in 31 bits, and then padding
    places = declare(cython.int[64])
    i: Py_ssize_t
    j: Py_ssize_t
    for i in range(count):
        short[i] = (cast(cython.int, keys[i] >> 32) - low) << 6 | cast(cython.int, i)
    for i in range(8):
        short[count + i] = INT_MAX
    for i in range(0, count, 4):
        first, second, third, fourth = short[i], short[i + 1], short[i + 2], short[i + 3]
        for j in range((count + 7) & ~7):
            smaller: cython.int = (first < short[j]) + (second < short[j]) + (third < short[j]) + (fourth < short[j])
            places[j] = smaller + (places[j] if i else 0)
    for i in range(count):
        out[places[i]] = keys[i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_by_digit(
    keys: pointer[Key], out: pointer[Key], count: Py_ssize_t, low: cython.int, shift: cython.int, width: cython.int
) -> cython.void:
    starts = declare(cython.uint[2048])
    mask: Key = (1 << width) - 1
    base: Key = cast(Key, low) << 32
    total: cython.uint = 0
    i: Py_ssize_t
    memset(starts, 0, sizeof(cython.uint) << width)
    shift += 32
    for i in range(count):
        starts[(keys[i] - base) >> shift & mask] += 1
    for i in range(1 << width):
        starts[i], total = total, total + starts[i]
    for i in range(count):
        digit: Key = (keys[i] - base) >> shift & mask
        out[starts[digit]] = keys[i]
        starts[digit] += 1
