from treecli.kernel.criteria.base cimport CountingCriterion
from treecli.kernel.tree.search.shortcuts.node_bins cimport Bins
from treecli.kernel.common.search cimport Candidates, RankedColumn, Search

cdef Candidates list_counted_cuts(
    Search* s, CountingCriterion criterion, const RankedColumn* column, Bins bins
) noexcept nogil
