"""Parting a node's rows by its best split."""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.search import Column, Search
from cython.cimports.treecli.kernel.structs import Key, Sample, Split


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def partition(
    s: cython.pointer[Search],
    column: cython.pointer[cython.const[Column]],
    by_category: cython.bint,
    rows: cython.p_int,
    samples: cython.pointer[Sample],
    split: cython.pointer[Split],
) -> cython.int:
    """Move the Yes rows before the No rows, stably so that gathers keep running forward.

    Returns how many are Yes, and fills in the split.
    """
    ranks: cython.p_int = s.scratch.ranks
    count: cython.Py_ssize_t = s.node.rows
    last_yes: cython.int = s.best.rank
    i: cython.Py_ssize_t
    # The ranks come in loops of their own, so that their cache misses overlap.
    if by_category:
        last_yes = 1
        for i in range(count):
            ranks[i] = 2 - s.best.code_is_yes[column.ranks[rows[i]]]
    elif column.distinct <= 255:
        for i in range(count):
            ranks[i] = column.bins[rows[i] * column.bin_stride]
    elif s.best.bin:
        _gather_near_cut(s, column)
    else:
        for i in range(count):
            ranks[i] = column.ranks[rows[i]]
    # Keys are counted from the first rank past the cut. So those up to it wrap round to the very top, in order,
    # and missing values, which come first among them, answer No if `least_yes` is above them. The greatest and
    # the least key are then the rows on either side of the threshold.
    past: Key = cython.cast(Key, last_yes + 1) << 32
    least_yes: Key = (cython.cast(Key, not s.best.node.missing_yes) << 32) - past
    no_rows: cython.p_int = s.scratch.no_rows
    no_samples: cython.pointer[Sample] = s.scratch.no_samples
    below: Key = 0
    above: Key = ~cython.cast(Key, 0)
    key: Key
    sample: Sample
    yes: cython.Py_ssize_t = 0
    for i in range(count):  # each row is written to both sides and counted on one, which is quicker than a branch
        key, sample = (cython.cast(Key, ranks[i]) << 32 | rows[i]) - past, samples[i]
        below, above = max(below, key), min(above, key)
        rows[yes], samples[yes] = cython.cast(cython.int, key), sample
        no_rows[i - yes], no_samples[i - yes] = cython.cast(cython.int, key), sample
        yes += key >= least_yes
    memcpy(rows + yes, no_rows, (count - yes) * cython.sizeof(cython.int))
    memcpy(samples + yes, no_samples, (count - yes) * cython.sizeof(Sample))
    split[0] = Split(s.best.node, yes, below & INT_MAX, above & INT_MAX)
    return yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather_near_cut(s: cython.pointer[Search], column: cython.pointer[cython.const[Column]]) -> cython.void:
    """Parting by bins: they are still in cache, and ranks are not. Only the bins beside the cut get true ranks."""
    source: cython.p_const_uchar = column.bins
    rows: cython.p_const_int = column.rows
    stride: cython.Py_ssize_t = column.bin_stride
    bins: cython.p_uchar = s.scratch.bins
    ranks: cython.p_int = s.scratch.ranks
    near: cython.p_int = s.scratch.near_cut
    count: cython.Py_ssize_t = s.node.rows
    cut_bin: cython.uchar = s.best.bin
    empty: cython.uchar = 254  # how many bins past the cut's hold no row
    i: cython.Py_ssize_t
    for i in range(count):
        bins[i] = source[rows[i] * stride]
    for i in range(count):  # for now, the lowest rank or the highest
        ranks[i] = (bins[i] > 0) | (-cython.cast(cython.int, bins[i] > cut_bin) & INT_MAX)
        empty = min(empty, cython.cast(cython.uchar, bins[i] - cut_bin - 1))
    reach: cython.uchar = min(empty + 1, 255 - cut_bin)
    near_count: cython.Py_ssize_t = 0
    for i in range(count):
        near[near_count] = i
        near_count += cython.cast(cython.uchar, bins[i] - cut_bin) <= reach
    for i in range(near_count):
        ranks[near[i]] = column.ranks[rows[near[i]]]
