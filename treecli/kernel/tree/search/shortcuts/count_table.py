"""The count table: where each value has a bin of its own, a node's totals by bin give every cut with no sorting."""

import cython
from cython import Py_ssize_t, address, declare, double, pointer
from cython.cimports.treecli.kernel.common.candidates import add_candidate, add_cut, no_candidates, squared_error_gain
from cython.cimports.treecli.kernel.common.search import Candidates, Search, Totals, plus
from cython.cimports.treecli.kernel.tree.search.shortcuts.node_bins import Bins, fill_histogram


def list_table_cuts(s: pointer[Search], bins: Bins) -> Candidates:
    """The cut after each bin that has rows."""
    histogram = declare(Totals[256])
    fill_histogram(s, bins, histogram)
    filled = declare(cython.int[256])
    count: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(bins.low, bins.high + 1):
        filled[count] = i
        count += histogram[i].rows > 0
    below: Totals = Totals(0, 0, 0)
    missing: Totals = histogram[0]
    cuts: Candidates = no_candidates(s, missing.rows)
    node_weight: double = s.node.weight
    least: cython.int = s.limits.min_samples_leaf
    most: cython.int = s.node.rows - least
    for i in range(count - (missing.rows == 0)):  # a cut after the last parts it only from missing values
        below = plus(below, histogram[filled[i]])
        if not cuts.is_plain:
            add_cut(s, address(cuts), below, missing, filled[i] + bins.rank_offset, True)
        elif least <= below.rows <= most:
            gain: double = squared_error_gain(node_weight, below.weight, below.residual_sum)
            add_candidate(address(cuts), gain, filled[i] + bins.rank_offset, 0)
    return cuts
