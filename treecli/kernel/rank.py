"""Ranks and bins: all that a split search needs to know of a column's values."""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.sort import sort_keys
from cython.cimports.treecli.kernel.structs import Key, prefetch

from treecli.kernel.layout import passing_bytes

# For each row, an integer that rises with its value, and its rank; for each rank so far, the rows with up to that rank.
Ranking = cython.struct(ordinals=cython.pointer[Key], ranks=cython.p_int, ends=cython.p_int, last=cython.int)


def write_ranks(
    values: cython.const[cython.double][:, ::1],
    ranks: cython.int[:, ::1],
    bins: cython.uchar[:, ::1],
    distinct: cython.int[::1],
) -> None:
    """In each column, equal values share a rank, from 1 to `distinct`; NaN is 0.

    Bins are the ranks if those fit a byte, and otherwise 255 runs of ranks with about as many rows each.
    """
    rows: cython.Py_ssize_t = values.shape[1]
    keys: cython.ulonglong[:, ::1] = passing_bytes(24 * (rows + 1)).view(np.uint64).reshape(3, -1)
    ends: cython.int[::1] = np.zeros(rows + 1, np.int32)
    bin_of: cython.uchar[::1] = np.zeros(rows + 1, np.uint8)
    ranking: Ranking
    column: cython.Py_ssize_t
    present: cython.Py_ssize_t
    i: cython.Py_ssize_t
    scale: cython.double
    with cython.nogil:
        for column in range(values.shape[0]):
            ranking = Ranking(cython.address(keys[2, 0]), cython.address(ranks[column, 0]), cython.address(ends[0]), 0)
            present = 0
            for i in range(rows):
                ranking.ordinals[i], ranking.ranks[i], keys[0, present] = _ordinal(values[column, i]), 0, i
                present += values[column, i] == values[column, i]
            if present:
                _rank(cython.address(ranking), cython.address(keys[0, 0]), cython.address(keys[1, 0]), present)
            distinct[column], scale = ranking.last, 254.9 / (2.0 * max(present, 1))
            for i in range(1, ranking.last + 1):
                bin_of[i] = (
                    i if ranking.last <= 255 else 1 + cython.cast(cython.int, (1.0 * ends[i - 1] + ends[i]) * scale)
                )
            for i in range(rows):
                bins[column, i] = bin_of[ranking.ranks[i]]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ordinal(value: cython.double) -> Key:
    bits: Key = 0
    value += 0.0  # which makes -0 into 0
    memcpy(cython.address(bits), cython.address(value), 8)
    return bits ^ (-(bits >> 63) | cython.cast(Key, 1) << 63)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rank(
    ranking: cython.pointer[Ranking], keys: cython.pointer[Key], spare: cython.pointer[Key], count: cython.Py_ssize_t
) -> cython.void:
    """Leading bits: sort the keys' rows by the first bits in which they differ, and then each tie likewise."""
    low: Key = ~cython.cast(Key, 0)
    high: Key = 0
    row: cython.uint
    i: cython.Py_ssize_t
    for i in range(count):
        row = keys[i]
        low, high = min(low, ranking.ordinals[row]), max(high, ranking.ordinals[row])
    if low == high:
        _give_next_rank(ranking, keys, count)
        return
    shift: cython.int = 0
    while (high - low) >> shift >> (30 if count > 2048 else 24):
        shift += 1
    for i in range(count):
        row = keys[i]
        keys[i] = (ranking.ordinals[row] - low) >> shift << 32 | row
    if sort_keys(keys, spare, count, 0, (high - low) >> shift) == spare:
        keys, spare = spare, keys
    start: cython.Py_ssize_t = 0
    for i in range(1, count + 1):
        if i + 17 < count:
            row = keys[i + 16]
            prefetch(ranking.ranks + row)
            prefetch(
                ranking.ordinals + row * (min(keys[i + 16] ^ keys[i + 15], keys[i + 16] ^ keys[i + 17]) >> 32 == 0)
            )
        if i == count or keys[i] >> 32 != keys[start] >> 32:
            if i - start == 1:
                _give_next_rank(ranking, keys + start, 1)
            else:
                _rank(ranking, keys + start, spare + start, i - start)
            start = i


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _give_next_rank(
    ranking: cython.pointer[Ranking], keys: cython.pointer[Key], count: cython.Py_ssize_t
) -> cython.void:
    rank: cython.int = ranking.last + 1
    i: cython.Py_ssize_t
    ranking.last, ranking.ends[rank] = rank, ranking.ends[rank - 1] + count
    for i in range(count):
        ranking.ranks[cython.cast(cython.uint, keys[i])] = rank
