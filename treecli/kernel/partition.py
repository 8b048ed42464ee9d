"""Parting a node's rows by its best split."""

import cython
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.ordered import gather_bins
from cython.cimports.treecli.kernel.structs import Key, Sample, Search, Split


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def partition(
    s: cython.pointer[Search],
    rows: cython.p_int,
    samples: cython.pointer[Sample],
    splits: cython.pointer[Split],
    by_category: cython.bint,
) -> cython.int:
    """Move the Yes rows before the No rows, stably so that gathers keep running forward. `s.column` is the winner.

    Returns the number of Yes rows, which is also where in `splits` the split is stored.
    """
    ranks: cython.p_int = s.ranks
    count: cython.Py_ssize_t = s.rows
    i: cython.Py_ssize_t
    if by_category:
        ranks = s.sides
    elif s.column.distinct <= 255:
        for i in range(count):
            ranks[i] = s.column.bins[rows[i] * s.column.bin_stride]
    elif s.cut_bin:
        _gather_near_cut(s)
    else:
        for i in range(count):  # in a loop of its own, so that the cache misses overlap
            ranks[i] = s.column.ranks[rows[i]]
    spare_rows: cython.p_int = s.codes  # the search has finished with these two
    spare_samples = cython.cast(cython.pointer[Sample], s.pairs)
    # Keys are counted from the first rank past the cut. So those up to it wrap round to the very top, in order,
    # and missing values, which come first among them, answer No if `least_yes` is above them.
    past: Key = cython.cast(Key, s.cut + 1) << 32
    least_yes: Key = (cython.cast(Key, not s.node.missing_yes) << 32) - past
    below: Key = 0
    above: Key = ~cython.cast(Key, 0)
    key: Key
    sample: Sample
    yes: cython.Py_ssize_t = 0
    for i in range(count):
        key, sample = (cython.cast(Key, ranks[i]) << 32 | rows[i]) - past, samples[i]
        below, above = max(below, key), min(above, key)
        rows[yes], samples[yes] = cython.cast(cython.int, key), sample
        spare_rows[i - yes], spare_samples[i - yes] = cython.cast(cython.int, key), sample
        yes += key >= least_yes
    memcpy(rows + yes, spare_rows, (count - yes) * cython.sizeof(cython.int))
    memcpy(samples + yes, spare_samples, (count - yes) * cython.sizeof(Sample))
    s.node.threshold = NAN
    splits[yes] = Split(s.node, below & INT_MAX, above & INT_MAX)
    return yes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gather_near_cut(s: cython.pointer[Search]) -> cython.void:
    """Parting by bins: they are still in cache, and ranks are not. Only the bins beside the cut get true ranks."""
    gather_bins(s)
    bins: cython.p_uchar = s.bins
    ranks: cython.p_int = s.ranks
    near: cython.p_int = s.codes
    rows: cython.Py_ssize_t = s.rows
    cut_bin: cython.uchar = s.cut_bin
    i: cython.Py_ssize_t
    empty: cython.uchar = 254  # how many bins past the cut's hold no row
    for i in range(rows):
        ranks[i] = (bins[i] > 0) | (-cython.cast(cython.int, bins[i] > cut_bin) & INT_MAX)
        empty = min(empty, cython.cast(cython.uchar, bins[i] - cut_bin - 1))
    reach: cython.uchar = min(empty + 1, 255 - cut_bin)
    count: cython.Py_ssize_t = 0
    for i in range(rows):
        near[count] = i
        count += cython.cast(cython.uchar, bins[i] - cut_bin) <= reach
    for i in range(count):
        ranks[near[i]] = s.column.ranks[s.column.rows[near[i]]]
