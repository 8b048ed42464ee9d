"""Parting a node's rows by its best split."""

import cython
from cython import Py_ssize_t, address, bint, cast, pointer, sizeof
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.string import memcpy
from cython.cimports.treecli.kernel.common.search import RankedColumn, Search, rank_of
from cython.cimports.treecli.kernel.common.structs import Key, Sample, Split


def partition(
    s: pointer[Search],
    column: pointer[cython.const[RankedColumn]],
    by_category: bint,
    rows: cython.p_int,
    samples: pointer[Sample],
    split: pointer[Split],
) -> cython.int:
    """Move the Yes rows before the No rows, stably so that gathers keep running forward.

    Returns how many are Yes, and fills in the split.
    """
    ranks: cython.p_int = s.scratch.ranks
    count: Py_ssize_t = s.node.rows
    last_yes: cython.int = s.best.rank
    i: Py_ssize_t
    own: RankedColumn = column[0]
    is_yes: cython.p_uchar = s.best.code_is_yes
    # The ranks come in loops of their own, so that their cache misses overlap.
    if by_category:
        last_yes = 1
        for i in range(count):
            ranks[i] = 2 - is_yes[rank_of(address(own), i)]
    else:
        for i in range(count):
            ranks[i] = rank_of(address(own), i)
    # Keys are counted from the first rank past the cut. So those up to it wrap round to the very top, in order,
    # and missing values, which come first among them, answer No if `least_yes` is above them. The greatest and
    # the least key are then the rows on either side of the threshold.
    past: Key = cast(Key, last_yes + 1) << 32
    least_yes: Key = (cast(Key, not s.best.node.missing_yes) << 32) - past
    no_rows: cython.p_int = s.scratch.no_rows
    no_samples: pointer[Sample] = s.scratch.no_samples
    below: Key = 0
    above: Key = ~cast(Key, 0)
    key: Key
    sample: Sample
    yes: Py_ssize_t = 0
    for i in range(count):  # each row is written to both sides and counted on one, which is quicker than a branch
        key, sample = (cast(Key, ranks[i]) << 32 | rows[i]) - past, samples[i]
        below, above = max(below, key), min(above, key)
        rows[yes], samples[yes] = cast(cython.int, key), sample
        no_rows[i - yes], no_samples[i - yes] = cast(cython.int, key), sample
        yes += key >= least_yes
    memcpy(rows + yes, no_rows, (count - yes) * sizeof(cython.int))
    memcpy(samples + yes, no_samples, (count - yes) * sizeof(Sample))
    split[0] = Split(s.best.node, yes, below & INT_MAX, above & INT_MAX)
    return yes
