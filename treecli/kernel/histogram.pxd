from treecli.kernel.node_bins cimport Bins
from treecli.kernel.search cimport Candidates, Column, Search

cdef Candidates list_binned_cuts(Search* s, const Column* column, Bins bins) noexcept nogil
