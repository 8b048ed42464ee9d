from treecli.kernel.common.search cimport Candidates, RankedColumn, Search
from treecli.kernel.tree.search.shortcuts.node_bins cimport Bins

cdef Candidates list_bounded_cuts(Search* s, const RankedColumn* column, Bins bins) noexcept nogil
