from treecli.kernel.common.search cimport Candidates, Search
from treecli.kernel.tree.search.shortcuts.node_bins cimport Bins

cdef Candidates list_table_cuts(Search* s, Bins bins) noexcept nogil
